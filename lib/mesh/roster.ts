import type { Claim, Correlator } from "./correlator.ts";
import { comparableId, type Profile, SKEW_MS } from "./rules/profile.ts";
import type { Span, Spans } from "./spans.ts";
import type { MeshNode, NodeId } from "./snapshot.ts";

/** An id of at most this many characters can be the end of a longer one. */
const SHORT_ID_LENGTH = 2;

/** The ports alone. `names` maps a port's id to the name to show. */
export function portNodes(spans: Spans, names: Map<string, string>): MeshNode[] {
  return [...names].map(([port, label]) => (
    { id: nodeOfPort(port), label, port, capturing: spans.isCapturing(port), addresses: [] }
  ));
}

export function nodeOfPort(port: string): NodeId {
  return `port:${port}`;
}

/** Says which node an id meant at some time, by all that is known when a report is made. */
export class Roster {
  readonly nodes = new Map<NodeId, MeshNode>();
  readonly #profile: Profile;
  readonly #spans: Spans;
  readonly #portNames: Map<string, string>;
  readonly #claims: Map<string, Claim[]>;
  readonly #identified: Set<Span>;
  readonly #names: Map<string, string>;
  readonly #idsByName: Map<string, string>;
  readonly #idsBySuffix: Map<string, string[]>;

  constructor(correlator: Correlator, spans: Spans, portNames: Map<string, string>) {
    this.#profile = correlator.profile;
    this.#spans = spans;
    this.#portNames = portNames;
    const claims = correlator.claims().filter(({ span }) => portNames.has(span.port))
      .sort((one, other) => one.batch.time - other.batch.time);
    this.#claims = Map.groupBy(claims, ({ id }) => this.#comparable(id));
    this.#identified = new Set(claims.map(({ span }) => span));
    const names = [...correlator.names];
    this.#names = new Map(names.map(([id, name]) => [this.#comparable(id), name]));
    this.#idsByName = new Map(names.map(([id, name]) => [name, id]));
    const fullIds = this.#profile.shortIds ? knownIds(correlator) : [];
    this.#idsBySuffix = Map.groupBy(fullIds, (id) => id.slice(-SHORT_ID_LENGTH));

    for (const node of portNodes(spans, portNames)) this.nodes.set(node.id, node);
    for (const { span, id } of claims) {
      if (spans.at(span.port, Infinity) !== span) continue;
      const node = this.nodes.get(nodeOfPort(span.port))!;
      if (node.addresses.some((known) => this.#comparable(known) === this.#comparable(id))) {
        continue;
      }
      node.addresses.push(id);
      node.name ??= this.#names.get(this.#comparable(id));
    }
  }

  ofId(id: string, time: number): NodeId {
    const claims = this.#claims.get(this.#comparable(id))
      ?.filter(({ span }) => this.#spans.at(span.port, time) === span);
    const claim = claims?.findLast(({ batch }) => batch.time <= time + SKEW_MS) ?? claims?.[0];
    if (claim) return nodeOfPort(claim.span.port);
    for (const [port, name] of this.#portNames) {
      const span = name === id && this.#spans.at(port, time);
      if (span && !this.#identified.has(span)) return nodeOfPort(port);
    }
    return this.#offBench(id);
  }

  /** A step of a path: an id, the name of a port, or a name that a log gave. */
  ofStep(step: string, time: number): NodeId {
    if (!this.#claims.has(this.#comparable(step))) {
      for (const [port, name] of this.#portNames) {
        if (name.toLowerCase() === step.toLowerCase()) return nodeOfPort(port);
      }
    }
    return this.ofId(this.#idsByName.get(step) ?? step, time);
  }

  /**
   * The other end of a hop, which may be given by the end of its id. That names a node only if
   * `choose` is left with exactly one of those that fit.
   */
  ofNeighbour(id: string, time: number, choose = (fitting: NodeId[]): NodeId[] => fitting): NodeId {
    if (!this.#profile.shortIds || id.length > SHORT_ID_LENGTH) return this.ofId(id, time);
    const suffix = id.padStart(SHORT_ID_LENGTH, "0");
    const fitting = (this.#idsBySuffix.get(suffix) ?? []).map((full) => this.ofId(full, time));
    const chosen = choose([...new Set(fitting)]);
    return chosen.length === 1 ? chosen[0] : this.#offBench(`*${suffix}`);
  }

  isBroadcast(id: string | undefined): boolean {
    return id !== undefined &&
      this.#profile.broadcast.some((other) => this.#comparable(other) === this.#comparable(id));
  }

  hasId(span: Span, id: string): boolean {
    return this.#claims.get(this.#comparable(id))?.some((it) => it.span === span) ?? false;
  }

  isIdentified(span: Span): boolean {
    return this.#identified.has(span);
  }

  /** Whether a node's log was captured without a break from `from` to `until`. */
  wasCaptured(node: NodeId, from: number, until: number): boolean {
    const port = this.nodes.get(node)?.port;
    const span = port === undefined ? undefined : this.#spans.at(port, from);
    return span !== undefined && span.from <= from && span.until >= until;
  }

  #offBench(address: string): NodeId {
    const id = `id:${this.#comparable(address)}`;
    if (!this.nodes.has(id)) {
      const name = this.#names.get(this.#comparable(address));
      const wanted = name ?? address;
      // A device must not be able to pose as one of the ports.
      const isTaken = [...this.#portNames.values()].includes(wanted);
      const label = isTaken ? `${wanted}#${address}` : wanted;
      this.nodes.set(id, { id, label, capturing: false, addresses: [address], name });
    }
    return id;
  }

  #comparable(id: string): string {
    return comparableId(id, this.#profile.ids);
  }
}

function knownIds(correlator: Correlator): string[] {
  const ids = new Set(correlator.claims().map(({ id }) => id));
  for (const { events } of correlator.table.flows) {
    for (const { fields: { src, dst } } of events) {
      for (const id of [src, dst]) if (id) ids.add(id);
    }
  }
  return [...ids].filter((id) => !correlator.profile.broadcast.includes(id));
}
