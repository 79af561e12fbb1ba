// What the server and the page send each other. Types only: the page imports this file too.

import type { Level } from "../analysis/levels.ts";

export interface WireLine {
  text: string;
  /** The text with its colour sequences, when it had any. */
  styled?: string;
  level?: Level;
  tag?: string;
  success?: boolean;
  /** Equal for lines that differ only in their values. */
  shape: number;
}

/** Lines of one port, numbered from `first`. A hole before `first` is lines that were dropped. */
export interface WireBatch {
  port: string;
  first: number;
  time: number;
  marker: boolean;
  lines: WireLine[];
}

/** A line of the buffer view. */
export interface WireEntry extends WireLine {
  number: number;
  time: number;
  marker: boolean;
  /** How many lines the agent sees folded into this one, itself included. */
  repeats?: number;
  boot?: WireBoot;
}

export interface WirePort {
  id: string;
  path: string;
  alias?: string;
  label: string;
  state: string;
  /** Such as `115200 8N1`. */
  settings: string;
}

export interface WireBoot {
  port: string;
  line: number;
  index: number;
  cause?: string;
}

export interface WireFrame {
  address?: string;
  name?: string;
  /** `file:line`. */
  source?: string;
  /** Such as `inlined` or `guess`. May be empty. */
  remark: string;
}

export interface WireCrash {
  port: string;
  line: number;
  index: number;
  time: number;
  cause: string;
  /** Device text. */
  message?: string;
  frames: WireFrame[];
  /** Why the frames have no source lines, or may have wrong ones. May be empty. */
  note: string;
}

/** One line of `/api/stream`. Parts with no news are left out; an empty message is a heartbeat. */
export interface StreamMessage {
  /** In the first message. `run` differs once line numbers may have started again. */
  owner?: { client: string; pid: number; run: string };
  ports?: WirePort[];
  /** In the order of their arrival, across ports. */
  batches?: WireBatch[];
  /** The line that each port has begun and not ended. */
  unfinished?: Record<string, string>;
  boots?: WireBoot[];
  crashes?: WireCrash[];
}

/** The answer of `/api/buffer`. There is none (204) while `version` stays as the tab knows it. */
export interface BufferReply {
  version: string;
  entries: WireEntry[];
  /** Lines that SERIAL_INCLUDE and SERIAL_EXCLUDE keep from the agent. */
  hidden: number;
}
