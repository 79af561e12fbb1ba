import type { AddressKind, Machine } from "./crash.ts";

/** A line that begins a record, or begins a later part of one. */
export interface Headline {
  /**
   * Literal text, one piece of which is in every such line, with its `\n`. Only lines with a hint are read.
   * The shortest hint sets the speed of capture: give each at least six characters.
   */
  hints: readonly string[];
  pattern: RegExp;
  cause: string;
  /** A headline joins an open record whose parts so far are all lower. The default is 0. */
  part?: number;
  /** It joins an open record in any order, and any number of times. */
  repeats?: boolean;
  /** It joins a record that has no other headline so far. */
  stutters?: boolean;
  /** Lines just before it that belong to its record: registers that come before any name. */
  leadIn?: RegExp;
  /** The board goes on, unless the record also has a fatal headline or a `fatal` line. */
  survivable?: boolean;
  /** Ordinary text may say this too, so the record counts only if it has a frame. */
  needsFrames?: boolean;
  /** The project file vouches for it. */
  certain?: boolean;
  /** The cause if the record is fatal and free text stands just before it, as its reason. */
  causeAfterReason?: string;
  /** The fault registers describe this crash. After an abort they hold leftovers. */
  trap?: boolean;
  /** The record is this one line. */
  alone?: boolean;
  /** A core dump in base64 follows. It may come long after the rest of its record. */
  opensCoreDump?: boolean;
}

/** Where a format keeps frames. A rule has `registers` or `pattern`. */
export interface FrameRule {
  /** Lower-case names of registers, the first of which that is present gives the frame. */
  registers?: readonly string[];
  /** A global regex with any of the groups `address`, `function`, `file` and `line`. */
  pattern?: RegExp;
  /** Only lines that match are searched. For `registers`, some line must match. */
  within?: RegExp;
  /** Only lines after the first that matches are searched. */
  after?: RegExp;
  /** Stops at a line that matches, once a frame was found: what follows is another core's. */
  until?: RegExp;
  kind?: AddressKind;
  /** The register that `pattern` reads. */
  label?: string;
  outermostFirst?: boolean;
  /** A whole call chain. When it is present, later rules add nothing. */
  complete?: boolean;
}

/** One platform's crash output. */
export interface CrashFormat {
  platform: string;
  machine?: Machine;
  headlines: readonly Headline[];
  /** Its headlines are loose. They give way to any other format, and to a level below error. */
  isFallback?: boolean;
  /** The platform whose headlines can go on with this one's record. */
  handsOverTo?: string;
  /** Lines that belong to the record. */
  body: RegExp;
  /** Long lines that a terminal may have wrapped, and what the rest of one looks like. */
  wrapped?: { start: RegExp; rest: RegExp };
  /** How many other lines in a row end the record. */
  patience: number;
  /** The record's last line. */
  end?: RegExp;
  /** A line that makes a survivable record fatal. */
  fatal?: RegExp;
  /** A line that does in place of the frames that a headline needs. */
  proof?: RegExp;
  /** A line that shows that the record is no crash. */
  harmless?: RegExp;
  /** For a wordy dump: the only lines of it that a reply repeats below the explained crash. */
  worthRepeating?: RegExp;
  /** The line that says most, when that is not the headline. */
  message?: RegExp;
  /** The line after one that matches is free text, and part of the message. */
  messageFollows?: RegExp;
  /** More for the message, such as the task. Each sees the whole record; `quote` narrows a match. */
  quotes?: readonly RegExp[];
  /** Causes more exact than the headline's. The first that matches any line wins. */
  causes?: readonly (readonly [pattern: RegExp, cause: string, trap?: "trap"])[];
  /** Words to add to the cause, for each that matches a line. */
  details?: readonly (readonly [pattern: RegExp, words: string])[];
  /** Registers that are not printed as `NAME: HEX`. The first group is the value. */
  registers?: readonly (readonly [name: string, pattern: RegExp, radix?: number])[];
  /** Mends lines that would give wrong frames, and says so in a sentence. */
  mend?(lines: readonly string[]): { lines: readonly string[]; gap?: string };
  frames: readonly FrameRule[];
}

/** One regex that matches what any of these does. */
export function anyOf(...patterns: readonly RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join("|"));
}

/** The same in any letter case. */
export function ignoringCase(...patterns: readonly RegExp[]): RegExp {
  return new RegExp(anyOf(...patterns), "i");
}
