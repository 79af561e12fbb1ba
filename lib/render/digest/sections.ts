import { shorten, sizeOf } from "../../common/text.ts";
import { quoted } from "../../analysis/line.ts";
import { Budget } from "../budget.ts";
import type { Kind } from "../../analysis/digest.ts";

const MAX_KIND_BYTES = 180;

/** A part of a reply that can be cut to fit. */
export interface Section {
  heading?: string;
  /** Most important first. An item is one or more lines, shown whole or not at all. */
  items: string[][];
  /** The line that says what was cut. */
  leftOut(count: number): string;
}

/** A kind behind the number of its first line and its count. */
export function describeKind({ similar, firstLine, mixed }: Kind): string {
  const count = similar.count > 1 ? ` ×${similar.count}` : "";
  const lead = `${firstLine}${count}${mixed ? " (and others that begin alike)" : ""}`;
  return quoted(shorten(similar.describe(), MAX_KIND_BYTES), lead);
}

function render({ heading, items, leftOut }: Section, count: number): string[] {
  return [
    ...(heading === undefined ? [] : [heading]),
    ...items.slice(0, count).flat(),
    ...(count < items.length ? [leftOut(items.length - count)] : []),
  ];
}

/** The lines that fit in `maxBytes`. */
export function fitSections(
  head: readonly string[],
  all: readonly Section[],
  maxBytes: number,
): string[] {
  const sections = all.filter((section) => section.items.length > 0);
  const budget = new Budget(maxBytes);
  budget.spend(...head, ...sections.flatMap(({ heading }) => heading ?? []));
  const counts = budget.inTurns(
    sections.map(({ items, leftOut }) => ({ items, noteBytes: sizeOf([leftOut(items.length)]) })),
  );
  const lines = [...head, ...sections.flatMap((section, index) => render(section, counts[index]))];
  // Only a budget too small for the headings is still exceeded here.
  return new Budget(maxBytes).first(lines);
}
