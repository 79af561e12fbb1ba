/// <reference lib="dom" />
import { formatDay, formatTimeOfDay } from "../../lib/common/time.ts";
import type { WireCrash } from "../../lib/web/wire.ts";
import { button, byId, element, oncePerFrame, setChildren, setText } from "../dom.ts";
import { counted, formatCount } from "../format.ts";
import type { LineReader } from "../lines/line_reader.ts";
import type { Note, Port } from "../lines/line_store.ts";
import { crashCard } from "./crash_card.ts";
import type { GoToLines, Panel } from "./side_panel.ts";

interface Occurrence {
  port: Port;
  position: number;
  note: Note;
  crash: WireCrash;
}

/** So many kinds are drawn at first, and so many repeats of one. A button leads to more. */
const STEP = 50;

/** The crashes of all ports and runs. Repeats of one share a card, and the latest is first. */
export class CrashPanel implements Panel {
  readonly update = oncePerFrame(() => this.#draw());
  #kindsShown = STEP;
  #cards = new Map<string, { version: string; node: HTMLElement }>();
  /** How many repeats are listed, for the kinds whose list is open. */
  readonly #listed = new Map<string, number>();
  readonly #ports: ReadonlyMap<string, Port>;
  readonly #reader: LineReader;
  readonly #goTo: GoToLines;

  constructor(ports: ReadonlyMap<string, Port>, reader: LineReader, goTo: GoToLines) {
    this.#ports = ports;
    this.#reader = reader;
    this.#goTo = goTo;
  }

  open(): void {
    this.#draw();
  }

  close(): void {}

  #draw(): void {
    const all = [...this.#ports.values()].flatMap((port) =>
      [...port.notes].flatMap(([position, note]) =>
        note.crash ? [{ port, position, note, crash: note.crash }] : []
      )
    ).sort((a, b) => b.crash.time - a.crash.time || b.position - a.position);
    setText(byId("crash-count"), all.length > 0 ? formatCount(all.length) : "");
    byId("crash-count").classList.toggle("survived", !all.some(({ crash }) => crash.fatal));
    const kinds = [
      ...Map.groupBy(all, ({ crash }) => [crash.port, crash.fatal, crash.kind].join()),
    ];
    const shown = kinds.slice(0, this.#kindsShown);
    // Also while the panel is closed, so that the frames are there when the server has gone.
    for (const [, [{ note, position }]] of shown) {
      this.#reader.describe(note, position)?.then((isNews) => isNews && this.update());
    }
    if (byId("crashes").hidden) return;
    const before = this.#cards;
    this.#cards = new Map(shown.map(([kind, group]) => {
      const [{ note, position, port }] = group;
      const version = [position, note.version, group.length, port.name, this.#listed.get(kind)]
        .join();
      const card = before.get(kind);
      return [kind, card?.version === version ? card : { version, node: this.#card(kind, group) }];
    }));
    const more = this.#more(
      kinds.length - shown.length,
      "other kind",
      () => this.#kindsShown += STEP,
    );
    setChildren(byId("crash-list"), [...this.#cards.values().map(({ node }) => node), ...more]);
  }

  #card(kind: string, [latest, ...earlier]: Occurrence[]): HTMLElement {
    const { port, crash, note } = latest;
    const card = crashCard(
      crash,
      note.details,
      earlier.length > 0 && element("span", "repeats", `×${formatCount(earlier.length + 1)}`),
      element("span", "", `${port.name} · ${whenOf(crash)}`),
      this.#link(latest, "Show in log"),
    );
    const listed = earlier.slice(0, this.#listed.get(kind) ?? 0);
    const links = listed.map((one) => this.#link(one, `${one.crash.index} · ${whenOf(one.crash)}`));
    const listMore = (): unknown => this.#listed.set(kind, listed.length + STEP);
    const more = this.#more(earlier.length - listed.length, "earlier repeat", listMore);
    if (earlier.length > 0) card.append(element("div", "occurrences", ...links, ...more));
    return card;
  }

  #link({ port, position }: Occurrence, caption: string): HTMLElement {
    return button("jump", "", () => this.#goTo([{ port: port.id, line: position }]), caption);
  }

  #more(count: number, noun: string, widen: () => void): HTMLElement[] {
    const onClick = (): void => {
      widen();
      this.#draw();
    };
    return count > 0 ? [button("more", "", onClick, `List ${counted(count, noun)}`)] : [];
  }
}

/** A file may have no times. */
function whenOf({ time, line }: WireCrash): string {
  if (time === 0) return `line ${line}`;
  const clock = formatTimeOfDay(time).slice(0, 8);
  return formatDay(time) === formatDay(Date.now()) ? clock : `${formatDay(time)} ${clock}`;
}
