import { missingError } from "../serial/open_errors.ts";
import { isUrl } from "../serial/port_url.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import type { PortRegistry } from "./port_registry.ts";
import type { Board } from "./board.ts";
import { isKnownByPath } from "./port_locator.ts";
import { isBarePseudoTerminal } from "./port_policy.ts";

/** A reset through native USB is over within seconds. After that, looking less often saves CPU. */
const LOOK = { eagerForMs: 3000, eagerMs: 20, patientMs: 80 };
/** Between tries at a port that is there and does not open: busy, denied, or a dead address. */
const BACKOFF = { firstMs: 20, factor: 1.3, mostMs: 1000 };
/** Finding a port's holder walks every process, so one that stays busy is tried rarely. */
const LONG_BUSY = { tries: 75, ms: 5000 };
/** An address may accept and hang up at once, so only a connection this old ends its backoff. */
const STEADY_MS = 3000;
const AMBIGUOUS = "It cannot be told from its twin, so what came back has joined as a new port.";

interface Search {
  /** When to look or try next, by `performance.now`. */
  due: number;
  tries: number;
  lastTry: number;
}

/** Looks for the boards that are `waiting`, and opens each as soon as it can be had. */
export class Reconnector {
  readonly #searches = new WeakMap<Board, Search>();

  /** `onTried` is called when a try has ended, since that changes `nextDue`. */
  constructor(private readonly registry: PortRegistry, private readonly onTried: () => void) {}

  get nextDue(): number {
    return Math.min(...this.#awaited().map((board) => this.#searchFor(board).due));
  }

  /** The boards to look for now. */
  due(): Board[] {
    // Timers may fire a moment early.
    const now = performance.now() + 2;
    return this.#awaited().filter((board) => this.#searchFor(board).due <= now);
  }

  /** Makes a board due at once. */
  hurry(board: Board): void {
    this.#searches.delete(board);
  }

  lookFor(board: Board, listing: readonly SerialPortInfo[]): void {
    const search = this.#searchFor(board);
    const found = this.registry.locator.locate(board, listing);
    if (typeof found === "object" && this.#mayOpen(board, found)) return this.#try(board, found);
    const fault = board.problem?.fault;
    // A path may also be out of sight for lack of permission, which the listing is not.
    const wasRefused = fault === "busy" || (fault === "denied" && !isKnownByPath(board));
    if (found === "ambiguous") board.markMissing(AMBIGUOUS);
    else if (!found && wasRefused) board.markMissing(missingError(board.path).message);
    const now = performance.now();
    search.tries = 0;
    search.due = now + (now - board.stateSince < LOOK.eagerForMs ? LOOK.eagerMs : LOOK.patientMs);
  }

  #try(board: Board, info: SerialPortInfo): void {
    const search = this.#searchFor(board);
    if (board.stateSince - search.lastTry > STEADY_MS) search.tries = 0;
    search.due = Infinity;
    board.retry(info).then(() => {
      if (board.state === "open" && !isUrl(board.path)) search.tries = 0;
      search.lastTry = performance.now();
      search.due = search.lastTry + backoffMs(board, search.tries++);
      this.onTried();
    });
  }

  #mayOpen(board: Board, found: SerialPortInfo): boolean {
    const { boards } = this.registry;
    // What was opened by name although it is left alone may come back, but nothing else may.
    const reasons = this.registry.usersOf(board).map(({ policy }) =>
      policy.reasonToLeave(board.info) ? undefined : policy.reasonToLeave(found)
    );
    if (reasons.length > 0 && reasons.every(Boolean)) {
      board.markMissing(`${found.path} is left alone: ${reasons[0]}.`);
      return false;
    }
    return !boards.some((lent) => lent.state === "lent" && mayBeBootloaderOf(lent, found));
  }

  #awaited(): Board[] {
    return this.registry.boards.filter((board) =>
      board.state === "waiting" && !(board.vanished && isBarePseudoTerminal(board.path))
    );
  }

  #searchFor(board: Board): Search {
    if (!this.#searches.has(board)) this.#searches.set(board, { due: 0, tries: 0, lastTry: 0 });
    return this.#searches.get(board)!;
  }
}

function backoffMs({ problem }: Board, tries: number): number {
  if (problem?.fault === "busy" && tries > LONG_BUSY.tries) return LONG_BUSY.ms;
  return Math.min(BACKOFF.mostMs, BACKOFF.firstMs * BACKOFF.factor ** tries);
}

/** A board that is being flashed may come back as another USB device, but not in another socket. */
function mayBeBootloaderOf(lent: Board, port: SerialPortInfo): boolean {
  if (port.usbVendorId === undefined || lent.info.usbVendorId === undefined) return false;
  return !port.location || !lent.info.location || port.location === lent.info.location;
}
