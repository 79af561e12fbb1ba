/// <reference lib="dom" />
import { button, byId, element, setPressed, setText } from "../dom.ts";
import { counted, formatCount } from "../format.ts";
import type { Port } from "../lines/line_store.ts";

const PATH_LENGTH = 19;

interface Item {
  node: HTMLElement;
  errors: HTMLElement;
  /** The port's totals when it was last in view. */
  seen: { received: number; errors: number };
}

/** The ports, grouped by the `UNIT` of a `UNIT-CHIP` alias, with what each said while unseen. */
export class PortList {
  #items = new Map<Port, Item>();
  readonly #onSelect: (port: Port | undefined) => void;

  constructor(onSelect: (port: Port | undefined) => void) {
    this.#onSelect = onSelect;
    byId("all-ports").onclick = () => onSelect(undefined);
  }

  setPorts(ports: Port[]): void {
    const before = this.#items;
    const focused = [...before].find(([, { node }]) => node === document.activeElement)?.[0];
    this.#items = new Map();
    const units = Map.groupBy(ports, (port) => splitAlias(port).unit ?? port);
    const groups = [...units].map(([unit, members]) => {
      const nodes = members.map((port) => this.#addItem(port, before.get(port)));
      if (typeof unit !== "string") return nodes[0];
      const group = element("div", "unit", element("h2", "", unit), ...nodes);
      group.role = "group";
      group.ariaLabel = unit;
      return group;
    });
    byId("port-list").replaceChildren(...groups);
    if (focused) this.#items.get(focused)?.node.focus();
  }

  /** `selected` is undefined for all ports. */
  draw(selected: Port | undefined): void {
    setPressed(byId("all-ports"), !selected);
    for (const [port, item] of this.#items) {
      if (!selected || port === selected) {
        item.seen = { received: port.received, errors: port.errors };
      }
      const errors = port.errors - item.seen.errors;
      setPressed(item.node, port === selected);
      item.node.classList.toggle("unseen", port.received > item.seen.received);
      setText(item.errors, errors > 0 ? formatCount(errors) : "");
      item.errors.title = counted(errors, "new error");
      // Speech input needs the words that are shown, and a screen reader the whole name.
      const { unit } = splitAlias(port);
      item.node.ariaLabel = `${unit ? `${unit}-` : ""}${item.node.textContent} (${port.path})`;
    }
  }

  /** The entry after (1) or before (-1) the selected one, in the order shown. */
  neighbour(selected: Port | undefined, direction: 1 | -1): Port | undefined {
    const order = [undefined, ...this.#items.keys()];
    return order.at((order.indexOf(selected) + direction) % order.length);
  }

  /** Scrolls the list to an entry. */
  reveal(port: Port | undefined): void {
    const node = port ? this.#items.get(port)?.node : byId("all-ports");
    node?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #addItem(port: Port, before: Item | undefined): HTMLElement {
    const errors = element("span", "new-errors");
    // Long paths differ at their ends.
    const path = port.path.length > PATH_LENGTH
      ? `…${port.path.slice(1 - PATH_LENGTH)}`
      : port.path;
    const node = button(
      "port",
      `${port.label}: ${port.state}, ${port.settings}\n${port.problem ?? ""}`.trim(),
      () => this.#onSelect(port),
      element("span", "dot"),
      element("span", "name", splitAlias(port).chip),
      " ",
      errors,
      " ",
      element("span", "detail", port.state === "open" ? path : `${port.state} · ${path}`),
    );
    node.dataset.state = port.state;
    node.style.setProperty("--hue", port.hue);
    this.#items.set(port, { node, errors, seen: before?.seen ?? { received: 0, errors: 0 } });
    return node;
  }
}

function splitAlias({ alias, name }: Port): { unit?: string; chip: string } {
  const [, unit, chip] = /^([^-]+)-(.+)$/.exec(alias ?? "") ?? [];
  return { unit, chip: chip ?? name };
}
