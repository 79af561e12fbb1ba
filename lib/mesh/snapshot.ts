/** What is known of the mesh at one moment. Plain JSON: `get_topology` and the viewer show it. */
export interface TopologySnapshot {
  /** The rules in use. Absent while nothing was detected, or when topology is off. */
  profile?: { name: string; origin: "detected" | "built-in" | "file" };
  /** Why the rules are not running as set: a mistake in the file, or that they are off. */
  problem?: string;
  /** The roster: every port, then the nodes that only other boards' logs name. */
  nodes: MeshNode[];
  /** Radio links, each in one direction. Only those that a line names. */
  links: MeshLink[];
  /** Messages from end to end, whatever lay between. */
  routes: MeshRoute[];
  /** The last 20 hops, oldest first, and those of one chain in the order of its path. */
  hops: MeshHop[];
  /** The newest chains, oldest first. */
  chains: MeshChain[];
  /** Counts over every chain in memory, which is also what links and routes cover. */
  totals: Record<ChainStatus, number>;
  /** How many older chains have left memory. */
  forgotten: number;
  rules: RuleCount[];
}

/** The `id` of an entry of `nodes`. Every reference in a snapshot has its entry. */
export type NodeId = string;

export interface MeshNode {
  id: NodeId;
  /** The port's name. Without a port, this is device text: a learned name or an address. */
  label: string;
  /** The id of its port, if it is on the bench. */
  port?: string;
  capturing: boolean;
  /** Its ids on the radio. Device text. */
  addresses: string[];
  /** What other boards call it. Device text. */
  name?: string;
}

/** Signal strength in dBm. */
export interface Signal {
  last: number;
  mean: number;
  min: number;
  max: number;
}

export interface MeshLink {
  from: NodeId;
  to: NodeId;
  /** Packets that are known to have crossed it, and packets that are known not to have. */
  received: number;
  lost: number;
  rssi?: Signal;
  /** The latest signal-to-noise ratio, in dB. */
  snr?: number;
  lastTime: number;
}

export interface MeshRoute {
  from: NodeId;
  to: NodeId;
  delivered: number;
  /** Chains that are `lost` or `failed`. */
  lost: number;
  /** At the receiver, from whichever node transmitted last. */
  rssi?: Signal;
}

/** A place in a log. */
export interface LineReference {
  /** The port's id. */
  port: string;
  line: number;
  time: number;
}

export interface MeshHop extends LineReference {
  from: NodeId;
  to: NodeId;
  rssi?: number;
  snr?: number;
  /** False when only the sender's line names it, so that it may not have arrived. */
  confirmed: boolean;
}

export type ChainStatus = "delivered" | "failed" | "lost" | "unconfirmed" | "pending";

export interface Evidence extends LineReference {
  role: "tx" | "relay" | "rx" | "heard" | "fail";
  /** The line shows a reception, and the rules conclude that it was forwarded. */
  inferred: boolean;
}

/** One message, followed across ports. */
export interface MeshChain {
  /** Stays the same from one snapshot to the next, until the rules change. */
  id: number;
  /** Device text. */
  key: string;
  time: number;
  status: ChainStatus;
  from?: NodeId;
  /** No line shows `from` sending it. */
  senderInferred: boolean;
  /** Who received it or else whom it was for. Empty when no line says. */
  to: NodeId[];
  broadcast: boolean;
  hops: MeshHop[];
  relays: NodeId[];
  /** Nodes that overheard it and did nothing more. */
  heard: NodeId[];
  rtt?: number;
  /** A signal strength that the sender reports of itself, which belongs to no link. */
  nodeRssi?: number;
  /** Device text. */
  error?: string;
  evidence: Evidence[];
}

export interface RuleCount {
  /** Where the rule stands in its file. */
  line: number;
  emit: string;
  pattern: string;
  matches: number;
  /** Matches that joined no chain, because a value of the key was missing. */
  keyless: number;
}
