import { Listeners } from "../common/listeners.ts";
import { NO_CONTEXT, withMethods } from "../common/rpc.ts";
import { delay } from "../common/time.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { Project } from "../config/project.ts";
import type { Settings } from "../config/settings.ts";
import type { LocalClient } from "../session/local/local_client.ts";
import { ProjectFile } from "../session/local/project_file.ts";
import type { Environment, Identity } from "../session/session.ts";
import { HandOver } from "./hand_over.ts";
import type { Host } from "./host.ts";
import type { HostClient } from "./host_client.ts";
import type { HostOptions, HostServer } from "./host_server.ts";
import { LastingFlashers } from "./lasting_flasher.ts";
import type { Hello, Link, SessionEnd } from "./link.ts";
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

/** A session's link: it joins the host, becomes it if there is none, and takes over at its end. */
export abstract class HostLink {
  /** What other processes and the viewer call it. */
  name = "uartlens";
  /** A call from a shell waits for what comes next, and not for what a host has heard all day. */
  startsNow = false;
  /** Set by `tail` and `view`, which go on with every port that they showed when the host ends. */
  watches = false;
  readonly project: ProjectFile;
  readonly #ends = new Listeners<{ released: boolean }>();
  protected readonly closed: AbortController = new AbortController();
  /** Tells the ports that were there from those plugged in later, perhaps hours before a call. */
  readonly #portsAtStart: Promise<Hello["portsAtStart"]> | undefined;
  #server: HostServer | undefined;
  protected joined: Joined | undefined;
  /** Joins follow one another, so that calls which come together make one link. */
  #joining: Promise<unknown> = Promise.resolve();
  /** Changes each time that a host ends. */
  protected takingOver: Promise<void> | undefined;
  #released = false;
  /** Lines for the next reply. */
  protected notes: string[] = [];
  readonly #handOver: HandOver;
  protected readonly flashers: LastingFlashers;

  constructor(
    readonly settings: Settings,
    readonly environment: Environment,
    readonly client: LocalClient,
    private readonly loadViewer: HostOptions["loadViewer"],
  ) {
    this.project = new ProjectFile(settings);
    this.#handOver = new HandOver(settings);
    this.flashers = new LastingFlashers(client, this.closed.signal);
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

  /**
   * Joins the host, or becomes it. One that is `passive` opens no port under another's host,
   * and one that is so `always` opens none as the host either.
   * After a release it only looks on, unless it `reopens`.
   */
  join(
    { reopens = false, passive = false }: { reopens?: boolean; passive?: Passive } = {},
  ): Promise<Joined> {
    const joining = this.#joining.then(async () => {
      this.closed.signal.throwIfAborted();
      if (reopens && this.#released) {
        this.#released = false;
        this.joined?.link.leave();
        this.joined = undefined;
      }
      while (!this.joined) await this.#link(passive);
      return this.joined;
    });
    this.#joining = joining.catch(() => {});
    return joining;
  }

  /** After the host's end, the link to the next one. Undefined once the session is over. */
  async rejoined(): Promise<Joined | undefined> {
    for (let awaited; !this.joined && awaited !== this.takingOver;) {
      await (awaited = this.takingOver);
    }
    return this.joined;
  }

  /** Takes the lock if it is free, and opens nothing. Else it returns the process that has it. */
  async holdLock(): Promise<HostClient | undefined> {
    const holder = await takeOrFind(this.#hostOptions(true));
    if ("other" in holder) return holder.other;
    this.#server = holder.own;
  }

  /** Ends the session. If this process is the host, another session's process takes over. */
  async close(): Promise<void> {
    this.closed.abort(new Error("The session has ended."));
    if (this.joined?.other) this.joined.link.leave();
    await this.#server?.close(false);
    await this.client.closeAll();
  }

  protected async identity(): Promise<Identity & { project: Project }> {
    const [project, portsAtStart] = await Promise.all([this.project.read(), this.#portsAtStart]);
    return { name: this.name, settings: this.settings, project, portsAtStart };
  }

  /** One try. It leaves no link if the host ended meanwhile. */
  async #link(passive: Passive): Promise<void> {
    const identity = await this.identity();
    await this.#server?.close(this.#released);
    this.#server = undefined;
    const holder = this.#released
      ? await this.#findOther()
      : await takeOrFind(this.#hostOptions(false));
    const other = "other" in holder ? holder.other : undefined;
    if ("own" in holder) this.#server = holder.own;
    // The process may have been told to end while the lock was being taken.
    if (this.closed.signal.aborted) await this.close();
    this.closed.signal.throwIfAborted();
    if (this.#handOver.hasMissedRelease()) {
      this.#noteRelease();
      return this.#ends.emit({ released: true });
    }

    let hasEnded = false;
    const onEnd = (released: boolean): void => {
      if (hasEnded) return;
      hasEnded = true;
      if (released) this.#noteRelease();
      if (this.joined?.link === link) this.#afterHostEnd(released);
    };
    const end = withMethods(
      this.client,
      {
        ...this.#handOver.methods,
        hostEnds: ({ released }) => Promise.resolve(onEnd(released)),
        runFlasher: (program, context) =>
          this.flashers.run(program, context, () => hasEnded && !this.#released),
      } satisfies Partial<SessionEnd>,
    );
    const gone = Promise.withResolvers<void>();
    const link: Link | undefined = other
      ? await other.link(end, () => {
        onEnd(false);
        gone.resolve();
        this.client.closeAll();
      })
      : this.#server!.host!.accept(end, false);
    if (!link) return await delay(TAKE_OVER_RETRY_MS / 10);
    const hello: Hello = {
      ...identity,
      ...this.#handOver.hello,
      startsNow: this.startsNow,
      watches: this.watches,
      passive: this.#released || passive === "always" || (passive && other !== undefined),
    };
    await link.join(hello, NO_CONTEXT).catch((error) => {
      if (!hasEnded) throw error;
    });
    if (hasEnded) return;
    this.joined = { link, other, passive: hello.passive!, gone: gone.promise };
    this.#handOver.lostAt = undefined;
    const send = (project: Project): Promise<void> => link.setProject(project, NO_CONTEXT);
    this.project.watch(identity.project, send, this.closed.signal);
  }

  async #findOther(): Promise<{ other: HostClient }> {
    const other = await (await import("./host_client.ts")).HostClient.find(this.settings);
    if (!other) throw new Error(RELEASED);
    return { other };
  }

  #noteRelease(): void {
    this.#released = true;
    this.#handOver.lostAt = undefined;
    this.#noteGap();
  }

  #noteGap(): void {
    const earlier = this.settings.logDir ? " Search earlier lines with history." : "";
    this.notes = [CHANGED_HANDS + earlier];
  }

  #afterHostEnd(released: boolean): void {
    const { passive, gone } = this.joined!;
    this.joined = undefined;
    if (passive) this.#noteGap();
    else if (!released) {
      this.#handOver.lostAt = this.environment.clock();
      this.takingOver = this.#takeOver(gone);
    }
    this.#ends.emit({ released });
  }

  async #takeOver(gone: Promise<void>): Promise<void> {
    const { signal } = this.closed;
    const pause = (): Promise<void> => delay(TAKE_OVER_RETRY_MS, signal).catch(() => {});
    const flashing = this.flashers.ended;
    if (flashing) this.#joining = this.#joining.then(() => this.#holdLockUntil(flashing));
    else if (this.#handOver.hasLentPort) {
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
      if (!this.#server && !this.closed.signal.aborted) await this.holdLock().catch(() => {});
    } while (!await settlesWithin(TAKE_OVER_RETRY_MS / 10, flashed));
    this.notes = await flashed;
  }

  #hostOptions(lending: boolean): HostOptions {
    const { name, settings, environment, loadViewer } = this;
    return { name, settings, environment, loadViewer, lending };
  }
}
