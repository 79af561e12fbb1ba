export const SPANS_PER_PORT = 32;

/** One stretch of capture on a port. A board may be swapped between two, so ids last for one. */
export interface Span {
  readonly serial: number;
  readonly port: string;
  readonly from: number;
  /** `Infinity` while it lasts. */
  until: number;
}

/** When each port was being captured. */
export class Spans {
  readonly #byPort = new Map<string, Span[]>();
  #opened = 0;

  setCapturing(port: string, capturing: boolean, time: number): void {
    const spans = this.#byPort.get(port) ?? [];
    if (capturing === this.isCapturing(port)) return;
    if (capturing) {
      const span = { serial: ++this.#opened, port, from: time, until: Infinity };
      this.#byPort.set(port, [...spans.slice(1 - SPANS_PER_PORT), span]);
    } else {
      spans.at(-1)!.until = time;
    }
  }

  isCapturing(port: string): boolean {
    return this.#byPort.get(port)?.at(-1)?.until === Infinity;
  }

  /** The span that a line of this port belongs to. A port's first line proves its capture. */
  current(port: string, time: number): Span {
    if (!this.#byPort.has(port)) this.setCapturing(port, true, time);
    return this.#byPort.get(port)!.at(-1)!;
  }

  /** The span whose ids hold at `time`: the last one begun by then, or else the first. */
  at(port: string, time: number): Span | undefined {
    const spans = this.#byPort.get(port);
    return spans?.findLast((span) => span.from <= time) ?? spans?.[0];
  }
}
