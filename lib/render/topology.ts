import { Budget } from "./budget.ts";
import { escapeControls, plural, shorten } from "../common/text.ts";
import { quoted } from "../analysis/line.ts";
import { BUILT_IN_PROFILES } from "../mesh/rules/built_in.ts";
import type {
  MeshChain,
  MeshHop,
  MeshLink,
  MeshNode,
  MeshRoute,
  NodeId,
  RuleCount,
  Signal,
  TopologySnapshot,
} from "../mesh/snapshot.ts";

const MAX_KEY_BYTES = 100;
const MAX_WORD_BYTES = 60;
const MAX_ROW_BYTES = 700;
/** Room for a title to say how many rows were left out. */
const NOTE_BYTES = 45;

interface Section {
  title: string;
  rows: string[];
  /** Which end survives when not all rows fit. */
  keep: "first" | "last";
  /** How many rows it takes in each round, while room lasts. */
  share: number;
}

/** The reply of `get_topology`. Rows that hold any device text stand behind a bar. */
export function describeTopology(snapshot: TopologySnapshot, maxBytes: number): string {
  const { profile, problem, nodes, links, routes, hops, chains, totals, rules } = snapshot;
  const labels = new Labels(nodes);
  const total = Object.values(totals).reduce((sum, count) => sum + count);
  const isQuiet = total === 0 && links.length === 0;
  const facts = [
    `profile: ${profile ? `${word(profile.name)} (${profile.origin})` : "none"}`,
    `nodes: ${nodes.length}`,
    `links: ${links.length}`,
    `chains: ${total}`,
    ...Object.entries({ ...totals, forgotten: snapshot.forgotten })
      .filter(([, count]) => count > 0).map(([name, count]) => `${name}: ${count}`),
  ];
  const head = [`topology  ${facts.join("  ")}`];
  if (problem) head.push(`problem: ${shorten(escapeControls(problem), maxBytes / 3)}`);
  else if (isQuiet) head.push(hint(snapshot));

  const section = (title: string, rows: string[], keep: Section["keep"], share = 1): Section => ({
    title,
    rows: rows.map((row) => shorten(row, Math.min(MAX_ROW_BYTES, maxBytes / 4))),
    keep,
    share,
  });
  const showsPatterns = isQuiet || profile?.origin === "file";
  return fit(head, maxBytes, [
    section("roster", nodes.map((node) => describeNode(node, labels)), "first", 2),
    section("links (one hop, dBm)", links.map((link) => describeLink(link, labels)), "first"),
    section("end to end", routes.map((route) => describeRoute(route, labels)), "first"),
    section(
      "last hops",
      hops.map((hop) => row(`${labels.hop(hop)} ${labels.port(hop.port)}:${hop.line}`)),
      "last",
    ),
    section(
      "chains (oldest first; evidence is port:line)",
      chains.map((chain) => describeChain(chain, labels)),
      "last",
      2,
    ),
    section("rule matches", describeRules(rules, showsPatterns), "first"),
  ]);
}

function hint({ profile }: TopologySnapshot): string {
  if (profile) return "hint: no mesh traffic yet. Compare the rules below with get_recent_logs.";
  const names = BUILT_IN_PROFILES.map(({ name }) => name).join(", ");
  return `hint: no mesh traffic seen. Built-in profiles (${names}) are detected from packet ` +
    "logs, which may need a higher log level. For other firmware, set SERIAL_TOPOLOGY to a rules " +
    "file, such as:\nrules: [{match: 'TX (?<src>\\w+)>(?<dst>\\w+) #(?<n>\\d+)', emit: tx, " +
    "set: {self: $src}, key: '{src}/{n}'}, …] (emit: node, tx, relay, rx, heard, fail or link)";
}

/** Device text that cannot end its column. */
function cell(text: string, maxBytes: number): string {
  return shorten(escapeControls(text).replaceAll("|", "\\x7c"), maxBytes);
}

/** Device text that cannot pass for more than one name. */
function word(text: string): string {
  const safe = cell(text, MAX_WORD_BYTES);
  return /^[\p{L}\d_.:#*/@-]+$/u.test(safe) ? safe : JSON.stringify(safe);
}

function row(...columns: (string | false | undefined)[]): string {
  return quoted(columns.filter(Boolean).join(" | "));
}

class Labels {
  readonly #nodes = new Map<NodeId, string>();
  readonly #ports = new Map<string, string>();

  constructor(nodes: MeshNode[]) {
    for (const { id, port, label } of nodes) {
      this.#nodes.set(id, word(label));
      if (port !== undefined) this.#ports.set(port, word(label));
    }
  }

  of(id: NodeId): string {
    return this.#nodes.get(id)!;
  }

  port(port: string): string {
    return this.#ports.get(port)!;
  }

  hop({ from, to, rssi, confirmed }: MeshHop): string {
    const note = confirmed ? rssi : "unconfirmed";
    return `${this.of(from)}>${this.of(to)}${note === undefined ? "" : `(${note})`}`;
  }
}

function describeNode(node: MeshNode, labels: Labels): string {
  const addresses = node.addresses.filter((address) => address !== node.label);
  return row(
    labels.of(node.id),
    node.port === undefined ? "no port" : node.capturing ? "capturing" : "not capturing",
    addresses.length > 0 && `id ${addresses.map(word).join(" ")}`,
    node.name !== undefined && node.name !== node.label && `name ${word(node.name)}`,
  );
}

function loss(arrived: number, lost: number): string {
  return `loss ${lost > 0 ? `${lost} (${Math.round(100 * lost / (arrived + lost))}%)` : 0}`;
}

function strength({ last, mean, min, max }: Signal): string {
  return min < max ? `${mean} (${min}..${max}, last ${last})` : `${last}`;
}

function describeLink({ from, to, received, lost, rssi, snr }: MeshLink, labels: Labels): string {
  return row(
    `${labels.of(from)}>${labels.of(to)}`,
    `${received} received`,
    lost > 0 && loss(received, lost),
    rssi && `rssi ${strength(rssi)}`,
    snr !== undefined && `snr ${snr}`,
  );
}

function describeRoute({ from, to, delivered, lost, rssi }: MeshRoute, labels: Labels): string {
  return row(
    `${labels.of(from)} => ${labels.of(to)}`,
    `${delivered} delivered`,
    loss(delivered, lost),
    rssi && `rssi on arrival ${strength(rssi)}`,
  );
}

function describeChain(chain: MeshChain, labels: Labels): string {
  const list = (nodes: NodeId[], separator: string): string =>
    nodes.map((node) => labels.of(node)).join(separator);
  const receivers = list(chain.to, "+") || (chain.broadcast ? "*" : "?");
  const places = Map.groupBy(
    chain.evidence,
    ({ role, inferred, port }) => `${inferred ? "inferred " : ""}${role} ${labels.port(port)}`,
  );
  return row(
    cell(chain.key, MAX_KEY_BYTES),
    `${chain.from ? labels.of(chain.from) : "?"} => ${receivers}`,
    chain.status,
    chain.hops.length > 0 && `hops ${chain.hops.map((hop) => labels.hop(hop)).join(" ")}`,
    chain.relays.length > 0 && `relays ${list(chain.relays, " ")}`,
    chain.heard.length > 0 && `heard ${list(chain.heard, " ")}`,
    chain.rtt !== undefined && `rtt ${chain.rtt}`,
    chain.nodeRssi !== undefined && `node_rssi ${chain.nodeRssi}`,
    chain.error !== undefined && `error ${word(chain.error)}`,
    chain.senderInferred && "sender inferred",
    [...places].map(([place, all]) => `${place}:${all.map(({ line }) => line).join(",")}`)
      .join(", "),
  );
}

/** In full for one who is writing rules; otherwise in one line. */
function describeRules(rules: RuleCount[], showsPatterns: boolean): string[] {
  const count = ({ matches, keyless }: RuleCount): string =>
    `${matches}${keyless > 0 ? ` (${keyless} without a key)` : ""}`;
  if (showsPatterns) {
    return rules.map((rule) =>
      `line ${rule.line} ${rule.emit}: ${count(rule)}  ` +
      shorten(escapeControls(rule.pattern), MAX_WORD_BYTES)
    );
  }
  return rules.length > 0 ? [rules.map((rule) => `${rule.emit} ${count(rule)}`).join(", ")] : [];
}

function fit(head: string[], maxBytes: number, all: Section[]): string {
  const sections = all.filter(({ rows }) => rows.length > 0);
  const budget = new Budget(maxBytes);
  budget.spend(...head, ...sections.map(({ title }) => `${title}:`));
  const isWhole = budget.fits(...sections.flatMap(({ rows }) => rows));
  const turns = budget.inTurns(sections.map(({ rows, keep, share }) => {
    const inOrder = keep === "last" ? rows.toReversed() : rows;
    const items = [...Map.groupBy(inOrder, (_, at) => Math.floor(at / share)).values()];
    return { items, noteBytes: isWhole ? 0 : NOTE_BYTES };
  }));
  const lines = sections.flatMap(({ title, rows, keep, share }, index) => {
    const hidden = Math.max(0, rows.length - turns[index] * share);
    const note = `, ${plural(hidden, keep === "last" ? "older row" : "row")} left out for size`;
    const kept = keep === "last" ? rows.slice(hidden) : rows.slice(0, rows.length - hidden);
    return [`${title}${hidden > 0 ? note : ""}:`, ...kept];
  });
  return shorten([...head, ...lines].join("\n"), maxBytes);
}
