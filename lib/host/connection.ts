import { messageOf } from "../common/errors.ts";
import { lazily } from "../common/lazily.ts";
import { Listeners } from "../common/listeners.ts";
import { NO_CONTEXT, type RpcContext, withMethods } from "../common/rpc.ts";
import { escapeControls } from "../common/text.ts";
import { delay } from "../common/time.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { Settings } from "../config/settings.ts";
import { Secrets } from "../log/capture/secrets.ts";
import type { LocalClient } from "../session/local/local_client.ts";
import { ProjectFile } from "../session/local/project_file.ts";
import type { Reply } from "../session/result.ts";
import type { SavedPort } from "../session/saved_state.ts";
import type { Environment } from "../session/session.ts";
import type { Tool } from "../tools/tool.ts";
import type { Host } from "./host.ts";
import type { HostClient } from "./host_client.ts";
import type { HostOptions, HostServer } from "./host_server.ts";
import { FLASHER_GOES_ON, LastingFlashers } from "./lasting_flasher.ts";
import type { Hello, HostEnd, Link, SessionEnd } from "./link.ts";
import { takeOrFind } from "./lock.ts";

const RELEASED = "The person released the ports, and may be using them. Ask before you take " +
  "them back with open_serial_port.";
const CHANGED_HANDS = "gap: nothing was captured while the ports changed hands.";
/** Between tries to take over. It also lets a lender, whose flasher has a port, go first. */
const TAKE_OVER_RETRY_MS = 400;
const HOST_EXIT_MS = 2000;

type Passive = boolean | "always";

/** A link, and how it was made. */
interface Joined {
  link: Link;
  passive: boolean;
  /** The host's process, unless it is this one. */
  other?: HostClient;
  /** Resolves when that process has closed the link, just before it frees the lock. */
  gone: Promise<void>;
}

/**
 * This process's session. It joins the host at the first call that needs a port, becomes the host
 * if there is none, and takes over when the host ends.
 */
export class Connection {
  /** What other processes and the viewer call it. */
  name = "uartlens";
  /** A call from a shell waits for what comes next, and not for what a host has heard all day. */
  startsNow = false;
  /** Set by `tail` and `view`, which go on with every port that they showed when the host ends. */
  watches = false;
  readonly project: ProjectFile;
  readonly #ends = new Listeners<{ released: boolean }>();
  readonly #closed = new AbortController();
  /** Tells the ports that were there from those plugged in later, perhaps hours before a call. */
  readonly #portsAtStart: Promise<Hello["portsAtStart"]> | undefined;
  #server: HostServer | undefined;
  #joined: Joined | undefined;
  /** Joins follow one another, so that calls which come together make one link. */
  #joining: Promise<unknown> = Promise.resolve();
  #takingOver: Promise<void> | undefined;
  #released = false;
  #saved: SavedPort[] = [];
  readonly #secrets = new Secrets();
  #lostAt: number | undefined;
  #notes: string[] = [];
  readonly #flashers: LastingFlashers;

  constructor(
    readonly settings: Settings,
    readonly environment: Environment,
    readonly client: LocalClient,
    private readonly loadViewer: HostOptions["loadViewer"],
  ) {
    this.project = new ProjectFile(settings);
    this.#flashers = new LastingFlashers(client, this.#closed.signal);
    if (settings.ports.length > 0) return;
    this.#portsAtStart = environment.driver.list().catch(() => undefined);
  }

  /** Defined if this process is the host. */
  get host(): Host | undefined {
    return this.#server?.host;
  }

  /** Called when the host that it has joined lets go of the ports, or is gone. */
  onHostEnd(listener: (how: { released: boolean }) => void): () => void {
    return this.#ends.add(listener);
  }

  /** Runs a tool wherever the ports are. Every failure becomes a reply. */
  async call(
    name: string,
    given: Record<string, unknown> | undefined,
    context: RpcContext<string>,
    limitMs: number = this.environment.limits.callMs,
  ): Promise<Reply> {
    const start = performance.now();
    try {
      const { tool, args } = await checkedCall(name, given);
      for (let isRepeat = false;; isRepeat = true) {
        const { host, notes } = await this.#hostFor(tool.ports?.(args));
        await this.project.deliver();
        const spentMs = performance.now() - start;
        const timing = { remainingMs: limitMs - spentMs, earlierMs: isRepeat ? spentMs : 0 };
        const takingOver = this.#takingOver;
        const calling = host.call({ name, args, ...timing, notes }, context);
        await calling.catch(() => {});
        // A read or a wait that the host's end has cut short goes on under the next host.
        const isCut = takingOver !== this.#takingOver && !this.#closed.signal.aborted;
        if (isCut && tool.annotations.readOnlyHint && !context.signal.aborted) continue;
        if (isCut && name === "flash_board" && this.#flashers.ended) {
          throw new Error(FLASHER_GOES_ON);
        }
        const reply = await calling;
        if (notes === this.#notes && !reply.isError && !context.signal.aborted) this.#notes = [];
        return reply;
      }
    } catch (error) {
      return (await import("../render/reply.ts")).errorReply(error, this.settings.replyBytes);
    }
  }

  /**
   * Joins the host, or becomes it. One that is `passive` opens no port under another's host,
   * and one that is so `always` opens none as the host either.
   * After a release it only looks on, unless it `reopens`.
   */
  join(
    { reopens = false, passive = false }: { reopens?: boolean; passive?: Passive } = {},
  ): Promise<Joined> {
    const joining = this.#joining.then(async () => {
      this.#closed.signal.throwIfAborted();
      if (reopens && this.#released) {
        this.#released = false;
        this.#joined?.link.leave();
        this.#joined = undefined;
      }
      while (!this.#joined) await this.#link(passive);
      return this.#joined;
    });
    this.#joining = joining.catch(() => {});
    return joining;
  }

  /** After the host's end, the link to the next one. Undefined once the session is over. */
  async rejoined(): Promise<Joined | undefined> {
    for (let awaited; !this.#joined && awaited !== this.#takingOver;) {
      await (awaited = this.#takingOver);
    }
    return this.#joined;
  }

  /** Takes the lock if it is free, and opens nothing. Else it returns the process that has it. */
  async holdLock(): Promise<HostClient | undefined> {
    const holder = await takeOrFind(this.#hostOptions(true));
    if ("other" in holder) return holder.other;
    this.#server = holder.own;
  }

  /** Ends the session. If this process is the host, another session's process takes over. */
  async close(): Promise<void> {
    this.#closed.abort(new Error("The session has ended."));
    if (this.#joined?.other) this.#joined.link.leave();
    await this.#server?.close(false);
    await this.client.closeAll();
  }

  async #hostFor(
    need: ReturnType<NonNullable<Tool["ports"]>>,
  ): Promise<{ host: Pick<HostEnd, "call">; notes: string[] }> {
    if (need === "none") return { host: this.#portless, notes: [] };
    if (need === "unneeded") return { host: this.#joined?.link ?? this.#portless, notes: [] };
    try {
      if (!this.#joined && this.#flashers.ended) throw new Error(FLASHER_GOES_ON);
      const { link } = await this.join({ reopens: need === "reopens" });
      return { host: link, notes: this.#notes };
    } catch (error) {
      if (need !== "optional") throw error;
      const note = `No port was read. ${escapeControls(messageOf(error))}`;
      return { host: this.#portless, notes: [note] };
    }
  }

  /** Stands in for the host in a call that can do without ports. */
  readonly #portless: Pick<HostEnd, "call"> = {
    call: async (request, context) => {
      const [{ Session }, { runTool }] = await Promise.all([
        import("../session/session.ts"),
        import("./run_tool.ts"),
      ]);
      const { name, settings, client, environment } = this;
      const [project, portsAtStart] = await Promise.all([this.project.read(), this.#portsAtStart]);
      const identity = { name, settings, project, portsAtStart };
      return await runTool(new Session(identity, client, environment), request, context);
    },
  };

  /** One try. It leaves no link if the host ended meanwhile. */
  async #link(passive: Passive): Promise<void> {
    const [project, portsAtStart] = await Promise.all([this.project.read(), this.#portsAtStart]);
    await this.#server?.close(this.#released);
    this.#server = undefined;
    const holder = this.#released
      ? await this.#findOther()
      : await takeOrFind(this.#hostOptions(false));
    const other = "other" in holder ? holder.other : undefined;
    if ("own" in holder) this.#server = holder.own;
    // The process may have been told to end while the lock was being taken.
    if (this.#closed.signal.aborted) await this.close();
    this.#closed.signal.throwIfAborted();

    let hasEnded = false;
    const onEnd = (released: boolean): void => {
      if (hasEnded) return;
      hasEnded = true;
      if (released) [this.#released, this.#lostAt] = [true, undefined];
      if (this.#joined?.link === link) this.#afterHostEnd(released);
    };
    const end = this.#sessionEnd(onEnd, () => hasEnded && !this.#released);
    const gone = Promise.withResolvers<void>();
    const link: Link | undefined = other
      ? await other.link(end, () => {
        onEnd(false);
        gone.resolve();
        this.client.closeAll();
      })
      : this.#server!.host!.accept(end, false);
    if (!link) return await delay(TAKE_OVER_RETRY_MS / 10);
    const since = this.#lostAt;
    const hello: Hello = {
      name: this.name,
      startsNow: this.startsNow,
      settings: this.settings,
      project,
      portsAtStart,
      watches: this.watches,
      passive: this.#released || passive === "always" || (passive && other !== undefined),
      secrets: this.#secrets.all,
      saved: since === undefined ? undefined : { ports: this.#saved, since },
    };
    await link.join(hello, NO_CONTEXT).catch((error) => {
      if (!hasEnded) throw error;
    });
    if (hasEnded) return;
    this.#joined = { link, other, passive: hello.passive!, gone: gone.promise };
    this.#lostAt = undefined;
    this.project.watch(project, (next) => link.setProject(next, NO_CONTEXT), this.#closed.signal);
  }

  async #findOther(): Promise<{ other: HostClient }> {
    const other = await (await import("./host_client.ts")).HostClient.find(this.settings);
    if (!other) throw new Error(RELEASED);
    return { other };
  }

  #sessionEnd(onEnd: (released: boolean) => void, hostHasExited: () => boolean): SessionEnd {
    const own: Pick<SessionEnd, "remember" | "keepSecrets" | "hostEnds" | "runFlasher"> = {
      runFlasher: (program, context) => this.#flashers.run(program, context, hostHasExited),
      remember: (ports) => Promise.resolve(void (this.#saved = ports)),
      keepSecrets: (secrets) => Promise.resolve(this.#secrets.add(...secrets)),
      hostEnds: ({ released }) => Promise.resolve(onEnd(released)),
    };
    return withMethods(this.client, own);
  }

  #afterHostEnd(released: boolean): void {
    const { passive, gone } = this.#joined!;
    this.#joined = undefined;
    if (released || passive) {
      const earlier = this.settings.logDir ? " Search earlier lines with history." : "";
      this.#notes = [CHANGED_HANDS + earlier];
    } else {
      this.#lostAt = this.environment.clock();
      this.#takingOver = this.#takeOver(gone);
    }
    this.#ends.emit({ released });
  }

  async #takeOver(gone: Promise<void>): Promise<void> {
    const { signal } = this.#closed;
    const pause = (): Promise<void> => delay(TAKE_OVER_RETRY_MS, signal).catch(() => {});
    const flashing = this.#flashers.ended;
    if (flashing) this.#joining = this.#joining.then(() => this.#holdLockUntil(flashing));
    else if (this.#saved.some(({ state }) => state === "lent")) {
      this.#joining = this.#joining.then(() => settlesWithin(HOST_EXIT_MS, gone, signal)).then(
        pause,
      );
    }
    while (!signal.aborted && !this.#released) {
      if (await this.join().catch(pause)) return;
    }
  }

  /** Keeps every other session off the port that its flasher has. */
  async #holdLockUntil(flashed: Promise<string[]>): Promise<void> {
    do {
      if (!this.#server && !this.#closed.signal.aborted) await this.holdLock().catch(() => {});
    } while (!await settlesWithin(TAKE_OVER_RETRY_MS / 10, flashed));
    this.#notes = await flashed;
  }

  #hostOptions(lending: boolean): HostOptions {
    const { name, settings, environment, loadViewer } = this;
    return { name, settings, environment, loadViewer, lending };
  }
}

/** The tools load at the first call, which most subcommands never make. */
async function checkedCall(
  name: string,
  given: Record<string, unknown> | undefined,
): Promise<{ tool: Tool; args: Record<string, unknown> }> {
  const [{ toolNamed }, { parseArguments }] = await loadTools();
  const tool = toolNamed(name);
  return { tool, args: parseArguments(tool, given) };
}

const loadTools = lazily(() =>
  Promise.all([import("../tools/all_tools.ts"), import("../tools/arguments.ts")])
);
