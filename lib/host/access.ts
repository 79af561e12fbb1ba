import type { Settings } from "../config/settings.ts";
import { callerToken, PROOF_HEADER, proofOf, RUN_HEADER } from "./handshake.ts";
import { HOSTNAME } from "./lock_address.ts";
import { refusal } from "./responses.ts";
import { derivedToken, isSameToken, LastingToken, randomToken } from "./tokens.ts";

/** `process` can read the token file. `viewer` has a link, which the model sees too. */
export type Caller = "process" | "viewer";

/** Decides who may use the host's API. */
export class Access {
  /** The viewer's address, with a token that lasts for this run. */
  readonly link: string;
  readonly run: string = crypto.randomUUID();
  readonly #port: number;
  readonly #url: URL;
  readonly #linkToken = randomToken();
  readonly #lasting: LastingToken;

  constructor({ web, stateFolder }: Settings) {
    this.#port = web.port;
    this.#url = new URL(`http://${HOSTNAME}:${web.port}`);
    this.#lasting = new LastingToken(stateFolder);
    this.link = `${this.#url}#token=${this.#linkToken}`;
  }

  /** What a browser keeps once it has shown a link, so that a bookmark works. */
  browserToken(): string {
    return derivedToken(this.#lasting.current(), "browser");
  }

  /** The answer for a request that another site, or a name that resolves here, has caused. */
  refuseForeign({ headers, url }: Request): Response | undefined {
    const { host, origin } = this.#url;
    if (headers.get("host") !== host) {
      const typed = url === `http://localhost:${this.#port}/`;
      return typed ? Response.redirect(origin) : refusal(403, `Use ${origin}.`);
    }
    if ((headers.get("origin") ?? origin) !== origin) return refusal(403, "Foreign origin.");
  }

  /** A caller sends a token only to a listener that has given this answer. */
  prove(nonce: string): Response {
    const proof = proofOf(this.#lasting.current(), this.#port, this.run, nonce);
    return new Response(null, { headers: { [PROOF_HEADER]: proof, [RUN_HEADER]: this.run } });
  }

  identify({ headers }: Request): Caller | undefined {
    const given = headers.get("authorization")?.replace(/^Bearer /i, "") ?? "";
    if (isSameToken(given, callerToken(this.#lasting.current(), this.run))) return "process";
    if (isSameToken(given, this.#linkToken) || isSameToken(given, this.browserToken())) {
      return "viewer";
    }
  }
}
