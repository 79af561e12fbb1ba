import type { LineBatch } from "../analysis/line.ts";
import type { SpanBatch } from "./backlog.ts";
import { BUILT_IN_PROFILES, type BuiltInProfile } from "./rules/built_in.ts";
import { Correlator } from "./correlator.ts";
import type { parseRules } from "./rules/rules_file.ts";
import type { Span } from "./spans.ts";
import { type LiteralFinder, literalFinder } from "../common/literal_finder.ts";

/** A profile whose traffic ended this long before another's has been replaced on the bench. */
const STALE_MS = 60_000;
const MAX_HELD_CHARACTERS = 32 * 1024 * 1024;

interface Candidate {
  builtIn: BuiltInProfile;
  findSign: LiteralFinder;
  correlator?: Correlator;
}

/**
 * Runs each built-in profile from the first line that could be its own. Nothing is locked in: the
 * one with the most traffic is reported, so a stray line cannot shut out the real mesh.
 */
export class Detector {
  readonly origin = "detected";
  readonly #findSign = literalFinder(BUILT_IN_PROFILES.flatMap(({ signs }) => signs));
  readonly #candidates: Candidate[] = BUILT_IN_PROFILES.map((builtIn) => ({
    builtIn,
    findSign: literalFinder(builtIn.signs),
  }));
  #parse: typeof parseRules | undefined;
  #loading: Promise<void> | undefined;
  /** What came while the YAML parser was loading. */
  readonly #held: SpanBatch[] = [];
  #heldCharacters = 0;
  /** When a batch was last dropped for want of room among those. */
  #droppedTime = -Infinity;

  feed(span: Span, batch: LineBatch): void {
    const hasSign = this.#findSign(batch.text, 0) >= 0;
    if (!this.#parse) return this.#hold(span, batch, hasSign);
    for (const candidate of this.#candidates) {
      const isFollowing = candidate.correlator?.isFollowing(span);
      if (!isFollowing && !(hasSign && candidate.findSign(batch.text, 0) >= 0)) continue;
      candidate.correlator ??= this.#start(candidate.builtIn, this.#parse);
      candidate.correlator.feed(span, batch);
    }
  }

  /** The profile that fits the bench, once any has seen traffic. */
  async best(now: number): Promise<Correlator | undefined> {
    await this.#loading;
    const started = this.#candidates.flatMap(({ correlator }) => correlator ?? []);
    for (const correlator of started) correlator.settle(now);
    const latest = Math.max(...started.map(({ traffic }) => traffic.lastTime));
    return started
      .filter(({ traffic }) => traffic.events > 0 && traffic.lastTime >= latest - STALE_MS)
      .sort((one, other) => other.traffic.events - one.traffic.events)[0];
  }

  #hold(span: Span, batch: LineBatch, hasSign: boolean): void {
    if (!hasSign && !this.#loading) return;
    this.#loading ??= this.#load();
    this.#heldCharacters += batch.text.length;
    if (this.#heldCharacters <= MAX_HELD_CHARACTERS) this.#held.push({ span, batch });
    else this.#droppedTime = batch.time;
  }

  #start({ yaml, name }: BuiltInProfile, parse: typeof parseRules): Correlator {
    const correlator = new Correlator(parse(yaml, name), { trusted: true });
    correlator.table.doubtUntil(this.#droppedTime);
    return correlator;
  }

  async #load(): Promise<void> {
    this.#parse = (await import("./rules/rules_file.ts")).parseRules;
    for (const { span, batch } of this.#held.splice(0)) this.feed(span, batch);
  }
}
