// What the server and the page send each other. Types only: the page imports this file too.

import type { Level } from "../analysis/levels.ts";
import type { Range } from "../analysis/line_details.ts";
import type { RpcContext } from "../common/rpc.ts";
import type { Filter } from "./line_rules.ts";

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

/** A line that the tab has asked for. */
export interface WireEntry extends WireLine {
  number: number;
  time: number;
  marker: boolean;
  /** How many lines the agent sees folded into this one, itself included. */
  repeats?: number;
  /** Where a regex first matched. */
  match?: Range;
}

export interface WirePort {
  id: string;
  path: string;
  alias?: string;
  label: string;
  state: string;
  /** Why it is not open. */
  problem?: string;
  /** Such as `115200 8N1`. */
  settings: string;
}

/** Which lines of a port the server has. */
export interface WireExtent {
  oldest: number;
  /** The tab may show the lines up to here, and asks for those that the stream has not brought. */
  last: number;
  /** The last line that was stored before this server's first. */
  runStart: number;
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
  /** False when the board went on, as after a watchdog warning or a traceback. */
  fatal: boolean;
  /** Equal for repeats of one crash. */
  kind: string;
}

export interface CrashDetails {
  /** Device text. */
  message?: string;
  frames: WireFrame[];
  /** Why the frames have no source lines, or may have wrong ones. May be empty. */
  note: string;
}

/** Parts with no news are left out; an empty message is a heartbeat. */
export interface StreamMessage {
  /** In the first message. `run` differs once line numbers may have started again. */
  owner?: { client: string; pid: number; run: string };
  ports?: WirePort[];
  /** By port. There is none until the port has found its stored lines. */
  extents?: Record<string, WireExtent>;
  /** In the order of their arrival, across ports. */
  batches?: WireBatch[];
  /** The line that each port has begun and not ended. */
  unfinished?: Record<string, WireLine & { time: number }>;
  /** Those of every run. One comes again when more is known of it. */
  boots?: WireBoot[];
  crashes?: WireCrash[];
  /** In the last message: each port's newest raw bytes, in base64, which Hex can no longer fetch. */
  lastBytes?: Record<string, { start: number; bytes: string }>;
  /** In the last message. */
  end?: "released" | "offline" | "unauthorized";
}

/** The lines of a port after `since`, up to `to`. */
export interface RangeRequest {
  port: string;
  since: number;
  to: number;
  filter?: Filter;
}

export interface ReadRequest extends RangeRequest {
  /** From the newest line of the range towards the oldest. */
  backwards: boolean;
  limit: number;
  /** Only the text and the tag are wanted, which is much quicker. */
  plain?: boolean;
}

export interface ReadReply {
  /** Oldest first: all that pass the filter after `since`, up to `to`. */
  lines: WireEntry[];
  since: number;
  to: number;
}

export interface LineCounts {
  /** Those that still exist and pass the filter. */
  lines: number;
  /** These two are counted only when there is no filter. */
  error: number;
  warning: number;
}

/** What a tab may ask over its socket. */
export interface ServerEnd {
  read(request: ReadRequest, context: RpcContext): Promise<ReadReply>;
  count(request: RangeRequest, context: RpcContext): Promise<LineCounts>;
  crash(request: { port: string; index: number }, context: RpcContext): Promise<CrashDetails>;
}

export interface TabEnd {
  /** The next message waits for the answer, so a tab that stalls is owed a bounded amount. */
  receive(message: StreamMessage): unknown;
}

/** The answer of `/api/buffer`. There is none (204) while `version` stays as the tab knows it. */
export interface BufferReply {
  version: string;
  entries: WireEntry[];
  /** Lines that SERIAL_INCLUDE and SERIAL_EXCLUDE keep from the agent. */
  hidden: number;
}
