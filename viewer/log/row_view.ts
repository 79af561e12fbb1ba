/// <reference lib="dom" />
import { formatDay, formatDuration, formatTimeOfDay } from "../../lib/common/time.ts";
import { button, element } from "../dom.ts";
import { formatCount } from "../format.ts";
import { type LogLine, noteOf, type Port } from "../lines/line_store.ts";
import { crashCard } from "../panels/crash_card.ts";
import { renderText, type TextOptions } from "./line_text.ts";
import type { Row } from "./rows.ts";

export interface RowOptions extends TextOptions {
  /** The newest line of the row above. */
  previous?: LogLine;
  /** Whether no line between that one and this is hidden. */
  unfiltered: boolean;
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
  const label = line.missed ? "" : String(line.number);
  const number = label
    ? button("number", "Show this line in context", options.onNumber, label)
    : element("span", "number");
  const text = renderText(line, options);
  const fold = foldBadge(row, options);
  if (fold) text.append(fold);
  // A browser's triple click would stop at the first button in the line.
  text.onclick = ({ detail }) => detail === 3 && getSelection()!.selectAllChildren(text);
  const body = element(
    "div",
    `line ${kind}${options.marked ? " marked" : ""}`,
    number,
    timeOf(row, options),
    options.showPort && portLabel(line.port),
    element("span", "badge", BADGES[kind]),
    text,
  );
  // Tab must get past a log whose rows keep coming, so it stops only in a marked one.
  for (const control of body.querySelectorAll("button")) {
    if (!options.marked || control === number) control.tabIndex = -1;
  }
  const node = element("div", "row", ...dividersOf(first, options));
  const note = first.missed ? undefined : noteOf(first);
  if (note?.crash) node.append(crashCard(note.crash, note.details));
  node.append(body);
  return node;
}

/** The line that a port has begun: a prompt, or a countdown. */
export function renderUnfinished(line: LogLine, showPort: boolean): HTMLElement {
  const kind = kindOf(line);
  return element(
    "div",
    `line unfinished ${kind}`,
    element("span", "number"),
    element("span", "time"),
    showPort && portLabel(line.port),
    element("span", "badge", BADGES[kind]),
    element("span", "text", line.text),
  );
}

/** The lines of a file that has no timestamps have the time 0. */
function timeOf({ first, line }: Row, { settings, previous }: RowOptions): HTMLElement {
  if (line.time === 0 || line.missed) return element("span", "time");
  const delta = (first.time - (previous?.time || first.time)) / 1000;
  const text = settings.time === "delta"
    ? `${delta < 0 ? "" : "+"}${delta.toFixed(delta < 10_000 ? 3 : 0)}`
    : formatTimeOfDay(line.time);
  const node = element("span", "time", text);
  node.title = formatDay(line.time);
  return node;
}

function portLabel({ name, label, hue }: Port): HTMLElement {
  const node = element("span", "port-label", name);
  node.title = label;
  node.style.setProperty("--hue", hue);
  return node;
}

function kindOf({ marker, text, level, success }: LogLine): string {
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

function dividersOf(line: LogLine, { previous, unfiltered, showPort }: RowOptions): HTMLElement[] {
  const { boot, resumed } = noteOf(line) ?? {};
  const where = showPort ? `${line.port.name} · ` : "";
  const wait = previous?.time && line.time ? line.time - previous.time : 0;
  // Nobody knows whether the board was silent while its port was not being read.
  const isGap = ({ marker, text }: LogLine): boolean => marker && text.startsWith("[GAP]");
  const wasRead = previous && !isGap(previous) && !line.missed && !resumed &&
    line.position > line.port.runStart;
  const isNewDay = wait > 0 && formatDay(line.time) !== formatDay(previous!.time);
  const captions = {
    pause: unfiltered && wait >= PAUSE_MS &&
      `${formatDuration(wait)} ${wasRead ? "of silence" : "later"}`,
    day: isNewDay && formatDay(line.time),
    restart: resumed && `${where}${resumed}`,
    boot: boot && !line.missed &&
      `${where}Boot ${boot.index}${boot.cause ? ` · ${boot.cause}` : ""}`,
  };
  return Object.entries(captions).flatMap(([kind, caption]) =>
    caption ? [element("div", `divider ${kind}`, caption)] : []
  );
}
