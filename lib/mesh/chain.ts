import type { Fields } from "./rules/fields.ts";
import type { Flow, MeshEvent } from "./flow_table.ts";
import { type Profile, SKEW_MS } from "./rules/profile.ts";
import { nodeOfPort, type Roster } from "./roster.ts";
import type { Evidence, LineReference, MeshChain, MeshHop, NodeId } from "./snapshot.ts";

/** In the order of a message's life, which is not the order in which ports report. */
const ROLES: Evidence["role"][] = ["tx", "heard", "relay", "rx", "fail"];

/** An event, and what it meant for its message. */
export interface Step {
  event: MeshEvent;
  node: NodeId;
  role: Evidence["role"];
}

/** A flow with its ids resolved. Whether it was lost also depends on the other flows. */
export interface Trace {
  chain: MeshChain;
  steps: Step[];
  destination?: NodeId;
  /** Hops that a sender's line names, and that the receiver's log does not show. */
  missed: MeshHop[];
  /** Whether this node's log would show the message, had it come, and does not. */
  isSilent(node: NodeId): boolean;
}

export function traceFlow(flow: Flow, profile: Profile, roster: Roster, now: number): Trace {
  const field = <Name extends keyof Fields>(name: Name): Fields[Name] =>
    flow.events.find(({ fields }) => fields[name] !== undefined)?.fields[name];
  const [src, dst] = [field("src"), field("dst")];
  const broadcast = roster.isBroadcast(dst ?? field("to"));
  const named = src ? roster.ofId(src, flow.first) : undefined;
  const destination = dst && !broadcast ? roster.ofId(dst, flow.first) : undefined;

  const all = flow.events.map((event) => ({
    event,
    node: nodeOfPort(event.span.port),
    role: event.rule.emit as Step["role"],
  }));
  markForwarding(all, profile, roster, src, named);
  const send = all.find((step) => step.role === "tx");
  const failure = all.find((step) => step.role === "fail");
  const gaveUpFirst = failure && !all.some((it) => it.node === failure.node && isReception(it));
  const from = send?.node ?? named ?? (gaveUpFirst ? failure.node : undefined);
  const steps = all
    .filter((step) => step.node !== from || !isReception(step))
    .flatMap((step): Step[] => {
      if (step.role !== "rx" || broadcast) return [step];
      const role = roleOfReception(step, all, profile, roster, dst, destination);
      return role === "ignore" ? [] : [{ ...step, role }];
    });

  // The receiver may have logged it first, unless both ports opened together just before.
  const opened = (send?.event.span.from ?? -Infinity) + SKEW_MS;
  const since = Math.max(flow.first - SKEW_MS, Math.min(flow.first, opened));
  const closes = flow.last + profile.windowMs;
  const isWatched = (node: NodeId): boolean =>
    !flow.incomplete && roster.wasCaptured(node, since, Math.min(now, closes));
  const isSilent = (node: NodeId): boolean =>
    isWatched(node) && !all.some((step) => step.node === node);

  const nodesThat = (role: Step["role"]): NodeId[] =>
    [...new Set(steps.filter((step) => step.role === role).map((step) => step.node))]
      .filter((node) => node !== from);
  const [receivers, relays] = [nodesThat("rx"), nodesThat("relay")];
  const hops = findHops(steps, roster, from, isWatched);
  const isOpen = now <= closes;
  const missed = hops.filter((hop) => !hop.confirmed && !isOpen && isSilent(hop.to));
  const undelivered = failure ? "failed" : isOpen ? "pending" : "unconfirmed";
  const chain: MeshChain = {
    id: flow.id,
    key: flow.key,
    time: flow.first,
    status: receivers.length > 0 ? "delivered" : undelivered,
    from,
    senderInferred: from !== undefined && !send && failure?.node !== from,
    to: receivers.length === 0 && destination ? [destination] : receivers,
    broadcast,
    hops: inPathOrder(hops.filter((hop) => !missed.includes(hop)), from),
    relays,
    heard: nodesThat("heard").filter((node) => !relays.includes(node) && !receivers.includes(node)),
    rtt: field("rtt"),
    nodeRssi: field("nodeRssi"),
    error: field("error"),
    evidence: steps.toSorted((one, other) => ROLES.indexOf(one.role) - ROLES.indexOf(other.role))
      .map(({ event, role }) => ({
        ...referenceTo(event),
        role,
        inferred: role === "relay" && event.rule.emit === "rx",
      })),
  };
  return { chain, steps, destination, missed, isSilent };
}

function isReception({ event }: Step): boolean {
  return event.rule.emit === "rx" || event.rule.emit === "heard";
}

function isTransmission({ role }: Step): boolean {
  return role === "tx" || role === "relay";
}

function referenceTo({ span, line, time }: MeshEvent): LineReference {
  return { port: span.port, line, time };
}

/** Some firmware prints the same line whether it sends its own packet or another's. */
function markForwarding(
  steps: Step[],
  profile: Profile,
  roster: Roster,
  src: string | undefined,
  named: NodeId | undefined,
): void {
  for (const step of steps) {
    const { span, line } = step.event;
    if (step.role !== "tx" || (src && roster.hasId(span, src))) continue;
    const first = steps.find((other) => other.node === step.node)!;
    const receivedFirst = isReception(first) && first.event.line < line;
    const isForeign = named !== undefined && named !== step.node;
    const isAnotherPort = isForeign && roster.nodes.get(named)?.port !== undefined;
    if (isAnotherPort || (receivedFirst && (isForeign || profile.txAfterRxIsRelay))) {
      step.role = "relay";
    }
  }
}

/** Whether an `rx` of a message that is no broadcast is its delivery. */
function roleOfReception(
  { event, node }: Step,
  steps: Step[],
  profile: Profile,
  roster: Roster,
  dst: string | undefined,
  destination: NodeId | undefined,
): Step["role"] | "ignore" {
  if (node === destination || (dst && roster.hasId(event.span, dst))) return "rx";
  const isAnotherPort = destination && roster.nodes.get(destination)?.port !== undefined;
  if (isAnotherPort || (dst && roster.isIdentified(event.span))) return event.rule.notForMe;
  if (steps.some((other) => other.node === node && other.role === "relay")) return "heard";
  // The line says whom the packet is for, and this port has not yet said who it is.
  return event.fields.dst && profile.learnsSelf ? "heard" : "rx";
}

/** Only the hops that a line names: by the previous hop, by the next hop, or in a path. */
function findHops(
  steps: Step[],
  roster: Roster,
  source: NodeId | undefined,
  isWatched: (node: NodeId) => boolean,
): MeshHop[] {
  const hops = new Map<string, MeshHop>();
  const add = (from: NodeId, to: NodeId, event: MeshEvent, facts: Partial<MeshHop>): void => {
    const key = `${from}\n${to}`;
    if (from === to || hops.has(key)) return;
    hops.set(key, { from, to, ...referenceTo(event), confirmed: true, ...facts });
  };
  const signalOf = ({ fields: { rssi, snr } }: MeshEvent): Partial<MeshHop> => ({ rssi, snr });
  const senders = new Set([source, ...steps.filter(isTransmission).map(({ node }) => node)]);
  const likelySenders = (fitting: NodeId[]): NodeId[] => {
    const known = fitting.filter((node) => senders.has(node));
    return known.length > 0 ? known : fitting.filter((node) => !isWatched(node));
  };

  for (const { event, node, role } of steps) {
    if (role === "tx" || role === "fail" || node === source) continue;
    const { from, path } = event.fields;
    const others = (fitting: NodeId[]): NodeId[] => fitting.filter((other) => other !== node);
    const way = (path ?? []).map((step) => roster.ofStep(step, event.time));
    // A path that goes on past this port is a plan from here on.
    if (way.includes(node)) way.length = way.indexOf(node);
    if (way.length === 0 && from) {
      way.push(roster.ofNeighbour(from, event.time, (fitting) => likelySenders(others(fitting))));
    }
    way.forEach((previous, index) =>
      add(previous, way[index + 1] ?? node, event, way[index + 1] ? {} : signalOf(event))
    );
  }

  const attempts = steps.flatMap((step) => {
    const { fields: { to }, time } = step.event;
    if (!to || !isTransmission(step) || roster.isBroadcast(to)) return [];
    return [{ ...step, next: roster.ofNeighbour(to, time) }];
  });
  for (const { event, node, next } of attempts) {
    const hasRival = attempts.some((other) => other.next === next && other.node !== node);
    const arrival = steps.find((step) =>
      step.node === next && step.role !== "tx" && !step.event.fields.from && !step.event.fields.path
    );
    const cameOtherwise = [...hops.values()].some((hop) => hop.to === next && hop.confirmed);
    if (!arrival || hasRival || (cameOtherwise && !isReception(arrival))) {
      add(node, next, event, { confirmed: false });
    } else add(node, next, arrival.event, signalOf(arrival.event));
  }
  return [...hops.values()];
}

/** From the source outwards, because the order in which ports report means nothing. */
function inPathOrder(hops: MeshHop[], source: NodeId | undefined): MeshHop[] {
  const ordered = new Set<MeshHop>();
  const starts = hops.filter((hop) => !hops.some((other) => other.to === hop.from));
  for (const start of [...hops.filter((hop) => hop.from === source), ...starts, ...hops]) {
    ordered.add(start);
    // A set's iterator also visits what is added on the way.
    for (const hop of ordered) for (const next of hops) if (next.from === hop.to) ordered.add(next);
    if (ordered.size === hops.length) break;
  }
  return [...ordered];
}
