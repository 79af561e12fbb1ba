/** Pasted dumps: xxd, hexdump -C, od -t x1, Wireshark, tcpdump, U-Boot's md.b and Zephyr's. */

interface Row {
  offset: string;
  /** What stands between the offset and the bytes. */
  gap: string;
  groups: string[];
  hasText: boolean;
}

const OFFSET = /^(?:0x)?([\da-f]{4,16})(:\s+|\s+|:?$)(.*)$/i;
const GROUPS = /^(?:[\da-f]{2})+$/i;
const MAX_TEXT_COLUMN = 80;

/** The bytes' digits without offsets and text columns. Undefined for hex that is no dump. */
export function digitsOfDump(text: string): string | undefined {
  const lines = text.split(/[\r\n]+/).map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("```"));
  const rows = lines.map(rowOf);
  const [first] = rows;
  if (!first || first.groups.length === 0) return undefined;
  const advances = rows.length > 1 && [16, 8].some((radix) => follow(rows, radix));
  const width = first.groups[0].length;
  const looksLikeOffset = first.offset.length > width && first.offset.endsWith("0");
  const isMarked = first.gap.startsWith(":") || first.hasText || first.offset.length === 7 ||
    (looksLikeOffset && first.gap !== " ");
  if (!isMarked && !(advances && looksLikeOffset)) {
    if (first.offset.length <= width || (first.gap === " " && !/^000\w*0$/.test(first.offset))) {
      return undefined;
    }
    throw dumpError(
      `${first.offset} may be an offset or bytes. Leave it out, or write it as bytes`,
    );
  }
  // Plain hexdump and md.l print words in the machine's byte order.
  if (width > 4 || (width > 2 && !first.gap.startsWith(":"))) {
    throw dumpError("it shows words, whose byte order is unknown. Use md.b, xxd or hexdump -C");
  }
  if (rows.length > 1 && !advances) {
    throw dumpError(
      "its offsets do not follow from its rows, so a row is missing or is other text",
    );
  }
  return rows.flatMap((row) => row!.groups).join("");
}

function dumpError(cause: string): Error {
  return new Error(`Bad hex dump: ${cause}.`);
}

function follow(rows: (Row | undefined)[], radix: number): boolean {
  // The last digits are enough, and a whole 64-bit address does not fit a number.
  const at = (row: Row): number => parseInt(row.offset.slice(-10), radix);
  return rows.slice(1).every((row, index) => {
    const before = rows[index];
    return row && before && at(row) - at(before) === before.groups.join("").length / 2;
  });
}

function rowOf(line: string): Row | undefined {
  const [, offset, gap, rest] = OFFSET.exec(line) ?? [];
  if (offset === undefined) return undefined;
  const from = Math.max(0, rest.length - MAX_TEXT_COLUMN);
  // A text column may itself read as hex, so it is known by agreeing with the bytes.
  const cuts = [...rest.slice(from).matchAll(/\s{2,}|\t|\s\|/g)].map(({ index }) => from + index);
  for (const cut of [...cuts, rest.length]) {
    const groups = rest.slice(0, cut).split(/\s+/).filter((group) => group !== "");
    if (!groups.every((group) => GROUPS.test(group))) return undefined;
    const hasText = cut < rest.length;
    if (!hasText || showsBytes(rest.slice(cut).trim(), groups.join(""))) {
      return { offset, gap, groups, hasText };
    }
  }
}

function showsBytes(column: string, digits: string): boolean {
  const bytes = (digits.match(/../g) ?? []).map((pair) => parseInt(pair, 16));
  const bare = column.replace(/^[|>](.*)[|<]$/, "$1").trim();
  const expected = bytes.filter((byte) => byte !== 0x20);
  return [column, bare].some((text) => {
    const shown = [...text.replace(/\s/g, "")];
    return text.length <= bytes.length + 1 && shown.length === expected.length &&
      shown.every((one, at) => /[^!-~]|\./.test(one) || one.charCodeAt(0) === expected[at]);
  });
}
