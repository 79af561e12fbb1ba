export const EVENT_KINDS = ["node", "tx", "relay", "rx", "heard", "fail", "link"] as const;
export type EventKind = typeof EVENT_KINDS[number];

/** A value as a rule names it. */
export type Source =
  | { literal: string }
  /** A named group or a field. `self` falls back on the port's own id. */
  | { name: string }
  | { jsonPath: string[] }
  | { body: true };

export interface Condition {
  source: Source;
  values: string[];
}

export interface Rule {
  /** Where it stands in its file. */
  line: number;
  emit: EventKind;
  match: RegExp;
  json: boolean;
  also: RegExp[];
  follow: RegExp[];
  when: Condition[];
  unless: Condition[];
  /** For each field, its sources: the first one that is present wins. */
  set: [field: string, sources: Source[]][];
  /** Templates: the first one whose values are all present wins. */
  keys: Source[][];
  /** Later lines can change where the event belongs, so it waits for them. */
  waitsForFollow: boolean;
  splitPath?: RegExp;
  join: string[];
  notForMe: "heard" | "relay" | "rx" | "ignore";
}

/** A rules file, checked and compiled. */
export interface Profile {
  name: string;
  windowMs: number;
  ids: "text" | "hex" | "mac";
  broadcast: string[];
  shortIds: boolean;
  bodyDrop: string[];
  repeatTxIsNewFlow: boolean;
  txAfterRxIsRelay: boolean;
  /** Whether any rule tells a port's own id. */
  learnsSelf: boolean;
  rules: Rule[];
}

/** How far apart two ports may report one moment. */
export const SKEW_MS = 250;

const LINK_LOCAL = /^fe80:(?:0:0:0|):[\da-f]{1,4}(?::[\da-f]{1,4}){3}$/i;

/** An IPv6 link-local address ends in the node's 64-bit address, with one bit flipped. */
function extendedAddressOf(address: string): string {
  const [first, ...rest] = address.split(":").slice(-4).map((group) => parseInt(group, 16));
  return [first ^ 0x0200, ...rest].map((group) => group.toString(16).padStart(4, "0")).join("");
}

/** The one spelling of an id that is shown and goes into keys. */
export function normalizeId(id: string, style: Profile["ids"]): string {
  if (style === "hex" && /^(?:0x)?[\da-f]+$/i.test(id)) return id.toLowerCase().replace(/^0x/, "");
  if (style === "hex" && LINK_LOCAL.test(id)) return extendedAddressOf(id);
  if (style === "mac" && /^[\da-f]{2}(?:[,:.-]?[\da-f]{2})+$/i.test(id)) {
    return id.toUpperCase().replace(/[,.-]/g, ":");
  }
  return id;
}

/** What ids are compared by: firmware prints one number with and without leading zeros. */
export function comparableId(id: string, style: Profile["ids"]): string {
  return style === "hex" ? id.replace(/^0+(?=.)/, "") : id;
}
