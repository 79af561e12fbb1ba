import type { Fields } from "./rules/fields.ts";
import { type Profile, type Rule, SKEW_MS } from "./rules/profile.ts";
import type { Span } from "./spans.ts";

const MAX_FLOWS = 2000;
const MAX_EVENTS = 64;
/** Past this many events, a flow takes only those that say something new. */
const MAX_EVENTS_WITH_REPEATS = 24;
/** The skew between ports, and as much again for the way through the mesh. */
const TRANSIT_MS = 2 * SKEW_MS;

export interface MeshEvent {
  rule: Rule;
  span: Span;
  line: number;
  time: number;
  fields: Fields;
}

/** The events that share a key within the window, in the order of each port's log. */
export interface Flow {
  readonly id: number;
  readonly key: string;
  events: MeshEvent[];
  first: number;
  last: number;
  /** Some of its events may have been dropped, so the lack of one proves nothing. */
  incomplete: boolean;
}

/** The newest flows. */
export class FlowTable {
  readonly #profile: Profile;
  readonly #byKey = new Map<string, Flow[]>();
  readonly #flows: Flow[] = [];
  #created = 0;
  #doubtfulUntil = -Infinity;

  constructor(profile: Profile) {
    this.#profile = profile;
  }

  get flows(): readonly Flow[] {
    return this.#flows;
  }

  get forgotten(): number {
    return this.#created - this.#flows.length;
  }

  /** Says that lines up to `time` were not all fed. */
  doubtUntil(time: number): void {
    this.#doubtfulUntil = Math.max(this.#doubtfulUntil, time);
  }

  add(key: string, event: MeshEvent): Flow {
    const open = (this.#byKey.get(key) ?? []).filter((flow) => this.isOpen(flow, event.time));
    const flow = this.#profile.repeatTxIsNewFlow
      ? this.#chooseAmongRepeats(key, open, event)
      : open.at(-1) ?? this.#create(key, event.time);
    this.append(flow, event);
    return flow;
  }

  isOpen(flow: Flow, time: number): boolean {
    const { windowMs } = this.#profile;
    return time >= flow.first - windowMs && time <= flow.last + windowMs;
  }

  append(flow: Flow, event: MeshEvent): void {
    flow.first = Math.min(flow.first, event.time);
    flow.last = Math.max(flow.last, event.time);
    const { length } = flow.events;
    const { from, to } = event.fields;
    const repeats = (other: MeshEvent): boolean =>
      isSameStep(other, event) && other.fields.from === from && other.fields.to === to;
    if (length >= MAX_EVENTS_WITH_REPEATS && flow.events.some(repeats)) return;
    if (length < MAX_EVENTS) flow.events.push(event);
    else flow.incomplete = true;
  }

  /** Equal messages differ only in time, and a port may report before or after the sender. */
  #chooseAmongRepeats(key: string, open: Flow[], event: MeshEvent): Flow {
    const waiting = open.find((flow) =>
      Math.abs(event.time - flow.first) <= TRANSIT_MS &&
      !flow.events.some((other) => isSameStep(other, event))
    );
    if (waiting) return waiting;
    const newest = open.findLast((flow) => flow.first <= event.time + SKEW_MS);
    if (!newest) return this.#create(key, event.time);
    if (event.rule.emit !== "tx") {
      const isNext = !newest.events.some(isSend) && event.time - newest.first > TRANSIT_MS &&
        newest.events.some((other) => isSameStep(other, event));
      return isNext ? this.#create(key, event.time) : newest;
    }
    const flow = this.#create(key, event.time);
    const isEarly = (other: MeshEvent, index: number): boolean =>
      other.span !== event.span && Math.abs(event.time - other.time) <= SKEW_MS &&
      (other.time - newest.first > TRANSIT_MS ||
        newest.events.findIndex((first) => isSameStep(first, other)) < index);
    const early = newest.events.filter(isEarly);
    newest.events = newest.events.filter((other) => !early.includes(other));
    newest.last = Math.max(newest.first, ...newest.events.map(({ time }) => time));
    for (const other of early) this.append(flow, other);
    return flow;
  }

  #create(key: string, time: number): Flow {
    if (this.#flows.length === MAX_FLOWS) this.#forgetOldest();
    const incomplete = time <= this.#doubtfulUntil + TRANSIT_MS;
    const flow = { id: ++this.#created, key, events: [], first: time, last: time, incomplete };
    this.#flows.push(flow);
    this.#byKey.getOrInsert(key, []).push(flow);
    return flow;
  }

  #forgetOldest(): void {
    const { key, last } = this.#flows.shift()!;
    const siblings = this.#byKey.get(key)!;
    siblings.shift();
    if (siblings.length === 0) this.#byKey.delete(key);
    this.doubtUntil(last);
  }
}

function isSameStep(one: MeshEvent, other: MeshEvent): boolean {
  return one.span === other.span && one.rule.emit === other.rule.emit;
}

function isSend(event: MeshEvent): boolean {
  return event.rule.emit === "tx";
}
