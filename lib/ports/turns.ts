import { settlesWithin } from "../common/deadline.ts";

/** One use of a port that nothing else may write into. */
export interface Operation {
  readonly name: string;
  readonly signal: AbortSignal;
  /** Set by the work, and shown by status and in progress notifications. */
  progress: string;
  /** It may take minutes, so other writes are refused and not queued. */
  lengthy: boolean;
  cancel(): void;
  /** Passes the turn on. A result is kept for status to show. */
  finish(result?: string): void;
  readonly finished: Promise<void>;
}

/** Serialises the writes on one port. Reads and waits never come here. */
export class Turns {
  current: Operation | undefined;
  /** The outcome of the latest operation whose call had returned before it ended. */
  lastResult: { name: string; text: string } | undefined;
  #queue: (() => void)[] = [];

  /** Rejects with the signal's reason, or when a lengthy operation has the port. */
  async take(name: string, signal: AbortSignal): Promise<Operation> {
    for (; this.current; signal.throwIfAborted()) {
      if (this.current.lengthy) {
        throw new Error(
          `busy: ${this.current.name} is running on this port, so nothing was sent. ` +
            "Follow it with get_serial_status, or stop it with cancel_operation.",
        );
      }
      await this.#nextTurn(signal);
    }
    signal.throwIfAborted();
    this.lastResult = undefined;
    return this.current = createOperation(name, (text) => {
      if (text !== undefined) this.lastResult = { name, text };
      this.current = undefined;
      for (const wake of this.#queue.splice(0)) wake();
    });
  }

  /** Cancels the running operation, and gives it a moment to wind down. */
  async stop(limitMs: number = 500): Promise<void> {
    const operation = this.current;
    operation?.cancel();
    if (operation) await settlesWithin(limitMs, operation.finished);
  }

  #nextTurn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        signal.removeEventListener("abort", wake);
        resolve();
      };
      signal.addEventListener("abort", wake);
      this.#queue.push(wake);
    });
  }
}

/** On its own, for the one write that does not wait its turn: an interrupt key. */
export function createOperation(name: string, onFinish?: (result?: string) => void): Operation {
  const controller = new AbortController();
  const finished = Promise.withResolvers<void>();
  return {
    name,
    signal: controller.signal,
    progress: "",
    lengthy: false,
    cancel: () => controller.abort(new Error("It was cancelled.")),
    finish(result): void {
      onFinish?.(result);
      finished.resolve();
    },
    finished: finished.promise,
  };
}
