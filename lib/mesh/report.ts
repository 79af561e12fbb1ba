import { type Trace, traceFlow } from "./chain.ts";
import type { Correlator, Sighting } from "./correlator.ts";
import { StatsByLink } from "./link_stats.ts";
import { nodeOfPort, portNodes, Roster } from "./roster.ts";
import type { Span, Spans } from "./spans.ts";
import type { MeshChain, MeshLink, MeshRoute, NodeId, TopologySnapshot } from "./snapshot.ts";

const RECENT_HOPS = 20;
const MAX_UNLINKED_NODES = 100;

export interface ReportOptions {
  /** How many of the newest chains to give. */
  chains: number;
  /** The ports whose logs count: from a port's id to the name to show. */
  names: Map<string, string>;
}

/** The ports alone, for a bench with no rules running. */
export function reportPorts(spans: Spans, { names }: ReportOptions): TopologySnapshot {
  return {
    nodes: portNodes(spans, names),
    links: [],
    routes: [],
    hops: [],
    chains: [],
    totals: countStatuses([]),
    forgotten: 0,
    rules: [],
  };
}

/** Derives all from the settled flows anew, because an id that came late can change any of it. */
export function reportMesh(
  correlator: Correlator,
  spans: Spans,
  now: number,
  options: ReportOptions,
): TopologySnapshot {
  const roster = new Roster(correlator, spans, options.names);
  const isShown = ({ span }: { span: Span }): boolean => options.names.has(span.port);
  const traces = correlator.table.flows
    .map((flow) => ({ ...flow, events: flow.events.filter(isShown) }))
    .filter(({ events }) => events.length > 0)
    .map((flow) => traceFlow(flow, correlator.profile, roster, now))
    .sort((one, other) => one.chain.time - other.chain.time);
  const habits = new Habits(traces);
  for (const trace of traces) if (isLost(trace, habits)) trace.chain.status = "lost";

  const all = traces.map(({ chain }) => chain);
  const chains = all.slice(Math.max(0, all.length - options.chains));
  const sightings = [...correlator.sightings.values()].filter(isShown);
  const links = countLinks(sightings, roster, traces, habits);
  const routes = countRoutes(traces, habits);
  const lastHopTime = ({ hops }: MeshChain): number => Math.max(0, ...hops.map(({ time }) => time));
  const hops = all.toSorted((one, other) => lastHopTime(one) - lastHopTime(other))
    .flatMap((chain) => chain.hops).slice(-RECENT_HOPS);
  const shown = new Set([
    ...[...links, ...routes, ...hops, ...chains.flatMap((chain) => chain.hops)]
      .flatMap(({ from, to }) => [from, to]),
    ...chains.flatMap(({ from, to }) => [from, ...to]),
    ...[...roster.nodes.keys()].slice(-MAX_UNLINKED_NODES),
  ]);
  return {
    nodes: [...roster.nodes.values()].filter(({ id, port }) => port !== undefined || shown.has(id)),
    links,
    routes,
    hops,
    chains,
    totals: countStatuses(traces),
    forgotten: correlator.table.forgotten,
    rules: correlator.ruleCounts(),
  };
}

/** Where the delivered messages of each sender and destination went. */
class Habits {
  readonly #byKind = new Map<string, { receivers: Set<NodeId>; hops: Map<NodeId, Set<NodeId>> }>();

  constructor(traces: Trace[]) {
    for (const trace of traces) {
      if (trace.chain.status !== "delivered") continue;
      const habit = this.#byKind.getOrInsertComputed(
        kindOf(trace),
        () => ({ receivers: new Set(), hops: new Map() }),
      );
      for (const node of trace.chain.to) habit.receivers.add(node);
      for (const { from, to } of trace.chain.hops) habit.hops.getOrInsert(from, new Set()).add(to);
    }
  }

  /** The destination or, where no line names one, those who got this sender's other messages. */
  receivers(trace: Trace): NodeId[] {
    if (trace.destination) return [trace.destination];
    return [...this.#byKind.get(kindOf(trace))?.receivers ?? []];
  }

  nextHops(trace: Trace, node: NodeId): NodeId[] {
    return [...this.#byKind.get(kindOf(trace))?.hops.get(node) ?? []];
  }
}

function kindOf({ chain, destination }: Trace): string {
  return `${chain.from}\n${chain.broadcast ? "*" : destination}`;
}

function isLost(trace: Trace, habits: Habits): boolean {
  const { chain, steps, destination, missed } = trace;
  if (chain.status !== "unconfirmed" || !steps.some(({ role }) => role === "tx")) return false;
  if (!destination && !chain.broadcast && steps.some(({ event }) => event.fields.to)) {
    return missed.length > 0 && chain.hops.every((hop) => hop.confirmed);
  }
  const expected = habits.receivers(trace);
  return expected.length > 0 && expected.every(trace.isSilent);
}

function countLinks(
  sightings: Sighting[],
  roster: Roster,
  traces: Trace[],
  habits: Habits,
): MeshLink[] {
  const links = new StatsByLink();
  for (const { span, from, to, stats } of sightings) {
    if (roster.isBroadcast(from) || roster.isBroadcast(to)) continue;
    const [sender, receiver] = [from, to].map((id) =>
      id ? roster.ofNeighbour(id, stats.lastTime) : nodeOfPort(span.port)
    );
    if (sender !== receiver) links.of(sender, receiver).merge(stats);
  }
  for (const trace of traces) {
    for (const hop of trace.chain.hops) {
      links.of(hop.from, hop.to).count(hop.confirmed ? "received" : "unknown", hop.time, hop);
    }
    for (const { from, to } of brokenLinks(trace, roster, habits)) {
      links.of(from, to).count("lost", trace.chain.time);
    }
  }
  return links.newest();
}

/** The next hop that a line names or, failing that, the only one that such messages have taken. */
function brokenLinks(trace: Trace, roster: Roster, habits: Habits): { from: NodeId; to: NodeId }[] {
  const { chain, steps, missed } = trace;
  const refused = steps.flatMap(({ node, role, event: { fields: { to }, time } }) =>
    role === "fail" && to && !roster.isBroadcast(to)
      ? [{ from: node, to: roster.ofNeighbour(to, time) }]
      : []
  );
  if (missed.length > 0) return missed;
  if (refused.length > 0 || (chain.status !== "lost" && chain.status !== "failed")) return refused;
  return [chain.from ?? [], chain.relays].flat().flatMap((from) => {
    const next = habits.nextHops(trace, from);
    const expected = chain.broadcast || next.length === 1 ? next : [];
    return expected.filter(trace.isSilent).map((to) => ({ from, to }));
  });
}

function countRoutes(traces: Trace[], habits: Habits): MeshRoute[] {
  const routes = new StatsByLink();
  for (const trace of traces) {
    const { from, to, status, broadcast, time } = trace.chain;
    if (!from) continue;
    for (const receiver of status === "delivered" ? to : []) {
      const arrival = trace.steps.find(({ node, role }) => node === receiver && role === "rx");
      routes.of(from, receiver).count("received", time, arrival?.event.fields);
    }
    const expected = status === "lost" || status === "failed" ? habits.receivers(trace) : [];
    if (!broadcast && expected.length > 1) continue;
    for (const receiver of expected) routes.of(from, receiver).count("lost", time);
  }
  return routes.newest()
    .map(({ from, to, received, lost, rssi }) => ({ from, to, delivered: received, lost, rssi }));
}

function countStatuses(traces: Trace[]): TopologySnapshot["totals"] {
  const totals = { delivered: 0, failed: 0, lost: 0, unconfirmed: 0, pending: 0 };
  for (const { chain } of traces) totals[chain.status]++;
  return totals;
}
