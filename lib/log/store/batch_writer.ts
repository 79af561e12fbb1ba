import type { LineBatch } from "../../analysis/line.ts";
import { messageOf } from "../../common/errors.ts";
import { settlesWithin } from "../../common/waiting.ts";

const FLUSH_AFTER_MS = 100;
const FLUSH_AT_LENGTH = 256 * 1024;
const BEHIND = { length: 1024 * 1024, ms: 20 };
const MAX_QUEUED_LENGTH = 48 * 1024 * 1024;

/** Saves batches in the background. A slow or failing disk costs saved lines, never capture. */
export class BatchWriter {
  /** Lines that were not saved. */
  unsaved = 0;
  /** Why the latest of them was not. Cleared when saving works again. */
  problem: string | undefined;
  readonly #save: (batches: LineBatch[]) => Promise<void>;
  #waiting: LineBatch[] = [];
  #waitingLength = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** The latest save, and whether it has yet to begin and so will take what is waiting. */
  #saved: Promise<void> = Promise.resolve();
  #isQueued = false;

  /** `save` removes each batch from the array once it is saved. */
  constructor(save: (batches: LineBatch[]) => Promise<void>) {
    this.#save = save;
  }

  push(batch: LineBatch): void {
    if (this.#waitingLength > MAX_QUEUED_LENGTH) return this.#drop([batch], "the disk is too slow");
    // Colours are not saved, and would double what waits.
    this.#waiting.push(batch.styled ? { ...batch, styled: undefined } : batch);
    this.#waitingLength += batch.text.length;
    if (this.#waitingLength >= FLUSH_AT_LENGTH) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), FLUSH_AFTER_MS);
  }

  /** Gives a disk that is falling behind a moment, so that a flood does not pile up in memory. */
  async catchUp(): Promise<void> {
    if (this.#waitingLength > BEHIND.length) await settlesWithin(BEHIND.ms, this.flush());
  }

  /** Resolves once everything pushed so far is saved or counted as unsaved. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#isQueued || this.#waiting.length === 0) return this.#saved;
    this.#isQueued = true;
    return this.#saved = this.#saved.then(() => this.#saveWaiting());
  }

  /** Takes all that has come meanwhile, so that a writer that falls behind catches up. */
  async #saveWaiting(): Promise<void> {
    const batches = this.#waiting;
    [this.#waiting, this.#waitingLength, this.#isQueued] = [[], 0, false];
    try {
      await this.#save(batches);
      this.problem = undefined;
    } catch (error) {
      this.#drop(batches, messageOf(error));
    }
  }

  #drop(batches: LineBatch[], problem: string): void {
    for (const { count } of batches) this.unsaved += count;
    this.problem = problem;
  }
}
