/** What the owner and the processes that call it agree on. */
import { derivedToken } from "./tokens.ts";

export const PROOF_PATH = "/api/proof";
export const PROOF_HEADER = "x-uartlens-proof";
export const RUN_HEADER = "x-uartlens-run";
/** The status of every answer from an owner that is letting go. */
export const LEAVING = 503;
/** How often an owner that works on a long call shows that it is alive. */
export const HEARTBEAT_MS = 500;

export interface HostInfo {
  client: string;
  pid: number;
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
