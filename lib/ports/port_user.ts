import type { ProjectBoard } from "../config/project.ts";
import type { Settings } from "../config/settings.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import type { Board } from "./board.ts";
import { isAny, PortPolicy, spellingsOf } from "./port_policy.ts";
import { UnaskedPorts } from "./unasked_ports.ts";

/** A session as the registry sees it: which ports it may reach, and which it keeps open. */
export class PortUser {
  readonly policy: PortPolicy;
  readonly unasked: UnaskedPorts;
  /** The boards that it has asked for. Those that it has closed since are `false`. */
  readonly wants: Map<Board, boolean> = new Map();
  /** The boards that its calls have used. Those of another session pass to it when that one ends. */
  readonly used: WeakSet<Board> = new WeakSet();
  /** What its project file says of each board that it wants. */
  readonly entries: WeakMap<Board, ProjectBoard> = new WeakMap();
  /** What it calls them. Another session may have given a board another name, or this name away. */
  readonly aliases: WeakMap<Board, string> = new WeakMap();

  /** One that is `passive` opens nothing, and sees what the others have open. */
  constructor(
    readonly name: string,
    readonly settings: Settings,
    driver: SerialDriver,
    readonly passive: boolean = false,
    portsAtStart?: readonly SerialPortInfo[],
  ) {
    this.policy = new PortPolicy(settings, driver);
    this.unasked = new UnaskedPorts(settings.stateFolder, portsAtStart);
  }

  /** Whether a port that its settings allow stays closed until a call names it. */
  waitsForItsName(info: SerialPortInfo, listing: readonly SerialPortInfo[]): boolean {
    return this.settings.ports.length === 0 && !this.policy.reasonToLeave(info) &&
      !this.policy.entryFor(info) && this.unasked.waitsForItsName(info, listing);
  }

  mayReach(board: Board): boolean {
    const { policy } = this;
    return this.wants.has(board) || !policy.restricted || policy.specFor(board.path) !== undefined;
  }

  /** Where several boards have had one path, that means the one that has it now. */
  find(name: string, among: readonly Board[]): Board | undefined {
    // An alias stays with the first board that got it, also when another device takes its path.
    const own = among.filter((board) => isAny([this.aliases.get(board)], name));
    if (own.length > 0) return own.find(({ alias }) => isAny([alias], name)) ?? own[0];
    // While its own board of that name is away, the name must not lead to another project's.
    const isTaken = this.policy.project.some(({ alias, port }) => port && isAny([alias], name));
    // Following links takes system calls, so the names that are known come first.
    let named = isTaken ? [] : among.filter((board) => isKnownAs(board, name));
    if (named.length === 0) {
      named = among.filter((board) =>
        isTaken ? isAny([this.policy.entryFor(board.info)?.alias], name) : this.calls(board, name)
      );
    }
    const present = named.filter(({ displaced }) => !displaced);
    return present.find(({ alias, path }) => alias === name || path === name) ?? present[0] ??
      named.at(-1);
  }

  /** The rate that a variable or the command line sets for a port. */
  givenRate(info: SerialPortInfo): number | undefined {
    const { policy, settings: { baud, given, watchedPort: watched } } = this;
    const isWatched = watched?.baud && (policy.names(watched.path, info.path) ||
      isAny([...spellingsOf(info), policy.aliasFor(info)], watched.path));
    if (isWatched) return watched.baud;
    return policy.specFor(info.path)?.baud ?? (given.includes("baud") ? baud : undefined);
  }

  /** The rate at which it opens a port. */
  rateFor(info: SerialPortInfo): number {
    return this.givenRate(info) ?? this.policy.entryFor(info)?.baud ?? this.settings.baud;
  }

  /** Whether a name means this board, also by a link or by this user's own alias for it. */
  calls(board: Board, name: string): boolean {
    return isKnownAs(board, name) || isAny([this.policy.aliasFor(board.info)], name) ||
      (!/[*?]/.test(name) && this.policy.names(name.trim(), board.path));
  }
}

/** Whether a name is a board's path, alias or label, in any letter case. */
function isKnownAs({ alias, info, label }: Board, name: string): boolean {
  return isAny([alias, label, ...spellingsOf(info)], name);
}
