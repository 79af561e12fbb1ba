/** What the host and the processes that call it agree on. */
import { VERSION } from "../common/version.ts";
import { derivedToken } from "./tokens.ts";

export const PROOF_PATH = "/api/proof";
export const PROOF_HEADER = "x-uartlens-proof";
export const TAB_PROOF_HEADER = "x-uartlens-tab-proof";
export const RUN_HEADER = "x-uartlens-run";
/** The status of every answer from a host that is letting go. */
export const LEAVING = 503;
/** How often a long call reports its progress, which also shows that the host is alive. */
export const PROGRESS_MS = 1000;
/** A suspended host still accepts connections, and never answers. */
export const ANSWER_MS = 3 * PROGRESS_MS;
/** Host and session must have the same. Raise the number when a message on the link changes. */
export const LINK_VERSION = `${VERSION} link 6`;

export interface HostInfo {
  client: string;
  pid: number;
  /** Its `LINK_VERSION`. The first release has none. */
  version?: string;
  /** Differs each time that the ports are taken. */
  run: string;
  viewerUrl?: string;
  /** Set while `uartlens lend` holds the lock and no port. */
  lending: boolean;
}

/** Shows that a listener knows the lasting token. One on another port cannot be asked for it. */
export function proofOf(lasting: string, port: number, run: string, nonce: string): string {
  return derivedToken(lasting, `proof ${port} ${run} ${nonce}`);
}

/** What a caller sends. It is good for one run, so the lasting token never leaves its file. */
export function callerToken(lasting: string, run: string): string {
  return derivedToken(lasting, `caller ${run}`);
}

export function lendingMessage(lender: string): string {
  return `busy: ${lender} has lent the ports to a flasher. Wait until it ends.`;
}
