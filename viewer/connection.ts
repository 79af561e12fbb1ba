/// <reference lib="dom" />
import { delay } from "../lib/common/time.ts";
import type { StreamMessage } from "../lib/web/wire.ts";

export type ConnectionState = "connecting" | "live" | "offline" | "released" | "unauthorized";

const TOKEN_KEY = "uartlens.token";
const RETRY_MS = 500;
/** Several heartbeats. A suspended server accepts a connection and then says nothing. */
const SILENCE_MS = 15_000;

/** The page's only way to the server: signs in, follows the stream and comes back after a break. */
export class Connection {
  #state: ConnectionState = "connecting";
  #linkToken?: string;
  #attempt = new AbortController();
  readonly #onState: (state: ConnectionState) => void;

  constructor(onState: (state: ConnectionState) => void) {
    this.#onState = onState;
    this.#takeLinkToken();
    // A new link that is pasted into an open tab does not load the page again.
    addEventListener("hashchange", () => this.#takeLinkToken());
  }

  async follow(onMessage: (message: StreamMessage) => void): Promise<never> {
    for (;;) {
      this.#attempt = new AbortController();
      try {
        await this.#signIn();
        await this.#readStream(onMessage);
      } catch {
        // Whatever broke, the cure is to connect again. The state tells the person.
      }
      if (this.#state === "live" || this.#state === "connecting") this.#setState("offline");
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
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  async json<Reply>(path: string, query: Record<string, string> = {}): Promise<Reply> {
    return (await this.request(`${path}?${new URLSearchParams(query)}`)).json();
  }

  async release(): Promise<void> {
    await this.request("release", { method: "POST" });
    this.#setState("released");
    this.#attempt.abort();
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
    if (response.ok) localStorage.setItem(TOKEN_KEY, (await response.json()).token);
    this.#linkToken = undefined;
  }

  async #readStream(onMessage: (message: StreamMessage) => void): Promise<void> {
    const attempt = this.#attempt;
    let watchdog = setTimeout(() => attempt.abort(), SILENCE_MS);
    try {
      const response = await this.request("stream", { signal: attempt.signal });
      const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
      this.#setState("live");
      let rest = "";
      for (let read = await reader.read(); !read.done; read = await reader.read()) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => attempt.abort(), SILENCE_MS);
        const messages = (rest + read.value).split("\n");
        rest = messages.pop()!;
        for (const message of messages) onMessage(JSON.parse(message));
      }
    } finally {
      clearTimeout(watchdog);
      attempt.abort();
    }
  }

  #setState(state: ConnectionState): void {
    this.#state = state;
    this.#onState(state);
  }
}

function storedToken(): string {
  return localStorage.getItem(TOKEN_KEY) ?? "";
}
