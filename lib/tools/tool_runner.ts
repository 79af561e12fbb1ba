import type { Bench, Workshop } from "../board/bench.ts";
import { messageOf } from "../common/errors.ts";
import { escapeControls } from "../common/text.ts";
import type { Settings } from "../config/settings.ts";
import { ALL_TOOLS } from "./all_tools.ts";
import { parseArguments } from "./arguments.ts";
import { Reader } from "./reader.ts";
import { fitLines } from "./reply.ts";
import type { Reply, Tool } from "./tool.ts";
import { type Call, type Surroundings, ToolContext } from "./tool_context.ts";

/** The settings that shape what a second server sees through the owner. */
export type ViewSettings = Pick<Settings, "ports" | "replyBytes" | "dedup" | "include" | "exclude">;

/** Another process that holds the ports. */
export interface Owner {
  /** Who it is, and how to make it let go. */
  busyMessage: string;
  read(name: string, args: unknown, view: ViewSettings, signal: AbortSignal): Promise<Reply>;
}

export type Claim = { bench: Bench } | { owner: Owner } | { released: string };

/** Decides which process holds the ports. */
export interface Custodian {
  readonly bench: Bench | undefined;
  readonly viewerUrl: string | undefined;
  /** Takes the ports if they are free; after a release, only if `insist` is set. */
  claim(insist: boolean): Promise<Claim>;
}

/** Runs a tool call wherever the ports are. Every failure becomes a reply, within the size limit. */
export class ToolRunner {
  readonly #reader = new Reader();

  constructor(private readonly workshop: Workshop, private readonly custodian: Custodian) {}

  call(name: string, given: Record<string, unknown> | undefined, call: Call): Promise<Reply> {
    const started = performance.now();
    const { settings } = this.workshop;
    return replyOf(settings.replyBytes, async () => {
      const tool = toolNamed(name);
      const args = parseArguments(tool, given);
      const need = tool.needs(args);
      const claim = need === "nothing" ? undefined : await this.custodian.claim(need === "opening");
      const context = new ToolContext(this.#surroundings(settings, this.#reader), call, started);
      if (claim && "owner" in claim) {
        if (need !== "reading" && need !== "optional") throw new Error(claim.owner.busyMessage);
        const ask = (args: unknown, replyBytes: number = settings.replyBytes): Promise<Reply> =>
          claim.owner.read(name, args, { ...settings, replyBytes }, call.signal);
        return await (tool.runThroughOwner?.(args, context, ask) ?? ask(args));
      }
      if (claim && "released" in claim && need !== "optional") throw new Error(claim.released);
      return await tool.run(args, context);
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
    return replyOf(view.replyBytes, () => {
      const tool = toolNamed(name);
      const args = parseArguments(tool, given);
      if (!["reading", "optional"].includes(tool.needs(args))) {
        throw new Error(`${name} does more than read.`);
      }
      const settings = { ...this.workshop.settings, ...view, fileRoots: [], write: false };
      const call: Call = { signal, ask: () => Promise.resolve("unsupported") };
      return tool.run(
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

function toolNamed(name: string): Tool {
  const tool = ALL_TOOLS.find((tool) => tool.name === name);
  if (tool) return tool;
  throw new Error(
    `There is no tool ${JSON.stringify(name)}. Use one of: ${
      ALL_TOOLS.map((tool) => tool.name).join(", ")
    }.`,
  );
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
