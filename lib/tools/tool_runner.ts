import type { Bench, Workshop } from "../board/bench.ts";
import { messageOf } from "../common/errors.ts";
import { escapeControls } from "../common/text.ts";
import type { Settings } from "../config/settings.ts";
import { lazily } from "../serial/local_ports.ts";
import { Reader } from "./reader.ts";
import { fitLines } from "./reply.ts";
import type { Need, Reply, Tool } from "./tool.ts";
import { type Call, type Surroundings, ToolContext } from "./tool_context.ts";

/** The settings that shape what a second server sees through the owner. */
export type ViewSettings = Pick<Settings, "ports" | "replyBytes" | "dedup" | "include" | "exclude">;

/** Another process that holds the ports. */
export interface Owner {
  /** Who it is, and how to make it let go. */
  busyMessage: string;
  read(name: string, args: unknown, view: ViewSettings, signal: AbortSignal): Promise<Reply>;
}

/** The ports, in this process's hands. */
export interface Holding {
  bench: Bench;
  /** Aborts when a release begins. */
  leaving: AbortSignal;
}

/** Decides which process holds the ports. */
export interface Custodian {
  readonly bench: Bench | undefined;
  readonly viewerUrl: string | undefined;
  /** Takes the ports if they are free; after a release, only if `insist` is set. Else throws. */
  claim(insist: boolean): Promise<Holding | { owner: Owner }>;
}

/** Runs a tool call wherever the ports are. Every failure becomes a reply, within the size limit. */
export class ToolRunner {
  readonly #reader = new Reader();
  /** Loaded at the first call, which most subcommands never make. */
  readonly #tools = lazily(loadTools);

  constructor(private readonly workshop: Workshop, private readonly custodian: Custodian) {}

  call(name: string, given: Record<string, unknown> | undefined, call: Call): Promise<Reply> {
    const started = performance.now();
    const { settings } = this.workshop;
    return replyOf(settings.replyBytes, async () => {
      const { tool, args, need } = checkedCall(await this.#tools(), name, given);
      const context = (): ToolContext =>
        new ToolContext(this.#surroundings(settings, this.#reader), call, started);
      if (need === "nothing") return await tool.run(args, context());

      const claim = await this.custodian.claim(need === "opening").catch((error) => {
        if (need !== "optional") throw error;
        return { unavailable: escapeControls(messageOf(error)) };
      });
      if ("unavailable" in claim) {
        const reply = await tool.run(args, context());
        return { ...reply, text: `${reply.text}\nNo port was read. ${claim.unavailable}` };
      }
      if ("owner" in claim) {
        if (!onlyReads(need)) throw new Error(claim.owner.busyMessage);
        const ask = (args: unknown, replyBytes: number = settings.replyBytes): Promise<Reply> =>
          claim.owner.read(name, args, { ...settings, replyBytes }, call.signal);
        return await (tool.runThroughOwner?.(args, context(), ask) ?? ask(args));
      }
      // An approval that comes after a release must not open a port without the lock.
      if (need === "opening") call.signal = AbortSignal.any([call.signal, claim.leaving]);
      return await tool.run(args, context());
    });
  }

  /** Answers a second server. It can only read, and can name no file. */
  callForGuest(
    name: string,
    given: Record<string, unknown>,
    view: ViewSettings,
    reader: Reader,
    signal: AbortSignal,
  ): Promise<Reply> {
    return replyOf(view.replyBytes, async () => {
      const { tool, args, need } = checkedCall(await this.#tools(), name, given);
      if (!onlyReads(need)) throw new Error(`The owner does not run ${name} for another server.`);
      const settings = { ...this.workshop.settings, ...view, fileRoots: [], write: false };
      const call: Call = { signal, ask: () => Promise.resolve("unsupported") };
      return await tool.run(
        args,
        new ToolContext(this.#surroundings(settings, reader), call, performance.now()),
      );
    });
  }

  #surroundings(settings: Settings, reader: Reader): Surroundings {
    const { bench, viewerUrl } = this.custodian;
    return { workshop: this.workshop, settings, reader, bench, viewerUrl };
  }
}

function onlyReads(need: Need): boolean {
  return need === "reading" || need === "optional";
}

function loadTools(): Promise<[typeof import("./all_tools.ts"), typeof import("./arguments.ts")]> {
  return Promise.all([import("./all_tools.ts"), import("./arguments.ts")]);
}

function checkedCall(
  [{ ALL_TOOLS }, { parseArguments }]: Awaited<ReturnType<typeof loadTools>>,
  name: string,
  given: Record<string, unknown> | undefined,
): { tool: Tool; args: Record<string, unknown>; need: Need } {
  const tool = ALL_TOOLS.find((tool) => tool.name === name);
  if (!tool) {
    const names = ALL_TOOLS.map((tool) => tool.name).join(", ");
    throw new Error(`There is no tool ${JSON.stringify(name)}. Use one of: ${names}.`);
  }
  const args = parseArguments(tool, given);
  return { tool, args, need: tool.needs(args) };
}

async function replyOf(maxBytes: number, work: () => Promise<Reply>): Promise<Reply> {
  let reply: Reply;
  try {
    reply = await work();
  } catch (error) {
    reply = { text: messageOf(error).split("\n").map(escapeControls).join("\n"), isError: true };
  }
  // UTF-8 takes at most three bytes for each UTF-16 unit.
  if (reply.text.length * 3 <= maxBytes) return reply;
  return { ...reply, text: fitLines(reply.text.split("\n"), maxBytes).join("\n") };
}
