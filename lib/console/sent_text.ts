import { Buffer } from "node:buffer";
import { type Line, linesOf, noteOf } from "../analysis/line.ts";
import { DEFAULT_ENCODING, encodeText } from "../common/encoding.ts";
import { escapeControls } from "../common/text.ts";
import type { Log } from "../log/log.ts";
import { dialectOf, riskOfLine } from "./risk/judge_line.ts";
import type { Dialect, Risk } from "./risk/risk.ts";

const REMEMBERED_LENGTH = 4096;
const MAX_JOINED_PIECES = 64;
/** How far back the stored log is searched for what an earlier run sent. */
const RECALLED_LINES = 5000;
const LEFT_OPEN = " The last text that was sent had no line end.";
const EDITING_KEY = /[\x00-\x02\x04-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f]/;
/** On an empty line these keys edit nothing: they switch a REPL's mode, or stop a job. */
const MODE_KEY_AT_START = /^[\x01\x02\x04\x05\x1a]$/;

/** The latest text sent to a board, so that a command sent in pieces is judged whole. */
export class SentText {
  #text = "";
  /** The user's own risky commands, as the latest write was judged by them. */
  #extra: readonly RegExp[] = [];

  get bytes(): Uint8Array {
    return Buffer.from(this.#text, "latin1");
  }

  /** `console` tells how the board will read what is sent now. */
  constructor(
    private readonly console: () => { prompt: string; encoding?: string } = () => ({ prompt: "" }),
  ) {}

  record(bytes: Uint8Array): void {
    const latest = Buffer.from(bytes.subarray(-REMEMBERED_LENGTH)).toString("latin1");
    // Runs of blanks are cut, or enough of them would push a command out of memory.
    this.#text = (this.#text + latest).replace(/ {2,}$/, " ").slice(-REMEMBERED_LENGTH);
  }

  /** What the marker of a gap adds, so that the next run knows. */
  gapNote(ignoresLineFeed: boolean): string {
    const isOpen = /[ -~]$|\\[\r\n]+$/.test(this.#text) ||
      (ignoresLineFeed && /[ -~]\n+$/.test(this.#text));
    return isOpen ? LEFT_OPEN : "";
  }

  /** Takes in what earlier runs sent, since the board may still hold half a command. */
  async recall(log: Log): Promise<void> {
    if (this.#text !== "") return;
    const markers: Line[] = [];
    for await (const block of log.blocks(log.last - RECALLED_LINES)) {
      for (const run of block.runs()) if (run.marker) markers.push(...linesOf(run));
    }
    const writes = markers.filter(({ marker }) => marker === "TX").slice(-MAX_JOINED_PIECES);
    const gap = markers.find(({ marker, number }) =>
      marker === "GAP" && number > (writes.at(-1)?.number ?? 0)
    );
    // A run that was killed has left no gap.
    const isOpen = !gap || gap.text.endsWith(LEFT_OPEN);
    for (const text of writes.slice(isOpen ? 0 : -1).map(noteOf)) {
      // A marker does not show its line end, and Ctrl-C is judged as one that a board may ignore.
      const mayJoin = isOpen && !riskOfLine(text, []);
      this.record(Buffer.from(text + (mayJoin ? "\x03" : "\r\n")));
    }
  }

  /** The first risk in these writes, sent one after another. */
  judge(writes: readonly string[], extra: readonly RegExp[]): Risk | undefined {
    this.#extra = extra;
    const { prompt, encoding = DEFAULT_ENCODING } = this.console();
    const dialect = dialectOf(prompt);
    let before = this.#text;
    for (const write of writes) {
      const risk = judgeWrite(before, write, extra, dialect) ??
        riskWhenContinued(before, write, extra, dialect) ?? riskAsBytes(write, encoding);
      if (risk) return risk;
      before = (before + write).slice(-REMEMBERED_LENGTH);
    }
  }

  /** Whether this line end would make one risky command of lines that were judged apart. */
  joinsIntoRisk(lineEnd: string): boolean {
    return riskWhenJoined(this.#text, lineEnd, this.#extra) !== undefined;
  }
}

/** In GBK and Shift-JIS a character's second byte may be `|`, which a shell takes for a pipe. */
function riskAsBytes(write: string, encoding: string): Risk | undefined {
  if (encoding === DEFAULT_ENCODING) return undefined;
  const bytes = Buffer.from(encodeText(write, encoding)).toString("latin1");
  if (!/[\x80-\xff][|`]/.test(bytes)) return undefined;
  return bytes.split(/[\r\n]/).map((line) => riskOfLine(line, [])).find(Boolean);
}

/** A shell joins a line that ends in a backslash to the next. */
function riskWhenContinued(
  before: string,
  write: string,
  extra: readonly RegExp[],
  dialect?: Dialect,
): Risk | undefined {
  const cut = before.length - (/\\\r?$/.exec(before)?.[0].length ?? 0);
  const [earlier, added] = [before.slice(0, cut), before.slice(cut) + write]
    .map((text) => text.replace(/\\(?:\r\n?|\n)/g, ""));
  return earlier === before && added === write
    ? undefined
    : judgeWrite(earlier, added, extra, dialect);
}

/** The open line, and all from the start of the last line that is not blank. */
function lastLinesOf(text: string): string {
  let start = text.length;
  for (const kind of [/[^\r\n\x03]/, /[\s\x03]/, /[^\r\n\x03]/]) {
    while (start > 0 && kind.test(text[start - 1])) start--;
  }
  return text.slice(start);
}

function judgeWrite(
  before: string,
  write: string,
  extra: readonly RegExp[],
  dialect?: Dialect,
): Risk | undefined {
  if (write === "\x03") return undefined;
  const earlier = lastLinesOf(before).split(/\r\n?|[\n\x03]/);
  const open = earlier.pop()!;
  const onlyModeKeys = (text: string): boolean =>
    [...text].every((key) => MODE_KEY_AT_START.test(key));
  if (write.length === 1 && onlyModeKeys(open + write)) return undefined;

  const lines = (open.replace(/^[\x01\x02\x04\x05\x1a]+/, "") + write).split(/\r\n?|[\n\x03]/);
  let previous = earlier.findLast((line) => line.trim() !== "") ?? "";
  for (const [index, line] of lines.entries()) {
    const ended = index < lines.length - 1;
    const mayRepeat = ended && line.trim() === "" && dialect !== "posix" && dialect !== "python";
    if (mayRepeat && riskOf(previous, extra, dialect)) {
      return { word: "an empty line", does: "may repeat the risky command before it" };
    }
    // Half a command is not yet one that a shell does not know.
    const risk = riskOf(line, extra, ended || dialect === "python" ? dialect : undefined);
    if (risk) return risk;
    if (line.trim() !== "") previous = line;
  }
  // A board that has rebooted, or given up on the open line, sees the write alone.
  const alone = open === "" ? undefined : /^[^\r\n]+(?=[\r\n])/.exec(write)?.[0];
  return (alone ? riskOfLine(alone, extra) : undefined) ?? riskWhenJoined(before, write, extra);
}

/** A board may ignore one of the line ends, or Ctrl-C, and so join what looked like several lines. */
function riskWhenJoined(before: string, write: string, extra: readonly RegExp[]): Risk | undefined {
  for (const end of ["\r", "\n"]) {
    const unended = before.slice(before.lastIndexOf(end) + 1);
    for (const line of (unended + write).split(end).slice(0, -1)) {
      const pieces = line.split(/[\r\n\x03]/).filter(Boolean);
      for (let count = 2; count <= Math.min(pieces.length, MAX_JOINED_PIECES); count++) {
        const risk = riskOfLine(pieces.slice(-count).join(""), extra);
        if (risk) return risk;
      }
    }
  }
}

function riskOf(line: string, extra: readonly RegExp[], dialect?: Dialect): Risk | undefined {
  const key = EDITING_KEY.exec(line);
  if (!key) return riskOfLine(line, extra, dialect);
  return {
    word: escapeControls(key[0]).replace("\t", "TAB"),
    does: "edits the line, which then cannot be judged",
  };
}
