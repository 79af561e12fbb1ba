import { countLines, type LineBatch, markerKindAt } from "../../lib/analysis/line.ts";
import { Timeline, type TimelineEvent } from "../../lib/analysis/timeline.ts";

/** A timeline with the line numbers and the clock that capture would give it. */
export class FedTimeline extends Timeline {
  readonly events: TimelineEvent[] = [];
  readonly batches: LineBatch[] = [];
  now = 1_000_000;
  #next = 1;

  print(text: string, marker: LineBatch["marker"] = false): this {
    const whole = text.endsWith("\n") ? text : `${text}\n`;
    const count = countLines(whole);
    const batch = { first: this.#next, count, time: this.now, text: whole, marker };
    this.#next += count;
    this.batches.push(batch);
    this.events.push(...this.feed(batch));
    return this;
  }

  mark(text: string): this {
    return this.print(text, markerKindAt(text, 0));
  }

  wait(ms: number): this {
    this.now += ms;
    return this;
  }

  silence(unfinished?: string): this {
    this.events.push(...this.settle(unfinished, this.now));
    return this.wait(300);
  }

  get eventTypes(): string[] {
    return this.events.map((event) => event.type);
  }
}

export function espBoot(reason = "0xc (SW_CPU_RESET)"): string {
  return `ets Jun  8 2016 00:22:57\n\nrst:${reason},boot:0x13 (SPI_FAST_FLASH_BOOT)\n` +
    "I (29) boot: ESP-IDF v5.2.1 2nd stage bootloader\n";
}
