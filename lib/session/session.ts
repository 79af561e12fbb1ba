import { resolve } from "node:path";
import type { Crash } from "../analysis/crashes/crash.ts";
import { decodeCrash, type DecodedCrash } from "../analysis/crashes/decode_crash.ts";
import { NO_CONTEXT } from "../common/rpc.ts";
import type { Clock } from "../common/time.ts";
import {
  type LinePatterns,
  NO_PROJECT,
  patternsOf,
  type Project,
  type ProjectBoard,
} from "../config/project.ts";
import type { Settings } from "../config/settings.ts";
import type { TimeLimits } from "../config/time_limits.ts";
import type { Log } from "../log/log.ts";
import type { MeshWatch } from "../mesh/mesh_watch.ts";
import type { TopologySnapshot } from "../mesh/snapshot.ts";
import { Board } from "../ports/board.ts";
import { isAny } from "../ports/port_policy.ts";
import type { PortRegistry } from "../ports/port_registry.ts";
import { PortUser } from "../ports/port_user.ts";
import type { Operation } from "../ports/turns.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import { Bookmark, type SavedBookmark } from "./bookmark.ts";
import type { Client, ElfSource } from "./client.ts";
import { asKept, asOfFile } from "./decoding.ts";
import type { Person } from "./person/person.ts";

/** What a process has of its machine. Tests pass their own. */
export interface Environment {
  driver: SerialDriver;
  clock: Clock;
  limits: TimeLimits;
}

/** Who a session is. Plain data, so that it can come from another process. */
export interface Identity {
  /** The MCP client's or the subcommand's. */
  name: string;
  settings: Settings;
  project?: Project;
  /** A person's `tail` or `view`: when the host ends, it goes on with every port that it showed. */
  watches?: boolean;
  /** It opens nothing, and sees what other sessions have open. */
  passive?: boolean;
  /** What was plugged in when its process started. */
  portsAtStart?: SerialPortInfo[];
}

/** What the host gives a session. */
export interface Hosting {
  registry: PortRegistry;
  viewerUrl: string | undefined;
  person: Person;
  /** The session's name, with a number if another session has that name. */
  author: string;
  /** Rejects if the session's rules cannot be read. */
  mesh: Promise<MeshWatch>;
}

/** One client's settings, its places in the logs, and its way back to its own process. */
export class Session extends PortUser {
  /** Its bookmarks under an earlier host, by the boards' ids. */
  readonly savedBookmarks: Map<string, SavedBookmark> = new Map();
  /** Its writes that are under way. They end with it. */
  readonly operations: Set<Operation> = new Set();
  /** When it last called a tool, by `performance.now`. */
  lastCall = 0;
  project: Project;
  readonly watches: boolean;
  readonly #bookmarks = new WeakMap<Board, Bookmark>();

  /** Without `hosting` it can run only the calls that need no port. */
  constructor(
    { name, settings, project = NO_PROJECT, watches = false, passive, portsAtStart }: Identity,
    readonly client: Client,
    readonly environment: Environment,
    readonly hosting?: Hosting,
  ) {
    super(name, settings, environment.driver, passive, portsAtStart);
    this.project = project;
    this.policy.project = project.boards;
    this.watches = watches;
  }

  /** The boards that it may reach. */
  get boards(): Board[] {
    return this.hosting?.registry.boardsOf(this) ?? [];
  }

  /** What questions and markers call it. */
  get author(): string {
    return this.hosting?.author ?? this.name;
  }

  get isOnlyAuthor(): boolean {
    // What a person's `view` or `term` sends is always marked as theirs.
    const isAuthor = (user: PortUser): boolean =>
      !user.passive && !(user instanceof Session && user.watches);
    return !this.hosting?.registry.users.some((user) => user !== this && isAuthor(user));
  }

  /** The other session whose write has this port now, if there is one. */
  otherWriterOn({ turns: { current } }: Board): Session | undefined {
    return this.hosting?.registry.users.filter((user) => user instanceof Session)
      .find((other) => other !== this && current && other.operations.has(current));
  }

  bookmark(board: Board): Bookmark {
    const create = (): Bookmark => new Bookmark(board, this.savedBookmarks.get(board.id));
    return this.#bookmarks.getOrInsertComputed(board, create);
  }

  /** The mesh in these boards' logs, by the session's own rules. */
  async topology(chains: number, boards: readonly Board[]): Promise<TopologySnapshot> {
    const names = new Map(boards.map(({ id, alias, path }) => [id, alias ?? path]));
    return await (await this.hosting!.mesh).snapshot({ chains, names });
  }

  /** The ELF for a board, or for a port that is only named: the argument, setting or project's. */
  elfFor(port: Board | string | undefined, argument?: string): ElfSource | undefined {
    if (argument) return { from: "argument", path: argument };
    const board = typeof port === "string" ? this.find(port, this.boards) : port;
    if (board?.path.startsWith("sim://")) return { from: "simulation", path: board.path };
    const { elf } = this.settings;
    const isMeant = (name: string): boolean =>
      board ? this.calls(board, name) : typeof port === "string" && isAny([name], port);
    const entry = elf.find(({ port }) => port !== undefined && isMeant(port)) ??
      elf.find(({ port }) => port === undefined) ??
      (elf.length === 1 && !port ? elf[0] : undefined);
    if (entry) return { from: "setting", path: entry.path };
    // A setting for other ports leaves this one to the project file, and `off` leaves none.
    if (elf.length === 0 && this.settings.given.includes("elf")) return undefined;
    const path = this.entryOf(board ?? port)?.elf;
    return path ? { from: "project", path } : undefined;
  }

  /** For text that came from no port: the named board's own boot and crash lines, or all boards'. */
  patternsFor(port?: string): LinePatterns {
    const named = port ? this.policy.entryCalled(port) : undefined;
    return patternsOf(named ? [named] : this.policy.project);
  }

  /** What its project file says of a board, of a port that is only named, or of its one ELF. */
  entryOf(port: Board | string | undefined): ProjectBoard | undefined {
    const { policy } = this;
    if (typeof port === "object") return this.entries.get(port) ?? policy.entryFor(port.info);
    const withElf = policy.project.filter(({ elf }) => elf);
    return port ? policy.entryCalled(port) : withElf.length === 1 ? withElf[0] : undefined;
  }

  /** Rejects only for an ELF argument that may not be read, or when its process has gone. */
  async decode(
    crashes: readonly Crash[],
    elf: ElfSource | undefined,
    signal: AbortSignal = NO_CONTEXT.signal,
  ): Promise<DecodedCrash[]> {
    if (!elf) return crashes.map((crash) => decodeCrash(crash, undefined));
    return await this.client.decodeCrashes({ crashes: [...crashes], elf }, {
      ...NO_CONTEXT,
      signal,
    });
  }

  /** A log's crashes, whole and with their frames named. */
  async crashesOf(
    owner: { log: Log; isFile?: boolean },
    crashes: readonly Crash[],
    elf: ElfSource | undefined = owner instanceof Board ? this.elfFor(owner) : undefined,
  ): Promise<DecodedCrash[]> {
    if (crashes.length === 0) return [];
    const whole = await Promise.all(crashes.map((one) => owner.log.crash(one)));
    const fresh = await this.decode(whole, elf);
    if (elf?.from === "simulation") return fresh;
    if (owner.isFile) return fresh.map((crash) => asOfFile(owner.log, crash));
    const source = elf && {
      path: resolve(this.settings.workingFolder, elf.path),
      byArgument: elf.from === "argument",
    };
    return await Promise.all(fresh.map((crash) => asKept(owner.log, crash, source)));
  }
}
