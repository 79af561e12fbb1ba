import type { LineBatch } from "../analysis/line.ts";
import type { Span } from "./spans.ts";

const MAX_CHARACTERS = 512 * 1024;
/** What an entry costs besides its text, so that many tiny batches are bounded too. */
const ENTRY_OVERHEAD = 64;

export interface SpanBatch {
  span: Span;
  batch: LineBatch;
}

/** The newest batches of each port, for rules that were not there when the lines came. */
export class Backlog {
  readonly #ports = new Map<string, { entries: SpanBatch[]; size: number; cut?: true }>();

  push(span: Span, batch: LineBatch): void {
    const port = this.#ports.getOrInsertComputed(span.port, () => ({ entries: [], size: 0 }));
    port.entries.push({ span, batch: { ...batch, styled: undefined } });
    port.size += sizeOf(batch);
    while (port.size > MAX_CHARACTERS && port.entries.length > 1) {
      port.size -= sizeOf(port.entries.shift()!.batch);
      port.cut = true;
    }
  }

  /** Oldest first, with those of `older` that have already left. */
  entries(older: SpanBatch[] = []): SpanBatch[] {
    const hasLeft = ({ span, batch }: SpanBatch): boolean =>
      batch.first < (this.#ports.get(span.port)?.entries[0].batch.first ?? Infinity);
    return [...older.filter(hasLeft), ...[...this.#ports.values()].flatMap((it) => it.entries)]
      .sort((one, other) => one.batch.time - other.batch.time);
  }

  /** The time from which every port's lines are all still here. */
  get wholeSince(): number {
    const cut = [...this.#ports.values()].filter((port) => port.cut);
    return Math.max(-Infinity, ...cut.map((port) => port.entries[0].batch.time));
  }
}

function sizeOf(batch: LineBatch): number {
  return batch.text.length + ENTRY_OVERHEAD;
}
