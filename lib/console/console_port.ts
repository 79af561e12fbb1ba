import type { PortLog } from "../log/port_log.ts";
import type { Dialogue } from "./dialogue.ts";
import type { SentText } from "./sent_text.ts";

/** `waiting` is a port that is wanted and cannot be had now. It is tried again by itself. */
export type PortState = "opening" | "open" | "waiting" | "closed" | "lent";

/** What typing and waiting need of a port. */
export interface ConsolePort {
  readonly log: PortLog;
  readonly dialogue: Dialogue;
  readonly sentText: SentText;
  readonly state: PortState;
  /** Aborts when the present connection ends; already aborted when there is none. */
  readonly connection: AbortSignal;
  /** The line end and the gap between characters, where the user has set them. */
  readonly eol: string | undefined;
  readonly charDelayMs: number | undefined;
  onChange(listener: () => void): () => void;
  /** What is not `isText` is no part of a command line. */
  write(bytes: Uint8Array, signal?: AbortSignal, options?: { isText: boolean }): Promise<void>;
}
