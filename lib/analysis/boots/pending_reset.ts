import type { Line } from "../line.ts";
import { templateOf } from "../similar_lines.ts";
import { repeatedKinds, saysStart } from "./banner_learner.ts";

/** How long after a reset a boot may show: by any text, or by a known banner. */
const SHOWS_MS = { text: 3000, banner: 10_000 };
/** Lines that were on their way when the reset began still arrive for this long. */
const IN_FLIGHT_MS = 500;
/** Native USB leaves the bus within this time of its reset. A later gap is someone's unplug. */
const OWN_GAP_MS = 1500;

/**
 * A reset by the host whose boot has not shown yet. The lines may be wired to nothing, so a reset
 * explains only what follows soon, and only if the board does not carry on as before.
 */
export class PendingReset {
  /** The latest line of each kind that the board kept printing before the reset. */
  readonly #chatter: Map<string, string>;
  #explainsText = true;
  #isOver = false;
  #isAway = false;

  /** `before` is what the board printed in its last boot, or the end of that. */
  constructor(private readonly time: number, readonly before: readonly string[]) {
    this.#chatter = repeatedKinds(before);
  }

  /** Whether a banner at this time is the reset's doing. */
  isOpen(time: number): boolean {
    return !this.#isOver && time - this.time <= SHOWS_MS.banner;
  }

  /** What comes next may be the answer of a board that never stopped. */
  noteSent(): void {
    this.#explainsText = false;
  }

  noteGap(time: number): void {
    if (!this.#isAway && time - this.time > OWN_GAP_MS) this.#isOver = true;
    this.#isAway = !this.#isAway;
  }

  /** Whether a line that is no banner begins the boot. */
  isBootedBy({ text, time }: Line): boolean {
    const age = time - this.time;
    if (!this.#explainsText || !this.isOpen(time) || age > SHOWS_MS.text) return false;
    const earlier = this.#chatter.get(templateOf(text));
    // A board in a boot loop has kept printing its banner.
    if (earlier === undefined || saysStart(text) || startsAgain(earlier, text)) return true;
    if (age > IN_FLIGHT_MS) this.#explainsText = false;
    return false;
  }
}

/** A counter or an uptime that has fallen to less than half. A reading rarely does that. */
function startsAgain(earlier: string, text: string): boolean {
  const [before, after] = [earlier, text].map((line) => Number(/\d+(?:\.\d+)?/.exec(line)?.[0]));
  return after < before / 2;
}
