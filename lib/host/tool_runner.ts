import type { PortRegistry, Workshop } from "../ports/port_registry.ts";
import { messageOf } from "../common/errors.ts";
import { lazily } from "../common/lazily.ts";
import { escapeControls, sizeOf } from "../common/text.ts";
import type { Settings } from "../config/settings.ts";
import { Reader } from "../session/bookmark.ts";
import { fitLines } from "../render/reply.ts";
import type { Need, Reply, Tool } from "../tools/tool.ts";
import { type Call, type Overrides, ToolContext } from "../session/call.ts";

/** The settings that shape what a second server sees through the owner. */
export type ViewSettings = Pick<Settings, "ports" | "replyBytes" | "dedup" | "include" | "exclude">;

/** Another process that holds the ports. */
export interface Owner {
  /** Who it is, and how to make it let go. */
  busyMessage: string;
  info: { run: string };
  read(name: string, args: unknown, view: ViewSettings, signal: AbortSignal): Promise<Reply>;
}

/** The ports, in this process's hands. */
export interface Holding {
  registry: PortRegistry;
  /** Aborts when a release begins. */
  leaving: AbortSignal;
}

/** Decides which process holds the ports. */
export interface Custodian {
  readonly registry: PortRegistry | undefined;
  readonly viewerUrl: string | undefined;
  /** Takes the ports if they are free; after a release, only if `insist` is set. Else throws. */
  claim(insist: boolean): Promise<Holding | { owner: Owner }>;
}

/** Where one call finds the ports. */
interface Reach {
  owner?: Owner;
  leaving?: AbortSignal;
  /** Stays the same until the ports change hands. */
  source?: unknown;
  /** A last line for the reply. */
  note?: string;
}

const CHANGED_HANDS = "gap: nothing was captured while the ports changed hands.";

/** Runs a tool call wherever the ports are. Every failure becomes a reply, within the size limit. */
export class ToolRunner {
  readonly #reader = new Reader();
  /** Loaded at the first call, which most subcommands never make. */
  readonly #tools = lazily(loadTools);
  #lastSource: Reach["source"];

  constructor(private readonly workshop: Workshop, private readonly custodian: Custodian) {}

  call(name: string, given: Record<string, unknown> | undefined, call: Call): Promise<Reply> {
    const started = performance.now();
    return replyOf(this.workshop.settings.replyBytes, async () => {
      const { tool, args, need } = checkedCall(await this.#tools(), name, given);
      const { owner, leaving, source, note } = await this.#reach(need);
      const settings = withRoomFor(note, this.workshop.settings);
      // An approval that comes after a release must not open a port without the lock.
      if (leaving && need === "opening") call.signal = AbortSignal.any([call.signal, leaving]);
      const context = new ToolContext(this.#overrides(settings, this.#reader), call, started);
      const ask = owner &&
        ((args: unknown, replyBytes: number = settings.replyBytes): Promise<Reply> =>
          owner.read(name, args, { ...settings, replyBytes }, call.signal));
      const reply = ask
        ? await (tool.runThroughOwner?.(args, context, ask) ?? ask(args))
        : await tool.run(args, context);
      this.#lastSource = source ?? this.#lastSource;
      return note ? { ...reply, text: `${reply.text}\n${note}` } : reply;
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
        new ToolContext(this.#overrides(settings, reader), call, performance.now()),
      );
    });
  }

  /** Finds or takes the ports for a call. Throws if the call cannot do without them. */
  async #reach(need: Need): Promise<Reach> {
    if (need === "nothing") return {};
    let claim: Holding | { owner: Owner };
    try {
      claim = await this.custodian.claim(need === "opening");
    } catch (error) {
      if (need !== "optional") throw error;
      return { note: `No port was read. ${escapeControls(messageOf(error))}` };
    }
    if ("owner" in claim && !onlyReads(need)) throw new Error(claim.owner.busyMessage);
    const source = "owner" in claim ? claim.owner.info.run : claim.leaving;
    const changedHands = (this.#lastSource ?? source) !== source;
    const earlier = this.workshop.settings.logDir ? " Search earlier lines with history." : "";
    return { ...claim, source, note: changedHands ? CHANGED_HANDS + earlier : undefined };
  }

  #overrides(settings: Settings, reader: Reader): Overrides {
    const { registry, viewerUrl } = this.custodian;
    return { workshop: this.workshop, settings, reader, registry, viewerUrl };
  }
}

function withRoomFor(note: string | undefined, settings: Settings): Settings {
  return note ? { ...settings, replyBytes: settings.replyBytes - sizeOf([note]) } : settings;
}

function onlyReads(need: Need): boolean {
  return need === "reading" || need === "optional";
}

function loadTools(): Promise<
  [typeof import("../tools/all_tools.ts"), typeof import("../tools/arguments.ts")]
> {
  return Promise.all([import("../tools/all_tools.ts"), import("../tools/arguments.ts")]);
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
