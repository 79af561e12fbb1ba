/// <reference lib="dom" />
import type { Connection } from "../connection.ts";
import { element } from "../dom.ts";
import { counted } from "../format.ts";
import { download } from "./save_log.ts";
import { VirtualList } from "./virtual_list.ts";

/** Bytes that were neighbours. */
interface Run {
  start: number;
  bytes: Uint8Array<ArrayBuffer>;
}

/** Of one run, the part that lies in the row at `offset`. */
interface HexRow {
  run: Run;
  offset: number;
}

const MAX_BYTES = 4 * 1024 * 1024;
const WIDE_PIXELS = 640;

const endOf = ({ start, bytes }: Run): number => start + bytes.length;
const inHex = (value: number, digits: number): string => value.toString(16).padStart(digits, "0");

/** A port's raw bytes as a hex dump. Offsets count from the first byte that the port received. */
export class HexView {
  readonly list: VirtualList<HexRow>;
  #runs: Run[] = [];
  /** Clear hides the bytes before this offset. */
  #cleared = 0;
  #perRow = 16;

  constructor(scroller: HTMLElement, onFollow: () => void) {
    const placeOf = ({ run, offset }: HexRow): number => Math.max(offset, run.start);
    this.list = new VirtualList(scroller, {
      count: () => this.#count,
      at: (index) => this.#rowAt(index),
      idOf: placeOf,
      compare: (a, b) => placeOf(a) - placeOf(b),
      versionAt: (index) => {
        const { run, offset } = this.#rowAt(index);
        return Math.min(this.#perRow, endOf(run) - offset);
      },
      render: (index) => this.#render(this.#rowAt(index)),
    }, onFollow);
    new ResizeObserver(() => {
      this.#perRow = scroller.clientWidth < WIDE_PIXELS ? 8 : 16;
      this.list.redraw();
    }).observe(scroller);
  }

  get size(): number {
    return this.#runs.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }

  get #end(): number {
    return this.#runs.length > 0 ? endOf(this.#runs.at(-1)!) : this.#cleared;
  }

  get #count(): number {
    return this.#runs.reduce((sum, run) => sum + this.#rowsIn(run), 0);
  }

  /** Empties the view. It fills again with the next bytes, or with all that the server has. */
  clear(from: "next" | "oldest"): void {
    this.#cleared = from === "next" ? this.#end : 0;
    this.#runs = [];
    this.list.redraw();
  }

  async load(connection: Connection, port: string, stopped: AbortSignal): Promise<void> {
    const query = new URLSearchParams({ port, from: String(this.#end) });
    const response = await connection.request(`raw?${query}`);
    const bytes = new Uint8Array(await response.arrayBuffer());
    if (!stopped.aborted) this.add(Number(response.headers.get("x-offset")), bytes);
  }

  /** Takes those of the bytes from `offset` on that it does not have yet. */
  add(offset: number, all: Uint8Array): void {
    const start = Math.max(offset, this.#end);
    const bytes = all.slice(start - offset);
    if (bytes.length === 0) return;
    const last = this.#runs.at(-1);
    if (last && start === this.#end) {
      const joined = new Uint8Array(last.bytes.length + bytes.length);
      joined.set(last.bytes);
      joined.set(bytes, last.bytes.length);
      last.bytes = joined;
    } else this.#runs.push({ start, bytes });
    for (let excess; (excess = this.size - MAX_BYTES) > 0;) {
      const [oldest] = this.#runs;
      if (excess >= oldest.bytes.length) this.#runs.shift();
      else [oldest.start, oldest.bytes] = [oldest.start + excess, oldest.bytes.slice(excess)];
    }
    this.list.update();
  }

  /** One file for each run, so that no file joins bytes that were not neighbours. */
  save(name: string): void {
    for (const { start, bytes } of this.#runs) {
      download(new Blob([bytes]), name, start > 0 ? `_from_${inHex(start, 8)}.bin` : ".bin");
    }
  }

  /** The selected rows as text, also those that are not drawn. Undefined within one row. */
  selectedText(): string | undefined {
    const ends = this.list.endsOf(getSelection()!.getRangeAt(0));
    const all = this.list.isAllSelected;
    if (!ends || !all && ends[0] === ends[1]) return undefined;
    const [from, to] = all ? [0, Infinity] : ends.map(({ item }) => item.offset);
    return Array.from({ length: this.#count }, (_, index) => this.#rowAt(index))
      .filter(({ offset }) => offset >= from && offset <= to)
      .map((row) => {
        const bytes = this.#bytesOf(row);
        const digits = bytes.map(digitsOf).join(" ");
        const gap = this.#gapBefore(row);
        return `${gap && `[GAP] ${gap}\n`}${inHex(row.offset, 8)}  ${digits}  ${textOf(bytes)}\n`;
      }).join("");
  }

  #rowsIn(run: Run): number {
    return Math.ceil(endOf(run) / this.#perRow) - Math.floor(run.start / this.#perRow);
  }

  #rowAt(index: number): HexRow {
    const run = this.#runs.find((run) => {
      if (index < this.#rowsIn(run)) return true;
      index -= this.#rowsIn(run);
    })!;
    return { run, offset: (Math.floor(run.start / this.#perRow) + index) * this.#perRow };
  }

  #bytesOf({ run, offset }: HexRow): (number | undefined)[] {
    return Array.from({ length: this.#perRow }, (_, at) => run.bytes[offset + at - run.start]);
  }

  /** In words. Empty if no byte is missing before this row. */
  #gapBefore({ run, offset }: HexRow): string {
    const previous = this.#runs[this.#runs.indexOf(run) - 1];
    const missing = run.start - (previous ? endOf(previous) : this.#cleared);
    return offset <= run.start && missing > 0 ? `${counted(missing, "byte")} no longer kept` : "";
  }

  #render(row: HexRow): HTMLElement {
    const bytes = this.#bytesOf(row);
    const hex = element("span", "hex-bytes");
    for (const [column, byte] of bytes.entries()) {
      const kind = byte === undefined || isPrintable(byte) ? "" : byte > 0x7f ? "high" : "control";
      const cell = kind ? element("span", kind, digitsOf(byte)) : digitsOf(byte);
      hex.append(cell, column === 7 ? "  " : " ");
    }
    const position = element("span", "hex-offset", inHex(row.offset, 8));
    const line = element(
      "div",
      "hex-row",
      position,
      hex,
      element("span", "hex-text", textOf(bytes)),
    );
    const gap = this.#gapBefore(row);
    return gap ? element("div", "", element("div", "divider missed", gap), line) : line;
  }
}

function isPrintable(byte: number): boolean {
  return byte >= 0x20 && byte < 0x7f;
}

function digitsOf(byte: number | undefined): string {
  return byte === undefined ? "  " : inHex(byte, 2);
}

function textOf(bytes: (number | undefined)[]): string {
  return bytes.map((byte) =>
    byte === undefined ? " " : isPrintable(byte) ? String.fromCharCode(byte) : "·"
  ).join("");
}
