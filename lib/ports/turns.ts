import { settlesWithin, untilCalled } from "../common/waiting.ts";

/** One use of a port that nothing else may write into. */
export interface Operation {
  readonly name: string;
  readonly signal: AbortSignal;
  /** Set by the work, and shown by status and in progress notifications. */
  progress: string;
  /** It may take minutes, so other writes are refused and not queued. */
  lengthy: boolean;
  cancel(): void;
  /** Passes the turn on. */
  finish(): void;
  readonly finished: Promise<void>;
}

/** Serialises the writes on one port. Reads and waits never come here. */
export class Turns {
  current: Operation | undefined;
  #queue: (() => void)[] = [];

  /** Rejects with the signal's reason, or when a lengthy operation has the port. */
  async take(name: string, signal: AbortSignal): Promise<Operation> {
    while (this.current) {
      if (this.current.lengthy) {
        throw new Error(
          `busy: ${this.current.name} is running on this port, so nothing was sent. ` +
            "Follow it with get_serial_status, or stop it with cancel_operation.",
        );
      }
      await untilCalled(signal, (wake) => this.#queue.push(wake));
    }
    signal.throwIfAborted();
    return this.current = createOperation(name, () => {
      this.current = undefined;
      for (const wake of this.#queue.splice(0)) wake();
    });
  }

  /** Gives the present turn to another port's operation, until that has finished. */
  handTo(operation: Operation): void {
    operation.finished.then(this.current!.finish);
    this.current = operation;
  }

  /** Cancels the running operation, and gives it a moment to wind down. */
  async stop(limitMs: number = 500): Promise<void> {
    const operation = this.current;
    operation?.cancel();
    if (operation) await settlesWithin(limitMs, operation.finished);
  }
}

/** On its own, for the one write that does not wait its turn: an interrupt key. */
export function createOperation(name: string, onFinish?: () => void): Operation {
  const controller = new AbortController();
  const finished = Promise.withResolvers<void>();
  return {
    name,
    signal: controller.signal,
    progress: "",
    lengthy: false,
    cancel: () => controller.abort(new Error("It was cancelled.")),
    finish(): void {
      onFinish?.();
      onFinish = undefined;
      finished.resolve();
    },
    finished: finished.promise,
  };
}
