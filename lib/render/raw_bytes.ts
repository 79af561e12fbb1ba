import type { PortLog } from "../log/port_log.ts";
import { quoted } from "../analysis/line.ts";
import { formatHex } from "../protocol/hex.ts";
import type { Body } from "../session/result.ts";
import { Budget } from "./budget.ts";

export type RawFormat = "escaped" | "hex";

const ROW_BYTES = { hex: 32, escaped: 120 };
const ESCAPES: Record<number, string> = { 0x09: "\\t", 0x0a: "\\n", 0x0d: "\\r", 0x5c: "\\\\" };

function escapeByte(byte: number): string {
  if (byte in ESCAPES) return ESCAPES[byte];
  return byte >= 0x20 && byte < 0x7f
    ? String.fromCharCode(byte)
    : `\\x${byte.toString(16).padStart(2, "0")}`;
}

function rowsOf(
  bytes: Uint8Array,
  format: RawFormat,
  rowBytes: number,
): { text: string; bytes: number }[] {
  const rows: { text: string; bytes: number }[] = [];
  for (let start = 0; start < bytes.length; start += rows.at(-1)!.bytes) {
    let row = bytes.subarray(start, start + rowBytes);
    if (format === "escaped") row = row.subarray(0, row.indexOf(0x0a) + 1 || row.length);
    const text = format === "hex" ? formatHex(row) : Array.from(row, escapeByte).join("");
    rows.push({ text: quoted(text), bytes: row.length });
  }
  return rows;
}

/** The raw bytes from the offset `from` on, or without it the newest since the last clear. */
export function rawView(
  log: PortLog,
  format: RawFormat,
  { from, cleared }: { from: number | undefined; cleared: number },
  maxRows: number,
  maxBytes: number,
): Body & { end: number } {
  const { raw } = log;
  const windowStart = Math.max(raw.start, from ?? Math.max(cleared, raw.end - maxBytes));
  const window = raw.slice(windowStart, windowStart + maxBytes);
  const rows = rowsOf(window, format, Math.min(ROW_BYTES[format], Math.ceil(maxBytes / 8)));
  if (from === undefined) rows.reverse();
  const fitting = new Budget(maxBytes).first(rows.slice(0, maxRows).map(({ text }) => text));
  const shown = rows.slice(0, fitting.length);
  if (from === undefined) shown.reverse();
  const length = shown.reduce((sum, { bytes }) => sum + bytes, 0);
  const start = from === undefined ? raw.end - length : windowStart;
  const end = start + length;
  return {
    facts: [
      `bytes: ${length}`,
      `offset: ${start}`,
      from !== undefined && from < start && `lost bytes: ${start - from}`,
      end < raw.end && `more bytes: ${raw.end - end} (offset=${end})`,
    ],
    lines: shown.map(({ text }) => text),
    end,
  };
}
