import type { LineBatch } from "../analysis/line.ts";
import { type Capture, type Fields, Values } from "./rules/fields.ts";
import { type Flow, FlowTable, type MeshEvent } from "./flow_table.ts";
import { LineReader, type Reading } from "./rules/line_reader.ts";
import { LinkStats } from "./link_stats.ts";
import type { Profile, Rule } from "./rules/profile.ts";
import { type Span, SPANS_PER_PORT } from "./spans.ts";
import type { RuleCount } from "./snapshot.ts";

const FOLLOW_MS = 250;
const MAX_IDS_PER_PORT = 16;
const MAX_WAITING_PER_PORT = 64;
const MAX_JOINABLE_PER_PORT = 64;
const MAX_SIGHTINGS = 1000;
const MAX_NAMES = 1000;

/** A match on its way into a flow. */
interface Draft extends Capture {
  text: string;
  event: MeshEvent;
  placed: boolean;
}

/** A port's word that an id is its own, with the line that said so. */
export interface Claim {
  span: Span;
  id: string;
  batch: LineBatch;
}

/** Evidence of a neighbour that belongs to no message. An absent end is the port itself. */
export interface Sighting {
  span: Span;
  from?: string;
  to?: string;
  stats: LinkStats;
}

interface PortState {
  claims: Map<string, Claim>;
  ownId?: string;
  following?: Draft;
  /** Matches whose key may only lack the port's own id. */
  waiting: Draft[];
  joinable: Map<string, Flow>;
}

/** Turns the lines of all ports into flows, ids and sightings, in tables of bounded size. */
export class Correlator {
  readonly profile: Profile;
  readonly table: FlowTable;
  readonly sightings = new Map<string, Sighting>();
  /** What other boards call an id. */
  readonly names = new Map<string, string>();
  /** Events that show radio traffic. An id alone does not: any Wi-Fi log prints one. */
  readonly traffic = { events: 0, lastTime: -Infinity };
  readonly #reader: LineReader;
  readonly #ports = new Map<Span, PortState>();
  readonly #counts = new Map<Rule, RuleCount>();
  readonly #joins: string[][];

  /** A `trusted` profile's regexes run without a time limit. */
  constructor(profile: Profile, { trusted = false }: { trusted?: boolean } = {}) {
    this.profile = profile;
    this.table = new FlowTable(profile);
    this.#reader = new LineReader(profile, trusted);
    this.#joins = profile.rules.map((rule) => rule.join).filter((names) => names.length > 0);
    for (const rule of profile.rules) {
      const { line, emit, match } = rule;
      this.#counts.set(rule, { line, emit, pattern: match.source, matches: 0, keyless: 0 });
    }
  }

  /** Throws `SlowRuleError`. */
  feed(span: Span, batch: LineBatch): void {
    if (batch.marker) return;
    const port = this.#ports.get(span) ?? this.#open(span);
    this.#expire(port, batch.time);
    for (const reading of this.#reader.read(batch, port.following?.event.rule)) {
      if (reading.rule) this.#begin(port, reading, reading.rule, span, batch.time);
      else if (port.following) this.#extend(port, port.following, reading);
    }
  }

  /** Whether the port's next lines matter even if no rule matches them. */
  isFollowing(span: Span): boolean {
    return this.#ports.get(span)?.following !== undefined;
  }

  /** Stops waiting for lines that should have followed by `now`. */
  settle(now: number): void {
    for (const port of this.#ports.values()) this.#expire(port, now);
  }

  claims(): Claim[] {
    return [...this.#ports.values()].flatMap((port) => [...port.claims.values()]);
  }

  ruleCounts(): RuleCount[] {
    return [...this.#counts.values()].map((count) => ({ ...count }));
  }

  #open(span: Span): PortState {
    const earlier = [...this.#ports.keys()].filter(({ port }) => port === span.port);
    if (earlier.length >= SPANS_PER_PORT) this.#ports.delete(earlier[0]);
    return this.#ports.getOrInsert(span, {
      claims: new Map(),
      waiting: [],
      joinable: new Map(),
    });
  }

  #begin(port: PortState, reading: Reading, rule: Rule, span: Span, time: number): void {
    this.#endFollowing(port);
    this.#counts.get(rule)!.matches++;
    const { number: line, text, groups, json } = reading;
    const event = { rule, span, line, time, fields: {} };
    const draft = { text, groups, json, event, placed: false };
    if (rule.follow.length === 0) return this.#finish(port, draft);
    port.following = draft;
    this.#apply(port, draft, false);
  }

  #extend(port: PortState, draft: Draft, { groups }: Reading): void {
    for (const [name, value] of groups) if (!draft.groups.has(name)) draft.groups.set(name, value);
    this.#apply(port, draft, false);
  }

  #expire(port: PortState, now: number): void {
    if (port.following && now - port.following.event.time > FOLLOW_MS) this.#endFollowing(port);
  }

  #endFollowing(port: PortState): void {
    const draft = port.following;
    port.following = undefined;
    if (draft && !draft.placed) this.#finish(port, draft);
  }

  #finish(port: PortState, draft: Draft): void {
    this.#apply(port, draft, true);
    const { rule, fields } = draft.event;
    if (draft.placed || rule.emit === "node") return;
    if (rule.emit !== "link") this.#counts.get(rule)!.keyless++;
    const isReception = rule.emit === "rx" || rule.emit === "heard";
    if (rule.emit === "link") this.#sight(draft.event, fields.from ?? fields.src, fields.to);
    else if (isReception && fields.from) this.#sight(draft.event, fields.from, undefined);
    else if (!port.ownId && port.waiting.push(draft) > MAX_WAITING_PER_PORT) port.waiting.shift();
  }

  /** Brings the tables up to date with all that the draft holds so far. */
  #apply(port: PortState, draft: Draft, isFinal: boolean): void {
    const { event } = draft;
    const { rule } = event;
    const values = new Values(this.profile, rule, draft, port.ownId);
    event.fields = values.fields((work) => this.#reader.splitGuarded(rule, work));
    const mayPlace = !draft.placed && rule.emit !== "node" && rule.emit !== "link" &&
      (isFinal || !rule.waitsForFollow || isComplete(rule.keys[0], values));
    const flow = mayPlace ? this.#place(port, event, values) : undefined;
    if (flow) draft.placed = true;

    const self = values.text("self");
    this.#learnName(event.fields, rule.emit === "node" ? self : undefined);
    if (self && self !== port.ownId && !this.#isForwarding(event, flow, self)) {
      this.#claim(port, self, draft);
    }
  }

  /** A packet that a port sends on after receiving it carries the id of another. */
  #isForwarding({ rule, span }: MeshEvent, flow: Flow | undefined, id: string): boolean {
    const first = flow?.events.find((event) => event.span === span);
    if (rule.emit !== "tx" || !first || first.rule.emit === "tx") return false;
    return this.profile.txAfterRxIsRelay ||
      this.claims().some((claim) => claim.id === id && claim.span.until === Infinity);
  }

  #place(port: PortState, event: MeshEvent, values: Values): Flow | undefined {
    const key = values.key();
    const flow = key === undefined ? this.#join(port, event, values) : this.table.add(key, event);
    if (!flow) return undefined;
    this.#countTraffic(event);
    for (const names of this.#joins) {
      const signature = values.signature(names);
      if (signature) remember(port.joinable, signature, flow, MAX_JOINABLE_PER_PORT);
    }
    return flow;
  }

  #join(port: PortState, event: MeshEvent, values: Values): Flow | undefined {
    const flow = port.joinable.get(values.signature(event.rule.join) ?? "");
    if (!flow || !this.table.isOpen(flow, event.time)) return undefined;
    this.table.append(flow, event);
    return flow;
  }

  #claim(port: PortState, id: string, { text, event }: Draft): void {
    const { span, line, time } = event;
    const batch = { first: line, count: 1, time, text: `${text}\n`, marker: false };
    remember(port.claims, id, port.claims.get(id) ?? { span, id, batch }, MAX_IDS_PER_PORT);
    port.ownId = id;
    for (const draft of port.waiting.splice(0)) {
      this.#apply(port, draft, true);
      if (draft.placed) this.#counts.get(draft.event.rule)!.keyless--;
    }
  }

  #learnName({ name, src, from, dst }: Fields, self: string | undefined): void {
    const id = self ?? src ?? from ?? dst;
    if (name && id) remember(this.names, id, name, MAX_NAMES);
  }

  #sight(event: MeshEvent, from: string | undefined, to: string | undefined): void {
    if (!from && !to) return;
    const { span, time, fields } = event;
    const key = `${span.serial}\n${from ?? ""}\n${to ?? ""}`;
    const sighting = this.sightings.get(key) ?? { span, from, to, stats: new LinkStats() };
    remember(this.sightings, key, sighting, MAX_SIGHTINGS).stats.count("received", time, fields);
    this.#countTraffic(event);
  }

  #countTraffic({ time }: MeshEvent): void {
    this.traffic.events++;
    this.traffic.lastTime = Math.max(this.traffic.lastTime, time);
  }
}

function isComplete(template: Rule["keys"][number] | undefined, values: Values): boolean {
  return template?.every((source) => values.of(source) !== undefined) ?? false;
}

/** Sets an entry as the newest, and drops the oldest past `limit`. */
function remember<Key, Value>(map: Map<Key, Value>, key: Key, value: Value, limit: number): Value {
  map.delete(key);
  map.set(key, value);
  if (map.size > limit) map.delete(map.keys().next().value!);
  return value;
}
