/// <reference lib="dom" />
import type { Connection } from "../connection.ts";
import { element } from "../dom.ts";
import { VirtualList } from "./virtual_list.ts";

const MAX_BYTES = 1024 * 1024;
const WIDE_PIXELS = 640;

/** A port's raw bytes as a hex dump. Offsets count from the first byte that the port received. */
export class HexView {
  readonly list: VirtualList;
  #bytes = new Uint8Array();
  #start = 0;
  #perRow = 16;

  constructor(scroller: HTMLElement, onFollow: () => void) {
    const offsetAt = (index: number): number =>
      (Math.floor(this.#start / this.#perRow) + index) * this.#perRow;
    this.list = new VirtualList(scroller, {
      count: () => this.size === 0 ? 0 : Math.ceil((this.#end - offsetAt(0)) / this.#perRow),
      keyAt: offsetAt,
      versionAt: (index) => Math.min(this.#perRow, this.#end - offsetAt(index)),
      render: (index) => this.#render(offsetAt(index)),
    }, onFollow);
    new ResizeObserver(() => {
      this.#perRow = scroller.clientWidth < WIDE_PIXELS ? 8 : 16;
      this.list.redraw();
    }).observe(scroller);
  }

  get size(): number {
    return this.#bytes.length;
  }

  get #end(): number {
    return this.#start + this.size;
  }

  /** Empties the view. It fills again with the next bytes, or with all that the server has. */
  clear(from: "next" | "oldest"): void {
    this.#start = from === "next" ? this.#end : 0;
    this.#bytes = new Uint8Array();
    this.list.redraw();
  }

  async load(connection: Connection, port: string, stopped: AbortSignal): Promise<void> {
    const query = new URLSearchParams({ port, from: String(this.#end) });
    const response = await connection.request(`raw?${query}`);
    const added = new Uint8Array(await response.arrayBuffer());
    if (stopped.aborted || added.length === 0) return;
    const offset = Number(response.headers.get("x-offset"));
    // After a hole the old bytes go, so that the dump never joins bytes that were not neighbours.
    const room = offset === this.#end ? Math.max(0, MAX_BYTES - added.length) : 0;
    const kept = this.#bytes.subarray(Math.max(0, this.size - room));
    this.#bytes = new Uint8Array(kept.length + added.length);
    this.#bytes.set(kept);
    this.#bytes.set(added, kept.length);
    this.#start = offset - kept.length;
    this.list.update();
  }

  #render(offset: number): HTMLElement {
    const hex = element("span", "hex-bytes");
    let characters = "";
    for (let column = 0; column < this.#perRow; column++) {
      const byte: number | undefined = this.#bytes[offset + column - this.#start];
      const digits = byte?.toString(16).padStart(2, "0") ?? "  ";
      const printable = byte >= 0x20 && byte < 0x7f;
      const cell = printable ? digits : element("span", byte > 0x7f ? "high" : "control", digits);
      hex.append(cell, column === 7 ? "  " : " ");
      characters += printable ? String.fromCharCode(byte) : byte === undefined ? " " : "·";
    }
    const position = element("span", "hex-offset", offset.toString(16).padStart(8, "0"));
    return element("div", "hex-row", position, hex, element("span", "hex-text", characters));
  }
}
