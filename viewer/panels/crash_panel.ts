/// <reference lib="dom" />
import { formatTimeOfDay } from "../../lib/common/time.ts";
import { button, byId, element, setText } from "../dom.ts";
import type { LineStore } from "../log/line_store.ts";
import { crashCard } from "./crash_card.ts";
import type { GoToLines } from "./line_links.ts";
import type { Panel } from "./side_panel.ts";

/** The crashes of all ports, newest first. */
export class CrashPanel implements Panel {
  readonly #store: LineStore;
  readonly #goTo: GoToLines;

  constructor(store: LineStore, goTo: GoToLines) {
    this.#store = store;
    this.#goTo = goTo;
  }

  update(): void {
    setText(byId("crash-count"), String(this.#store.crashes.length || ""));
    if (!byId("crashes").hidden) this.open();
  }

  open(): void {
    const cards = this.#store.crashes.toReversed().map((crash) => {
      const name = this.#store.ports.get(crash.port)?.name ?? crash.port;
      const place = element("span", "", `${name} · ${formatTimeOfDay(crash.time).slice(0, 8)}`);
      return crashCard(crash, place, button("jump", "", () => this.#goTo([crash]), "Show in log"));
    });
    byId("crash-list").replaceChildren(...cards);
  }

  close(): void {
    byId("crash-list").replaceChildren();
  }
}
