/** A port as binary protocols see it. Both calls reject when the port is lost. */
export interface ByteLink {
  /** Rejects with the signal's reason, or when the board stops taking bytes. */
  write(bytes: Uint8Array, signal: AbortSignal): Promise<void>;
  /** All that has arrived and was not read yet; empty if nothing comes within `timeoutMs`. */
  read(timeoutMs: number, signal: AbortSignal): Promise<Uint8Array>;
}
