/// <reference lib="dom" />
import { RpcPeer } from "../lib/common/rpc.ts";
import { delay } from "../lib/common/time.ts";
import type { ServerEnd, StreamMessage, TabEnd } from "../lib/web/wire.ts";
import { keepPersonsToken } from "./person/link.ts";
import type { Ask } from "./lines/line_reader.ts";

export type ConnectionState = "connecting" | "live" | "offline" | "released" | "unauthorized";

const TOKEN_KEY = "uartlens.token";
const RETRY_MS = 500;
/** Several heartbeats. A suspended server accepts a connection and then says nothing. */
const SILENCE_MS = 15_000;

class Refusal extends Error {}

/** The page's only way to the server: signs in, follows the stream and comes back after a break. */
export class Connection {
  #state: ConnectionState = "connecting";
  #linkToken?: string;
  #server?: ServerEnd;
  readonly #onState: (state: ConnectionState, refusal?: string) => void;

  /** `refusal` is what a server said that answers and will not take this tab. */
  constructor(onState: (state: ConnectionState, refusal?: string) => void) {
    this.#onState = onState;
    this.#takeLinkToken();
    // A new link that is pasted into an open tab does not load the page again.
    addEventListener("hashchange", () => this.#takeLinkToken());
  }

  get isLive(): boolean {
    return this.#state === "live";
  }

  readonly ask: Ask = async (call) => {
    const server = this.#server;
    try {
      return server && await call(server);
    } catch (error) {
      if (server === this.#server) throw error;
    }
  };

  async follow(onMessage: (message: StreamMessage) => void): Promise<never> {
    for (;;) {
      let refusal: string | undefined;
      try {
        await this.#signIn();
        await this.#readStream(onMessage);
      } catch (error) {
        // Whatever broke, the cure is to connect again. The state tells the person.
        if (error instanceof Refusal) refusal = error.message;
      }
      if (this.#state !== "released" && this.#state !== "unauthorized") {
        this.#setState("offline", refusal);
      }
      await delay(RETRY_MS);
      while (this.#state === "unauthorized" && !this.#linkToken && !storedToken()) {
        await delay(RETRY_MS);
      }
    }
  }

  /** Throws the server's own words when it refuses. */
  async request(path: string, init: RequestInit = {}): Promise<Response> {
    const response = await fetch(`/api/${path}`, {
      signal: AbortSignal.timeout(SILENCE_MS),
      headers: { authorization: `Bearer ${storedToken()}` },
      ...init,
    });
    if (response.status === 401) {
      localStorage.removeItem(TOKEN_KEY);
      this.#setState("unauthorized");
    }
    if (!response.ok) throw new Refusal(await response.text());
    return response;
  }

  async release(): Promise<void> {
    // The socket brings the last lines and the news. Another tab may have been quicker.
    await this.request("release", { method: "POST" }).catch(async (error) => {
      await delay(RETRY_MS);
      if (this.#state !== "released") throw error;
    });
  }

  #takeLinkToken(): void {
    const token = new URLSearchParams(location.hash.slice(1)).get("token");
    if (!token) return;
    this.#linkToken = token;
    history.replaceState(null, "", location.pathname);
  }

  /** Trades the link's token for a lasting one. A stale link leaves a remembered browser alone. */
  async #signIn(): Promise<void> {
    if (!this.#linkToken) return;
    const response = await fetch("/api/session", {
      method: "POST",
      headers: { authorization: `Bearer ${encodeURIComponent(this.#linkToken)}` },
      signal: AbortSignal.timeout(SILENCE_MS),
    });
    if (response.ok) {
      const { token, person } = await response.json();
      localStorage.setItem(TOKEN_KEY, token);
      keepPersonsToken(person);
    }
    this.#linkToken = undefined;
  }

  async #readStream(onMessage: (message: StreamMessage) => void): Promise<void> {
    // Asked first, since a socket that is refused cannot say why.
    await this.request("ready");
    const socket = new WebSocket(`ws://${location.host}/api/stream`, ["uartlens", storedToken()]);
    const { promise: ended, resolve: end } = Promise.withResolvers();
    let watchdog = setTimeout(end, SILENCE_MS);
    const tab: TabEnd = {
      receive: (message) => {
        clearTimeout(watchdog);
        watchdog = setTimeout(end, SILENCE_MS);
        // Signing out also takes away what the tab holds.
        if (message.end === "unauthorized") return location.reload();
        this.#server = message.end ? undefined : peer.remote;
        if (message.end || !this.isLive) this.#setState(message.end ?? "live");
        try {
          onMessage(message);
        } catch (error) {
          reportError(error);
          throw error;
        }
      },
    };
    const peer = new RpcPeer<ServerEnd>((message) => socket.send(JSON.stringify(message)), tab);
    socket.onmessage = ({ data }) => peer.receive(JSON.parse(data));
    socket.onclose = end;
    await ended;
    clearTimeout(watchdog);
    this.#server = undefined;
    peer.close(new Error("The server has gone."));
    socket.close();
  }

  #setState(state: ConnectionState, refusal?: string): void {
    this.#state = state;
    this.#onState(state, refusal);
  }
}

function storedToken(): string {
  return localStorage.getItem(TOKEN_KEY) ?? "";
}
