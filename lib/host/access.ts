import type { Clock } from "../common/time.ts";
import type { Settings } from "../config/settings.ts";
import { callerToken, PROOF_HEADER, proofOf, RUN_HEADER, TAB_PROOF_HEADER } from "./handshake.ts";
import { HOSTNAME } from "./lock_address.ts";
import { refusal } from "./responses.ts";
import { derivedToken, isSameToken, LastingToken, randomToken } from "./tokens.ts";

/** Long enough to start a browser, or to copy a link into one. */
const PERSONS_LINK_MS = 120_000;

/**
 * `process` can read the token file. `viewer` has a link, which the model may have too. `person` is
 * a tab that was opened with a person's link.
 */
export type Caller = "process" | "viewer" | "person";

/** Decides who may use the host's API. */
export class Access {
  /** The viewer's address, with a token that lasts for this run. */
  readonly link: string;
  readonly run: string = crypto.randomUUID();
  readonly #port: number;
  readonly #url: URL;
  readonly #linkToken = randomToken();
  readonly #lasting: LastingToken;
  /** The tokens of the person's links that have not been used, and when each was made. */
  readonly #personsLinks = new Map<string, number>();

  constructor({ web, stateFolder }: Settings, private readonly clock: Clock) {
    this.#port = web.port;
    this.#url = new URL(`http://${HOSTNAME}:${web.port}`);
    this.#lasting = new LastingToken(stateFolder);
    this.link = `${this.#url}#token=${this.#linkToken}`;
  }

  /** It works once, and soon expires. */
  newPersonsLink(): string {
    const token = randomToken();
    this.#personsLinks.set(token, this.clock());
    return `${this.#url}#token=${token}`;
  }

  /** Trades a link's token for those that the browser keeps. It uses a person's link up. */
  signIn(request: Request): { token: string; person?: string } {
    const isPerson = this.#personsLinks.delete(tokenOf(request));
    return { token: this.#browserToken(), person: isPerson ? this.#personsToken() : undefined };
  }

  /**
   * What a person's tab works out its token from, under each later host. The tab keeps it in memory
   * and never sends it.
   */
  tabKey(): string {
    return derivedToken(this.#lasting.current(), `tab ${this.#port}`);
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
    const headers = {
      [PROOF_HEADER]: proof,
      [RUN_HEADER]: this.run,
      [TAB_PROOF_HEADER]: derivedToken(this.#personsToken(), `proof ${nonce}`),
      "cache-control": "no-store",
    };
    return new Response(null, { headers });
  }

  identify(request: Request): Caller | undefined {
    const given = tokenOf(request);
    if (isSameToken(given, callerToken(this.#lasting.current(), this.run))) return "process";
    if (isSameToken(given, this.#personsToken())) return "person";
    for (const [token, made] of this.#personsLinks) {
      if (this.clock() - made > PERSONS_LINK_MS) this.#personsLinks.delete(token);
    }
    const readers = [this.#linkToken, this.#browserToken(), ...this.#personsLinks.keys()];
    if (readers.some((token) => isSameToken(given, token))) return "viewer";
  }

  /** It lasts, so that a bookmark works. It only reads. */
  #browserToken(): string {
    return derivedToken(this.#lasting.current(), "browser");
  }

  /** It ends with this run, so it is of no use to whatever listens here next. */
  #personsToken(): string {
    return derivedToken(this.tabKey(), this.run);
  }
}

/** A browser can set only one header on a WebSocket, and names the token there as a protocol. */
function tokenOf({ headers }: Request): string {
  return headers.get("authorization")?.replace(/^Bearer /i, "") ??
    headers.get("sec-websocket-protocol")?.split(",").at(-1)?.trim() ?? "";
}
