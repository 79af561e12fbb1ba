import { RpcPeer } from "../common/rpc.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { PortRegistry } from "../ports/port_registry.ts";
import { TabStream } from "./tab_stream.ts";
import type { ServerEnd, StreamMessage, TabEnd } from "./wire.ts";

const TICK_MS = 16;
const HEARTBEAT_MS = 1000;
/** The share of the time between two messages that may go into annotating lines, and the most. */
const WORK_SHARE = 0.2;
const MAX_WORK_MS = 10;
/** The first and the last message take longer, and so does waiting for the last to arrive. */
export const FULL_WORK_MS = 100;

export interface TabOptions {
  registry: PortRegistry;
  owner: StreamMessage["owner"];
  answers: ServerEnd;
  /** Whether the token that opened the socket still counts. */
  isAllowed(): boolean;
  onClose(): void;
}

/**
 * One tab's WebSocket, which a browser does not count among its six connections to a server. News
 * go out one message at a time, so a tab that stops reading costs a full queue per port and no work.
 */
export class TabSocket {
  readonly #socket: WebSocket;
  readonly #peer: RpcPeer<TabEnd>;
  readonly #stream: TabStream;
  #state: "opening" | "idle" | "sending" | "closed" = "opening";
  #due = false;
  #lastTick?: number;
  #lastSent = 0;

  constructor(socket: WebSocket, { registry, owner, answers, isAllowed, onClose }: TabOptions) {
    this.#socket = socket;
    this.#peer = new RpcPeer((message) => {
      if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
    }, Object.assign(Object.create(null), answers));
    this.#stream = new TabStream(registry, owner, () => this.#wake());
    const heartbeat = setInterval(
      () => isAllowed() ? this.#wake() : this.#finish({ end: "unauthorized" }),
      HEARTBEAT_MS,
    );
    socket.onopen = () => this.#rest();
    socket.onmessage = ({ data }) => {
      try {
        this.#peer.receive(JSON.parse(data));
      } catch {
        socket.close();
      }
    };
    socket.onclose = socket.onerror = () => {
      this.#state = "closed";
      clearInterval(heartbeat);
      this.#stream[Symbol.dispose]();
      this.#peer.close(new Error("The tab has gone."));
      onClose();
    };
  }

  /** Sends the last lines, which closing the ports has just added, and says why it ends. */
  close(released: boolean): Promise<void> {
    const last = this.#stream.take(FULL_WORK_MS, true);
    return this.#finish({ ...last, end: released ? "released" : "offline" });
  }

  async #finish(message: StreamMessage): Promise<void> {
    this.#state = "closed";
    await settlesWithin(FULL_WORK_MS, this.#send(message).catch(() => {}));
    this.#socket.close();
  }

  #wake(): void {
    this.#due = true;
    if (this.#state !== "idle") return;
    this.#state = "sending";
    const wait = Math.max(0, (this.#lastTick ?? 0) + TICK_MS - performance.now());
    // A fault ends this socket and nothing else. The tab connects again.
    setTimeout(() => this.#tick().then(() => this.#rest(), () => this.#socket.close()), wait);
  }

  #rest(): void {
    if (this.#state === "closed") return;
    this.#state = "idle";
    if (this.#due || this.#stream.hasMore) this.#wake();
  }

  async #tick(): Promise<void> {
    if (this.#state === "closed") return;
    const now = performance.now();
    const message = this.#stream.take(
      this.#lastTick === undefined
        ? FULL_WORK_MS
        : Math.min(MAX_WORK_MS, (now - this.#lastTick) * WORK_SHARE),
    );
    this.#due = false;
    this.#lastTick = now;
    if (!Object.values(message).some(Boolean) && now - this.#lastSent < HEARTBEAT_MS) return;
    this.#lastSent = now;
    await this.#send(message);
  }

  async #send(message: StreamMessage): Promise<void> {
    await this.#peer.remote.receive(message);
  }
}
