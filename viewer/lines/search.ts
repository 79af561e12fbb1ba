/// <reference lib="dom" />
import type { Range } from "../../lib/analysis/line_details.ts";
import { SLOW_REGEX } from "../../lib/web/line_rules.ts";
import type { SearchRequest } from "./search_worker.ts";

const PATIENCE_MS = 1000;

export function matchesIn(text: string, pattern: RegExp): Range[] {
  return [...text.matchAll(new RegExp(pattern, `${pattern.flags}g`))]
    .map((match) => ({ start: match.index, end: match.index + match[0].length }));
}

/** Runs a person's regex in a worker, because only a worker can be stopped in mid-match. */
export class RegexRunner {
  #worker?: Promise<Worker>;
  #turn: Promise<unknown> = Promise.resolve();

  constructor() {
    // Started early: its script cannot be loaded once the server has gone away.
    this.#started().catch(() => {});
  }

  /** The first match in each text. A call that is aborted before its turn costs nothing. */
  firstMatches(
    pattern: RegExp,
    texts: string[],
    signal: AbortSignal,
  ): Promise<(Range | undefined)[]> {
    const matches = this.#turn.then(() => {
      signal.throwIfAborted();
      return this.#run(pattern, texts);
    });
    this.#turn = matches.catch(() => {});
    return matches;
  }

  async #run(pattern: RegExp, texts: string[]): Promise<(Range | undefined)[]> {
    const worker = await this.#started();
    const ranges = await new Promise<Int32Array>((resolve, reject) => {
      const timer = setTimeout(() => {
        worker.terminate();
        this.#worker = undefined;
        reject(new Error(SLOW_REGEX));
      }, PATIENCE_MS);
      worker.onmessage = ({ data }) => {
        clearTimeout(timer);
        resolve(data);
      };
      worker.postMessage({ pattern, text: texts.join("\n") } satisfies SearchRequest);
    });
    return texts.map((_, index) =>
      ranges[index * 2] < 0 ? undefined : { start: ranges[index * 2], end: ranges[index * 2 + 1] }
    );
  }

  #started(): Promise<Worker> {
    return this.#worker ??= new Promise((resolve, reject) => {
      const worker = new Worker("/viewer/lines/search_worker.ts", { type: "module" });
      worker.onmessage = () => resolve(worker);
      worker.onerror = () => {
        this.#worker = undefined;
        reject(new Error("Regex search needs the server. Plain search still works"));
      };
    });
  }
}
