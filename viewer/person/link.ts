/// <reference lib="dom" />
import { NO_CONTEXT, RpcPeer } from "../../lib/common/rpc.ts";
import { delay } from "../../lib/common/time.ts";
import type { PersonsHost, PersonsTab } from "../../lib/session/person/messages.ts";

/** In the tab's own storage, so that `viewer_url` in another tab gains nothing from it. */
const TOKEN_KEY = "uartlens.person";
const RETRY_MS = 250;
const ANSWER_MS = 5000;

/** Keeps the token that a person's link was traded for. It ends with the present host. */
export function keepPersonsToken(token: string | undefined): void {
  if (token) sessionStorage.setItem(TOKEN_KEY, token);
}

/** The tab's way to write and approve. It says nothing to a listener that has not proved itself. */
export class PersonsLink {
  /** Undefined while it is not connected. */
  host: PersonsHost | undefined;
  /** Gives the token under each later host. It is never stored or sent. */
  #key: string | undefined;

  constructor(private readonly tab: PersonsTab, private readonly onChange: () => void) {}

  async keepConnected(): Promise<never> {
    for (;;) {
      const token = await this.#provenToken().catch(() => undefined);
      if (token) await this.#connect(token);
      await delay(RETRY_MS);
    }
  }

  async #provenToken(): Promise<string | undefined> {
    const stored = sessionStorage.getItem(TOKEN_KEY);
    if (!stored && !this.#key) return undefined;
    const nonce = crypto.randomUUID();
    const signal = AbortSignal.timeout(ANSWER_MS);
    const { headers } = await fetch(`/api/proof?nonce=${nonce}`, { signal });
    const derived = this.#key && await derive(this.#key, headers.get("x-uartlens-run") ?? "");
    for (const token of [derived, stored]) {
      if (token && headers.get("x-uartlens-tab-proof") === await derive(token, `proof ${nonce}`)) {
        return token;
      }
    }
    // The host that it was good for has gone.
    if (sessionStorage.getItem(TOKEN_KEY) === stored) sessionStorage.removeItem(TOKEN_KEY);
  }

  /** Resolves when the connection has ended. */
  #connect(token: string): Promise<void> {
    const socket = new WebSocket(`ws://${location.host}/api/person`, ["uartlens", token]);
    const peer = new RpcPeer<PersonsHost>((call) => socket.send(JSON.stringify(call)), this.tab);
    socket.onmessage = ({ data }) => peer.receive(JSON.parse(data));
    socket.onopen = () => {
      keepPersonsToken(token);
      peer.remote.key(undefined, NO_CONTEXT).then((key) => this.#key = key, () => {});
      this.host = peer.remote;
      this.onChange();
    };
    return new Promise((resolve) => {
      socket.onclose = () => {
        peer.close(new Error("The server has gone, and may not have sent this."));
        this.host = undefined;
        this.onChange();
        resolve();
      };
    });
  }
}

/** As the server's `derivedToken`. */
async function derive(secret: string, purpose: string): Promise<string> {
  const encoder = new TextEncoder();
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", encoder.encode(secret), hmac, false, ["sign"]);
  const bytes = new Uint8Array(await crypto.subtle.sign(hmac, key, encoder.encode(purpose)));
  return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_")
    .replaceAll("=", "");
}
