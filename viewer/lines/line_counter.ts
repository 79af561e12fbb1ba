import type { Filter } from "../../lib/web/line_rules.ts";
import { type Counts, type LineReader, NO_COUNTS } from "./line_reader.ts";
import { availableAfter, type Port, progressOf } from "./line_store.ts";

interface PortCount {
  /** What the counts depend on besides new lines. */
  basis?: string;
  upTo: number;
  /** Undefined until the first count is done. */
  counts?: Counts;
  busy: boolean;
}

/** Counts the lines that pass a filter in whole logs, and then only the new ones. */
export class LineCounter {
  readonly #ports = new WeakMap<Port, PortCount>();
  readonly #stopped = new AbortController();
  readonly #reader: LineReader;
  readonly #filter?: Filter;
  readonly #onChange: () => void;

  constructor(reader: LineReader, filter: Filter | undefined, onChange: () => void) {
    this.#reader = reader;
    this.#filter = filter;
    this.#onChange = onChange;
  }

  /** The sum so far, or undefined while some of it is not known. Asking keeps it up to date. */
  of(ports: Port[], isLive: boolean): Counts | undefined {
    const all = ports.map((port) => this.#update(port, isLive).counts);
    const sum = { ...NO_COUNTS };
    for (const counts of all) {
      if (!counts) return undefined;
      addTo(sum, counts);
    }
    return sum;
  }

  stop(): void {
    this.#stopped.abort();
  }

  #update(port: Port, isLive: boolean): PortCount {
    const state = this.#ports.get(port) ?? { upTo: 0, busy: false };
    this.#ports.set(port, state);
    const basis = [port.revision, port.connections, port.cleared, availableAfter(port), isLive]
      .join();
    const to = progressOf(port).last;
    const isAnew = basis !== state.basis;
    if (state.busy || !isAnew && to <= state.upTo) return state;
    state.busy = true;
    const span = { since: isAnew ? port.cleared : Math.max(state.upTo, port.cleared), to };
    this.#reader.count(port, span, this.#filter, this.#stopped.signal).then((counts) => {
      if (!isAnew) addTo(counts, state.counts!);
      Object.assign(state, { basis, upTo: to, counts, busy: false });
      this.#onChange();
      // What stops a count stops the reading of rows too, which reports it.
    }, () => state.busy = false);
    return state;
  }
}

function addTo(sum: Counts, more: Counts): void {
  for (const kind of Object.keys(NO_COUNTS) as (keyof Counts)[]) sum[kind] += more[kind];
}
