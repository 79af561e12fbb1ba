export const MARKER_KINDS = ["TX", "RST", "GAP", "XFER", "PORT"] as const;

/** A write, a reset, a break in capture, a transfer's end, or a change of settings. */
export type MarkerKind = (typeof MARKER_KINDS)[number];

/** One finished line. Its text has no escape sequences, and control characters are escaped. */
export interface Line {
  /** Only ever rises on its port. */
  number: number;
  /** When it arrived, in milliseconds since 1970. */
  time: number;
  text: string;
  /** Set for a line that the server wrote, whose text then begins `[KIND] `. */
  marker: MarkerKind | false;
}

/** Lines that arrived together, in one string, so that one regex pass can look at them all. */
export interface LineBatch {
  /** The number of the first line. The others follow without a hole. */
  first: number;
  count: number;
  time: number;
  /** Every line ends in `\n`. */
  text: string;
  /** The same lines with their colour (SGR) sequences, when they had any. */
  styled?: string;
  marker: MarkerKind | false;
  /** Where its first line begins in the port's raw bytes. Stored lines have none. */
  rawStart?: number;
}

/** Lines of one kind that may have arrived at many times. Reading them as one is much quicker. */
export interface LineRun extends LineBatch {
  /** The time of the line with this number. Without it they all have `time`. */
  timeOf?(number: number): number;
}

export function formatMarker(kind: MarkerKind, note: string): string {
  return `[${kind}] ${note}`;
}

/** The kind of the stored marker at `offset`. One from a later release counts as a plain note. */
export function markerKindAt(text: string, offset: number): MarkerKind {
  return MARKER_KINDS.find((kind) => text.startsWith(`[${kind}]`, offset)) ?? "PORT";
}

/** The author of what is typed in the viewer or in `uartlens term`. */
export const PERSON = "the person";

export function withAuthor(note: string, author: string): string {
  return `${note}  (by ${author.replace(/[()]/g, "")})`;
}

export function isPersonsMarker({ marker, text }: Line): boolean {
  return marker !== false && text.endsWith(withAuthor("", PERSON));
}

/** What a marker says after its kind, and before its author. */
export function noteOf({ text }: Line): string {
  return text.slice(text.indexOf("]") + 1).replace(/ {2}\(by [^()]*\)$/, "").trim();
}

export function linesOf(batch: LineBatch): Line[] {
  const { first, time, marker } = batch;
  return batch.text.split("\n", batch.count)
    .map((text, index) => ({ number: first + index, time, text, marker }));
}

/** How many line ends lie in `text[from, to)`. */
export function countLines(text: string, from: number = 0, to: number = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n", from); at >= 0 && at < to; at = text.indexOf("\n", at + 1)) {
    count++;
  }
  return count;
}

/** Device text as every reply shows it: behind a bar, so it cannot pass for the server's words. */
export function quoted(text: string, lead: string | number = ""): string {
  return lead === "" ? `| ${text}` : `${lead} | ${text}`;
}
