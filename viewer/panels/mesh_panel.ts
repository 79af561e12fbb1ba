/// <reference lib="dom" />
import type { MeshChain, TopologySnapshot } from "../../lib/mesh/snapshot.ts";
import { formatTimeOfDay } from "../../lib/common/time.ts";
import type { Connection } from "../connection.ts";
import { button, byId, element, setChildren, setPressed, setText } from "../dom.ts";
import { counted, formatCount } from "../format.ts";
import type { Port } from "../lines/line_store.ts";
import { Poller } from "../poller.ts";
import { drawMesh } from "./mesh_graph.ts";
import type { GoToLines, Panel } from "./side_panel.ts";

const POLL_MS = 500;

/** The mesh as a graph, and its messages as a list that leads to their lines. */
export class MeshPanel implements Panel {
  #snapshot?: TopologySnapshot;
  #picked?: MeshChain;
  /** By the chain as JSON, so that one that has not changed keeps its element. */
  #items = new Map<string, HTMLElement>();
  readonly #poller = new Poller(POLL_MS);
  readonly #connection: Connection;
  readonly #ports: ReadonlyMap<string, Port>;
  readonly #goTo: GoToLines;

  constructor(connection: Connection, ports: ReadonlyMap<string, Port>, goTo: GoToLines) {
    this.#ports = ports;
    this.#connection = connection;
    this.#goTo = goTo;
    byId("undelivered").onclick = () => {
      setPressed(byId("undelivered"), byId("undelivered").ariaPressed !== "true");
      this.#draw(true);
    };
  }

  open(): void {
    this.#poller.start(async () => {
      this.#snapshot = await (await this.#connection.request("topology")).json();
      // The list holds still under the pointer, or a click would land on another chain.
      this.#draw(!byId("chains").matches(":hover"));
    });
  }

  close(): void {
    this.#poller.stop();
  }

  #draw(withList: boolean): void {
    const snapshot = this.#snapshot;
    if (!snapshot) return;
    const { profile, problem, totals, chains, links } = snapshot;
    const quiet = chains.length === 0 && links.length === 0;
    byId("mesh-hint").hidden = !quiet;
    byId("mesh-body").hidden = quiet;
    setText(byId("mesh-problem"), problem ?? "");
    setText(byId("mesh-profile"), profile ? `${profile.name} rules` : "");
    byId("graph").replaceChildren(...drawMesh(snapshot, this.#picked, this.#ports));
    byId("totals").replaceChildren(
      ...Object.entries(totals).filter(([, count]) => count > 0).map(([status, count]) =>
        element("span", `status ${status}`, `${formatCount(count)} ${status}`)
      ),
    );
    if (withList) this.#drawList(snapshot);
  }

  #drawList({ chains, nodes, totals }: TopologySnapshot): void {
    const labels = new Map(nodes.map(({ id, label }) => [id, label]));
    const troubleOnly = byId("undelivered").ariaPressed === "true";
    const before = this.#items;
    this.#items = new Map();
    for (const chain of chains.toReversed()) {
      if (troubleOnly && (chain.status === "delivered" || chain.status === "pending")) continue;
      const key = JSON.stringify(chain);
      const item = before.get(key) ?? this.#chainItem(chain, (id) => labels.get(id!) ?? "?");
      setPressed(item, chain.id === this.#picked?.id);
      this.#items.set(key, item);
    }
    setChildren(byId("chains"), [...this.#items.values()]);
    const { delivered, pending, ...trouble } = totals;
    const undelivered = Object.values(trouble).reduce((sum, count) => sum + count, 0);
    const unlisted = undelivered + (troubleOnly ? 0 : delivered + pending) - this.#items.size;
    setText(
      byId("chains-note"),
      unlisted > 0 ? `${counted(unlisted, "older chain")} not listed` : "",
    );
  }

  #chainItem(chain: MeshChain, labelOf: (id?: string) => string): HTMLElement {
    const { status, from, to, broadcast, relays, hops, rtt, error, key, time } = chain;
    const receivers = to.map(labelOf).join(", ") || (broadcast ? "everyone" : "?");
    const sender = labelOf(from) + (chain.senderInferred && from ? " (inferred)" : "");
    const signals = hops.flatMap((hop) => hop.rssi ?? []);
    const facts = [
      relays.length > 0 && `via ${relays.map(labelOf).join(", ")}`,
      signals.length > 0 && `${signals.join(", ")} dBm`,
      rtt !== undefined && `${rtt} ms`,
      error,
      key,
    ].filter(Boolean).join(" · ");
    const item = button(
      "chain",
      facts,
      () => {
        this.#picked = chain.id === this.#picked?.id ? undefined : chain;
        for (const other of this.#items.values()) setPressed(other, false);
        setPressed(item, this.#picked !== undefined);
        this.#draw(false);
        if (this.#picked) this.#goTo(chain.evidence);
      },
      element("span", "ends", `${sender} → ${receivers}`),
      element("span", `status ${status}`, status),
      element("span", "facts", facts),
      element("time", "", formatTimeOfDay(time).slice(0, 8)),
    );
    return item;
  }
}
