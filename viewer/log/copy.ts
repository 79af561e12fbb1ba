/// <reference lib="dom" />
import type { LineReader } from "../lines/line_reader.ts";
import type { LogLine } from "../lines/line_store.ts";
import { compareLines, type Cut, cutAt, endOf, pagesBetween, startOf } from "../lines/merge.ts";
import type { LogView } from "./log_view.ts";
import type { Scope } from "./row_window.ts";
import type { Row } from "./rows.ts";
import type { Drawn } from "./virtual_list.ts";

const PAGE_LINES = 5000;
/** What a line shows and the board did not say. */
const ADDED = ".repeats, .json-toggle, .json-link";

/**
 * What the board said in the selected rows, also where those are folded or not drawn. It is a
 * promise only if lines must be read again, and undefined where the browser's own copy is right.
 */
export function selectedText(
  { list, window }: LogView,
  reader: LineReader,
  unfinished: LogLine[],
): string | Promise<string> | undefined {
  const { rows, scope } = window;
  const range = getSelection()!.getRangeAt(0);
  const textsOf = (first?: LogLine, last?: LogLine): string[] | Promise<string[]> =>
    heldTexts(rows, scope, first, last, window.hasMore("before"), window.hasMore("after")) ??
      readTexts(reader, scope, first, last);
  if (list.isAllSelected) {
    const after = unfinished.map(({ text }) => text).join("\n");
    return finish(textsOf(), (texts) => [...texts, after].join("\n"));
  }

  const ends = list.endsOf(range);
  const block = elementOf(range.commonAncestorContainer).closest(".json-block, .crash-card");
  if (!ends || block) return undefined;
  const [top, bottom] = ends;
  const from = offsetIn(top, range.startContainer, range.startOffset) ?? 0;
  const to = offsetIn(bottom, range.endContainer, range.endOffset) ?? Infinity;
  const { text } = bottom.item.line;
  if (top === bottom && (from > 0 || to < text.length)) return text.slice(from, to);
  const tail = [...list.tail.querySelectorAll(".text")].filter((node) =>
    range.intersectsNode(node)
  );
  // A selection that ends before a row's first character takes none of that row's repeats.
  const last = to === 0 && top !== bottom ? bottom.item.first : bottom.item.line;
  return finish(textsOf(from > 0 ? top.item.line : top.item.first, last), (texts) => {
    texts.push(texts.pop()?.slice(0, text === "" ? undefined : to) ?? "");
    texts[0] = texts[0].slice(from);
    return [...texts, ...tail.map((node) => node.textContent)].join("\n");
  });
}

/** Puts text on the clipboard in answer to a copy event, now or once it is known. */
export function copyText(event: ClipboardEvent, text: string | Promise<string>): Promise<void> {
  event.preventDefault();
  if (typeof text === "string") {
    return Promise.resolve(event.clipboardData!.setData("text/plain", text));
  }
  const blob = text.then((all) => new Blob([all], { type: "text/plain" }));
  return navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
}

function finish(
  texts: string[] | Promise<string[]>,
  join: (texts: string[]) => string,
): string | Promise<string> {
  return texts instanceof Promise ? texts.then(join) : join(texts);
}

/** From the window alone, if it has all of them. With no `first` and `last`, every line. */
function heldTexts(
  rows: Row[],
  { fold }: Scope,
  first: LogLine | undefined,
  last: LogLine | undefined,
  ...hasMore: boolean[]
): string[] | undefined {
  if (!first || !last) {
    if (hasMore.includes(true)) return undefined;
    if (rows.length === 0) return [];
    [first, last] = [rows[0].first, rows.at(-1)!.line];
  }
  const indexOf = (line: LogLine): number =>
    rows.findIndex((row) =>
      compareLines(row.first, line) <= 0 && compareLines(line, row.line) <= 0
    );
  const [start, end] = [indexOf(first), indexOf(last)];
  const part = rows.slice(start, end + 1);
  if (start < 0 || end < 0) return undefined;
  if (fold === "similar" && part.some(({ count }) => count > 1)) return undefined;
  const texts = part.flatMap(({ line, count }) => Array(line.repeats ?? count).fill(line.text));
  const skipped = first.number - rows[start].first.number;
  return texts.slice(skipped, texts.length - (rows[end].line.number - last.number));
}

async function readTexts(
  reader: LineReader,
  { ports, filter }: Scope,
  first: LogLine | undefined,
  last: LogLine | undefined,
): Promise<string[]> {
  const { signal } = new AbortController();
  const start: Cut = first ? await cutAt(reader, ports, first, "before", signal) : startOf(ports);
  const end: Cut = last ? await cutAt(reader, ports, last, "after", signal) : endOf(ports);
  const texts: string[] = [];
  const options = { filter, limit: PAGE_LINES, plain: true, signal };
  for await (const { lines } of pagesBetween(reader, start, end, options)) {
    for (const { text, repeats = 1 } of lines) texts.push(...Array(repeats).fill(text));
  }
  return texts;
}

/** Where in a row's own text an end of the selection lies, if that can be told. */
function offsetIn({ item, node }: Drawn<Row>, container: Node, offset: number): number | undefined {
  const { text } = item.line;
  const [before, after] = [new Range(), new Range()];
  for (const side of [before, after]) side.selectNodeContents(node.querySelector(".text")!);
  const place = before.comparePoint(container, offset);
  if (place !== 0) return place < 0 ? 0 : text.length;
  before.setEnd(container, offset);
  after.setStart(container, offset);
  const [head, rest] = [before, after].map((side) => {
    const part = side.cloneContents();
    for (const added of part.querySelectorAll(ADDED)) added.remove();
    return part.textContent;
  });
  // JSON may be folded or spread out, and then only one side of it reads as the board said it.
  if (rest === "") return text.length;
  if (
    text.startsWith(head) && !(head + rest !== text && text.endsWith(rest) && isAfterJson(before))
  ) {
    return head.length;
  }
  return text.endsWith(rest) ? text.length - rest.length : undefined;
}

function isAfterJson(before: Range): boolean {
  return before.cloneContents().querySelector(".json-toggle") !== null;
}

function elementOf(node: Node): Element {
  return node instanceof Element ? node : node.parentElement!;
}
