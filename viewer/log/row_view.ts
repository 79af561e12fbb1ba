/// <reference lib="dom" />
import { formatDuration, formatTimeOfDay } from "../../lib/common/time.ts";
import { crashCard } from "../panels/crash_card.ts";
import { button, element } from "../dom.ts";
import { counted, formatCount } from "../format.ts";
import type { HeldLine, Port } from "./line_store.ts";
import { renderText, type TextOptions } from "./line_text.ts";
import type { Row } from "./rows.ts";

export interface RowOptions extends TextOptions {
  showPort: boolean;
  marked: boolean;
  /** Whether the row begins a fold that was opened. */
  opened: boolean;
  onToggleFold(): void;
  onNumber(): void;
}

const PAUSE_MS = 5000;
const BADGES: Record<string, string> = { error: "ERR", warning: "WRN", success: "OK" };
const MARKER_KINDS: Record<string, string> = { TX: "write", RST: "write", XFER: "write" };

export function renderRow(row: Row, options: RowOptions): HTMLElement {
  const { line, first } = row;
  const kind = kindOf(line);
  const time = options.settings.time === "delta"
    ? `+${(row.delta / 1000).toFixed(3)}`
    : formatTimeOfDay(line.time);
  const number = button("number", "Show this line in context", options.onNumber, `${line.number}`);
  number.tabIndex = -1;
  const text = renderText(line, options);
  const fold = foldBadge(row, options);
  if (fold) text.append(fold);
  const body = element(
    "div",
    `line ${kind}${options.marked ? " marked" : ""}`,
    number,
    element("span", "time", time),
    options.showPort && portLabel(line.port),
    element("span", "badge", BADGES[kind]),
    text,
  );
  const node = element("div", "row", ...dividersOf(row, options.showPort));
  if (first.crash) node.append(crashCard(first.crash));
  node.append(body);
  return node;
}

/** The line that a port has begun: a prompt, or a countdown. */
export function renderUnfinished(port: Port, showPort: boolean): HTMLElement {
  return element(
    "div",
    "line unfinished",
    element("span", "number"),
    element("span", "time"),
    showPort && portLabel(port),
    element("span", "badge"),
    element("span", "text", port.unfinished),
  );
}

function portLabel({ name, label, hue }: Port): HTMLElement {
  const node = element("span", "port-label", name);
  node.title = label;
  node.style.setProperty("--hue", hue);
  return node;
}

function kindOf({ marker, text, level, success }: HeldLine): string {
  if (marker) return `marker ${MARKER_KINDS[text.slice(1, text.indexOf("]"))] ?? "notice"}`;
  if (level === "error" || level === "warning") return level;
  return success ? "success" : level ?? "";
}

function foldBadge({ first, line, count }: Row, options: RowOptions): HTMLElement | undefined {
  const repeats = line.repeats ?? count;
  if (repeats === 1 && !options.opened) return undefined;
  const badge = line.repeats ? element("span", "repeats") : button(
    "repeats",
    options.opened ? "" : `Since line ${first.number} at ${formatTimeOfDay(first.time)}. Unfold`,
    options.onToggleFold,
  );
  badge.append(options.opened ? "fold" : `×${formatCount(repeats)}`);
  return badge;
}

function dividersOf({ first, silence }: Row, showPort: boolean): HTMLElement[] {
  const { boot, missed, restart, port } = first;
  const where = showPort ? `${port.name} · ` : "";
  const captions = {
    pause: silence >= PAUSE_MS && `${formatDuration(silence)} of silence`,
    restart: restart && `${where}The server started again`,
    missed: missed &&
      `${where}${counted(missed, "line")} captured but not shown: this tab fell behind`,
    boot: boot && `${where}Boot ${boot.index}${boot.cause ? ` · ${boot.cause}` : ""}`,
  };
  return Object.entries(captions).flatMap(([kind, caption]) =>
    caption ? [element("div", `divider ${kind}`, caption)] : []
  );
}
