import { messageOf } from "./errors.ts";

/** A cancelled call gets this long to wind down and answer. */
const WIND_DOWN_MS = 2000;

/** The second argument of every method that can be called from another thread or process. */
export interface RpcContext<Event = never> {
  signal: AbortSignal;
  /** Tells the caller something before the answer. */
  emit(event: Event): void;
}

export const NO_CONTEXT: RpcContext<unknown> = {
  signal: new AbortController().signal,
  emit: () => {},
};

export type RpcMessage =
  | { type: "call"; id: number; method: string; args: unknown }
  | { type: "cancel"; id: number }
  | { type: "event" | "result"; id: number; value: unknown }
  | { type: "error"; id: number; message: string };

type Method = (args: unknown, context: RpcContext<unknown>) => unknown;

interface Pending {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  emit(event: unknown): void;
}

/**
 * One end of a two-way link. It serves the methods of `local`, and `remote` calls those of the
 * other end. Each takes one argument of plain data and an `RpcContext`, so the same object can be
 * called directly where both ends are in one thread.
 */
export class RpcPeer<Remote> {
  readonly remote: Remote = new Proxy({}, {
    get: (_, method: string) =>
      // With a `then` it would pass for a promise.
      method === "then"
        ? undefined
        : (args: unknown, context = NO_CONTEXT) => this.#request(method, args, context),
  }) as Remote;
  readonly #pending = new Map<number, Pending>();
  readonly #serving = new Map<number, AbortController>();
  #lastId = 0;
  #closedBecause: Error | undefined;

  constructor(
    private readonly send: (message: RpcMessage) => void,
    private readonly local: object,
  ) {}

  receive(message: RpcMessage): void {
    const { id } = message;
    switch (message.type) {
      case "call":
        return void this.#serve(id, message.method, message.args);
      case "cancel":
        return this.#serving.get(id)?.abort(new Error("It was cancelled."));
      case "event":
        return this.#pending.get(id)?.emit(message.value);
      case "result":
        return this.#pending.get(id)?.resolve(message.value);
      case "error":
        return this.#pending.get(id)?.reject(new Error(message.message));
    }
  }

  /** Fails the calls that are under way, in both directions. */
  close(reason: Error): void {
    this.#closedBecause ??= reason;
    for (const { reject } of this.#pending.values()) reject(reason);
    for (const controller of this.#serving.values()) controller.abort(reason);
  }

  async #request(method: string, args: unknown, context: RpcContext<unknown>): Promise<unknown> {
    const { signal, emit } = context;
    signal.throwIfAborted();
    if (this.#closedBecause) throw this.#closedBecause;
    const id = ++this.#lastId;
    const { promise, resolve, reject } = Promise.withResolvers();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const cancel = (): void => {
      this.#post({ type: "cancel", id });
      timer = setTimeout(() => reject(signal.reason), WIND_DOWN_MS);
    };
    this.#pending.set(id, { resolve, reject, emit });
    signal.addEventListener("abort", cancel);
    try {
      this.#post({ type: "call", id, method, args });
      return await promise;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", cancel);
      this.#pending.delete(id);
    }
  }

  async #serve(id: number, name: string, args: unknown): Promise<void> {
    const controller = new AbortController();
    const emit = (value: unknown): void => this.#post({ type: "event", id, value });
    this.#serving.set(id, controller);
    try {
      const method = (this.local as Record<string, Method>)[name];
      const value = await method.call(this.local, args, { signal: controller.signal, emit });
      this.#post({ type: "result", id, value });
    } catch (error) {
      this.#post({ type: "error", id, message: messageOf(error) });
    } finally {
      this.#serving.delete(id);
    }
  }

  #post(message: RpcMessage): void {
    if (!this.#closedBecause) this.send(message);
  }
}

/** One object with the methods of both. */
export function withMethods<Base extends object, More extends object>(
  base: Base,
  more: More,
): Base & More {
  return new Proxy(base, {
    get(_, name): unknown {
      const holder = name in more ? more : base;
      return (Reflect.get(holder, name) as Method | undefined)?.bind(holder);
    },
  }) as Base & More;
}
