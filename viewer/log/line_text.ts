/// <reference lib="dom" />
import {
  type EmbeddedJson,
  findEntities,
  findJson,
  type Range,
} from "../../lib/analysis/line_details.ts";
import { escapePattern } from "../../lib/common/escape_pattern.ts";
import { button, type Child, element } from "../dom.ts";
import { counted, hueOf } from "../format.ts";
import type { Settings } from "../settings.ts";
import { ansiRuns, type AnsiStyle } from "./ansi.ts";
import { legibleOn } from "./contrast.ts";
import type { LogLine } from "../lines/line_store.ts";

export interface TextOptions {
  settings: Settings;
  matches: Range[];
  /** Whether the person opened or closed this line's JSON, against the setting. */
  jsonToggled: boolean;
  onToggleJson(): void;
  onTag(tag: string): void;
  onLink(pattern: string): void;
}

/** A stretch of text with a class or a style. Layers may overlap. */
interface Layer extends Range {
  className?: string;
  style?: AnsiStyle;
}

/** Past this a line is mostly plain, so that one strange line cannot stall drawing. */
const MAX_LAYERS = 240;
const MAX_INDENT = 12;

/** The device's text with its colours, its tag, its JSON and the search's matches. */
export function renderText(line: LogLine, options: TextOptions): HTMLElement {
  const { text } = line;
  const { settings, matches } = options;
  const coloured = settings.colour !== "off";
  const semantic = coloured && settings.semantic === "on";
  const json = coloured || settings.json !== "inline" ? findJson(text) : undefined;
  const layers: Layer[] = [
    ...matches.slice(0, MAX_LAYERS / 4).map((range) => ({ ...range, className: "match" })),
    ...coloured && settings.ansi === "on" ? ansiRuns(line.styled ?? text, text, line.carried) : [],
    ...semantic ? semanticLayers(text, json) : [],
  ].slice(0, MAX_LAYERS);
  const paint = (start: number, end: number): Child[] => paintRange(text, layers, { start, end });

  // The break keeps a blank line in copied text.
  const node = element("span", "text", text === "" && element("br", ""));
  if (layers.some(({ style, start, end }) => style && end - start === text.length)) {
    node.classList.add("one-colour");
  }
  const add = (children: Child[]): void => children.forEach((child) => child && node.append(child));
  const jsonStart = json?.start ?? text.length;
  const tag = tagRange(line);
  if (tag && tag.end <= jsonStart) {
    const name = line.tag!;
    const onClick = (): void => options.onTag(name);
    const tagButton = button("tag", "Filter by this tag", onClick, ...paint(tag.start, tag.end));
    tagButton.style.setProperty("--hue", hueOf(name));
    add([...paint(0, tag.start), tagButton, ...paint(tag.end, jsonStart)]);
  } else add(paint(0, jsonStart));
  if (!json) return node;

  const hidesMatch = matches.some(({ start, end }) => end > json.start && start < json.end);
  const usual = settings.json === "folded" && hidesMatch ? "inline" : settings.json;
  const mode = !options.jsonToggled ? usual : usual === "expanded" ? "folded" : "expanded";
  const toggle = button("json-toggle", "Expand or fold this JSON", options.onToggleJson);
  toggle.ariaExpanded = String(mode === "expanded");
  if (mode === "folded") toggle.append(`{ ${counted(json.size, "key")} }`);
  add([toggle]);
  if (mode === "inline") add(paint(json.start, json.end));
  if (mode === "expanded") add([element("span", "json-block", ...indented(text, json, paint))]);
  add(paint(json.end, text.length));
  if (semantic) add(json.links.map((link) => linkBadge(link, options)));
  return node;
}

function tagRange({ text, tag }: LogLine): Range | undefined {
  if (!tag) return undefined;
  // As a whole word, so that the tag `in` is not found inside `<inf>`.
  const start = text.search(new RegExp(`(?<!\\w)${escapePattern(tag)}(?!\\w)`));
  return start < 0 ? undefined : { start, end: start + tag.length };
}

function semanticLayers(text: string, json?: EmbeddedJson): Layer[] {
  return [
    ...findEntities(text).map((entity) => ({ ...entity, className: `entity ${entity.kind}` })),
    ...(json?.tokens ?? []).filter(({ kind }) => kind !== "punctuation")
      .map((token) => ({ ...token, className: `json-${token.kind}` })),
  ];
}

function linkBadge({ key, value }: EmbeddedJson["links"][0], options: TextOptions): HTMLElement {
  const pattern = `"${escapePattern(key)}"\\s*:\\s*${escapePattern(value)}(?![\\d.])`;
  const badge = button(
    "json-link",
    "Show this message on every port",
    () => options.onLink(pattern),
  );
  // Drawn by the style sheet, so that a copied line holds only what the device said.
  badge.dataset.label = badge.ariaLabel = `${key} ${value.replaceAll('"', "")}`;
  badge.style.setProperty("--hue", hueOf(key + value));
  return badge;
}

/** One member a line. An array that holds no object stays on its line. */
function indented(
  text: string,
  { tokens }: EmbeddedJson,
  paint: (start: number, end: number) => Child[],
): Child[] {
  const children: Child[] = [];
  const open: string[] = [];
  const newLine = (): string => {
    const depth = open.filter((mark) => mark === "{").length;
    return `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  };
  for (const { start, end, kind } of tokens) {
    const mark = kind === "punctuation" ? text[start] : "";
    if (mark === "}" || mark === "]") open.pop();
    if (kind === "key" || mark === "}" && text[start - 1] !== "{") children.push(newLine());
    children.push(...paint(start, end));
    if (mark === "{" || mark === "[") open.push(mark);
    if (mark === ":" || mark === "," && open.at(-1) === "[") children.push(" ");
  }
  return children;
}

function paintRange(text: string, all: Layer[], { start, end }: Range): Child[] {
  const layers = all.filter((layer) => layer.end > start && layer.start < end);
  const edges = layers.flatMap((layer) => [layer.start, layer.end]);
  const cuts = [...new Set([start, end, ...edges.filter((at) => at > start && at < end)])]
    .sort((a, b) => a - b);
  return cuts.slice(1).map((to, index) => {
    const from = cuts[index];
    const over = layers.filter((layer) => layer.start <= from && layer.end >= to);
    if (over.length === 0) return text.slice(from, to);
    const classes = over.map(({ className }) => className ?? "ansi").join(" ");
    const span = element("span", classes, text.slice(from, to));
    for (const { style } of over) if (style) applyStyle(span, style);
    return span;
  });
}

function applyStyle(span: HTMLElement, style: AnsiStyle): void {
  const { foreground, background, inverse } = style;
  const [ink, paper] = inverse ? [background, foreground] : [foreground, background];
  // A match has its own two colours.
  if ((paper || inverse) && !span.classList.contains("match")) {
    Object.assign(span.style, legibleOn(paper ?? "var(--ansi-7)", ink));
  } else if (ink) {
    span.style.setProperty("--ink", ink);
    span.classList.add("inked");
  }
  for (const name of ["bold", "dim", "italic", "underline"] as const) {
    if (style[name]) span.classList.add(name);
  }
}
