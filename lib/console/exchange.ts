import { type Line, type LineBatch, linesOf } from "../analysis/line.ts";
import { beforeMessage, MESSAGE_START } from "../common/log_messages.ts";
import type { PortLog } from "../log/port_log.ts";
import {
  isQuestion,
  isShellPrompt,
  isTelling,
  looksLikePrompt,
  type PromptEffect,
  type Prompts,
  type RowOrigin,
} from "./prompts.ts";
import {
  AT_COMMAND,
  DATA_PROMPT,
  DATA_RESULT,
  STARTS_DATA,
  STARTS_MESSAGE,
} from "./result_codes.ts";

const CHANGES_PROMPT =
  /^\s*(?:(?:cd|pushd|popd|su|chroot|deactivate)(?: |$)|(?:export )?PS1=|\S+ \S*activate$)[^;&|\n]*$/;
/** Commands that print saved text, which may hold a crash or a boot, or lack its last line end. */
const PRINTS_SAVED_TEXT =
  /^\s*(?:sudo |busybox )?(?:\w*cat|dmesg|head|tail|e?grep|sed|awk|more|strings|journalctl|logread|printf|echo -n)\b|crash.?(?:log|dump)|coredump|last.?(?:crash|panic)/;
/** Reading these runs a driver, which may really crash. */
const READS_DRIVER = /\/(?:dev|proc|sys)\/(?!fs\/pstore|last_kmsg|kmsg)/;
const PROMPT_BEFORE_MESSAGE = new RegExp(`[#$>] ?(?:${MESSAGE_START.source})`);
const MAX_EXIT_TAGS = 8;

/** What is known of a command before it is typed. */
export interface Expectation {
  command: string;
  /** Its lines as they will be echoed. */
  lines: string[];
  /** It has no line end. */
  isKeys?: boolean;
  resultCode?: RegExp;
  exitTag?: string;
}

/** The exit code of a command whose reply had gone out before it came. */
export interface LateExit {
  line: number;
  tag: string;
  code: number;
}

/** The start of a line that ends a command: a prompt, or the tag and the number of an exit code. */
export interface EndMark {
  line: number;
  length: number;
  /** An answer with no line end, which that start begins with. */
  answer: string;
  isPrompt: boolean;
}

/** One command from its first key to its end, with the earlier ones that have not ended yet. */
export class Exchange {
  /** How many prompts or result codes are still to come. */
  owed = 0;
  /** How many of them were owed to earlier commands when it began. */
  behind = 0;
  /** The line that its own answer follows, once an earlier command's prompt has shown it. */
  answerAfter: number | undefined;
  /** The row that seems to wait for input, and since when by the log's `uptime`. */
  asking: { text: string; since: number } | undefined;
  /** A modem takes what is sent now as a count of bytes, or as a message that Ctrl-Z ends. */
  awaitsData: "bytes" | "message" | undefined;
  /** The kind of result code that this console has been seen to give. */
  provenCode: RegExp | undefined;
  /** The tags of the exit codes that no reply has carried, and the latest of those that came. */
  exitTags: string[] = [];
  lateExit: LateExit | undefined;
  /** The line of its first echo. */
  echoedAt: number = Infinity;
  /** It was typed at a row such as `Result: `, which may have been a slow command's output. */
  mayBeAhead = false;
  #earlier = 0;
  /** The earlier command's own echo has yet to end, so the next prompt is the one before it. */
  #echoIsLate = false;

  /** Without `expected`, nothing has been sent since the board started. */
  constructor(
    private readonly log: PortLog,
    private readonly prompts: Prompts,
    private readonly expected?: Expectation,
  ) {}

  get changesPrompt(): boolean {
    return CHANGES_PROMPT.test(this.expected?.command ?? "");
  }

  get promptEffect(): PromptEffect {
    const { command = "" } = this.expected ?? {};
    if (this.changesPrompt) return "changes";
    return PRINTS_SAVED_TEXT.test(command) && !/[;&\n]/.test(command) ? "keeps" : "unknown";
  }

  /** Whether a crash or a boot in its answer may be saved text. */
  get quotes(): boolean {
    const { command = "" } = this.expected ?? {};
    return PRINTS_SAVED_TEXT.test(command) && !READS_DRIVER.test(command);
  }

  next(expected?: Expectation, isBusy: boolean = false): Exchange {
    const next = new Exchange(this.log, this.prompts, expected);
    next.provenCode = this.provenCode;
    next.lateExit = this.lateExit;
    if (!expected) return next;
    const { command, isKeys, resultCode, exitTag } = expected;
    next.exitTags = [...this.exitTags, ...exitTag ? [exitTag] : []].slice(-MAX_EXIT_TAGS);
    if (!AT_COMMAND.test(command)) next.awaitsData = this.awaitsData;
    // Keys are for the program that is running, and end with it.
    const isQueued = isBusy && !isKeys &&
      !resultCode === !this.expected?.resultCode;
    if (isQueued) next.owed = next.behind = next.#earlier = this.owed;
    next.mayBeAhead = !isKeys && this.owed > 0 && this.asking !== undefined &&
      !isQuestion(this.asking.text) && !isShellPrompt(this.asking.text);
    const prompt = this.prompts.latest;
    next.#echoIsLate = isQueued && prompt !== undefined && this.log.unfinished.startsWith(prompt);
    return next;
  }

  /** A reply has carried this exit code. */
  told(tag: string): void {
    this.exitTags = this.exitTags.filter((other) => other !== tag);
    if (this.lateExit?.tag === tag) this.lateExit = undefined;
  }

  /** Nothing more is owed. */
  settle(): void {
    this.owed = this.#earlier = 0;
    this.asking = undefined;
  }

  /** How the row that stands after it came there, as the `next` command sees it. */
  originOfRow(next: string, hadLines: boolean): RowOrigin {
    if (!this.expected) return "unasked";
    if (this.changesPrompt) return "changed";
    const { command } = this.expected;
    const mayRepeat = PRINTS_SAVED_TEXT.test(command)
      ? PRINTS_SAVED_TEXT.test(next)
      : !hadLines && command === next;
    return mayRepeat ? "doubtful" : "answer";
  }

  /** Counts the ends in these lines. Returns those that no answer should show. */
  read(batch: LineBatch): EndMark[] {
    const tags = this.exitTags.filter((tag) => batch.text.includes(tag));
    return [...this.#readEnds(batch), ...tags.flatMap((tag) => this.#readExits(batch, tag))];
  }

  #readEnds(batch: LineBatch): EndMark[] {
    const { resultCode } = this.expected ?? {};
    if (resultCode && (this.owed > 0 || this.awaitsData)) {
      for (const { text } of linesOf(batch)) if (resultCode.test(text)) this.#readCode(text);
      return [];
    }
    const prompt = this.prompts.latest;
    if (!prompt) return [];
    // The shell has read the line, so the command before it was not asking for it.
    if (this.mayBeAhead && batch.text.includes(`${prompt}${this.expected!.lines[0]}\n`)) {
      this.mayBeAhead = false;
      this.behind = this.#earlier = 1;
      this.owed++;
    }
    if (this.#earlier + this.owed < 2 || !batch.text.includes(prompt)) return [];
    return linesOf(batch).flatMap((line) => this.#readEarlierPrompt(line, prompt));
  }

  /** Follows the row that seems to wait for input, through the log messages that come after it. */
  lookForQuestion(batch: LineBatch | undefined, unfinished: string): void {
    if (batch && (this.asking || PROMPT_BEFORE_MESSAGE.test(batch.text))) {
      for (const { text } of linesOf(batch)) {
        const row = beforeMessage(text);
        if (row !== text && (isShellPrompt(row) || row === this.asking?.text)) this.#ask(row);
        // `cd` prints nothing, so whatever follows its prompt is a message.
        else if (row !== "" && !this.changesPrompt) this.asking = undefined;
      }
    }
    const row = beforeMessage(unfinished);
    if (row === "") return;
    if (looksLikePrompt(row)) this.#ask(row);
    else if (!/^[[<][ \d.:]*$/.test(row) && !this.changesPrompt) this.asking = undefined;
    const { command = "" } = this.expected ?? {};
    if (DATA_PROMPT.test(row) && AT_COMMAND.test(command) && !this.prompts.has(row)) {
      if (this.owed > 0 || STARTS_DATA.test(command)) this.#awaitData(command);
    }
  }

  #ask(text: string): void {
    if (text !== this.asking?.text) this.asking = { text, since: this.log.uptime() };
  }

  #awaitData(command: string): void {
    this.awaitsData = STARTS_MESSAGE.test(command) ? "message" : "bytes";
    this.owed = 0;
  }

  #readCode(text: string): void {
    const { command, resultCode } = this.expected!;
    this.owed = Math.max(0, this.owed - 1);
    this.provenCode = resultCode;
    this.awaitsData = undefined;
    if (DATA_RESULT.test(text) && /^at[+^#]/i.test(command)) this.#awaitData(command);
  }

  /** A prompt with text after it: the board has ended one line, and taken the next that waited. */
  #readEarlierPrompt({ number, text }: Line, prompt: string): EndMark[] {
    const start = isTelling(prompt) || text.startsWith(prompt) ? text.indexOf(prompt) : -1;
    if (start < 0 || this.#earlier + this.owed < 2) return [];
    if (this.#echoIsLate) {
      this.#echoIsLate = false;
      return [];
    }
    const rest = text.slice(start + prompt.length);
    // After its own echo, a prompt that only a log message follows is its own.
    if (rest !== "" && beforeMessage(rest) === "" && number > this.echoedAt) return [];
    const echoOf = this.expected?.lines.indexOf(rest) ?? -1;
    const isOthers = this.#earlier > 0;
    // A later one of its own lines is echoed after a prompt that was already counted.
    if (!isOthers && echoOf === this.expected!.lines.length - 1) this.owed = 2;
    const ends = echoOf === 0 ? Math.max(1, this.#earlier) : 1;
    this.owed = Math.max(Number(!isOthers), this.owed - ends);
    this.#earlier = Math.max(0, this.#earlier - ends);
    if (isOthers) this.answerAfter = number - 1;
    const length = echoOf >= 0 ? Infinity : start + prompt.length;
    return [{ line: number, length, answer: isOthers ? "" : text.slice(0, start), isPrompt: true }];
  }

  #readExits(batch: LineBatch, tag: string): EndMark[] {
    const pattern = exitPatternOf(tag);
    return linesOf(batch).flatMap(({ number: line, text }) => {
      const match = pattern.exec(text);
      if (!match) return [];
      this.lateExit = { line, tag, code: Number(match[1]) };
      const length = match.index + match[0].length;
      return [{ line, length, answer: text.slice(0, match.index), isPrompt: false }];
    });
  }
}

/** The shell prints the tag, the code, and a line end or whatever message cuts in. */
export function exitPatternOf(tag: string): RegExp {
  return new RegExp(`${tag}(\\d{1,3})(?=$|${MESSAGE_START.source})`);
}

export function exitCodeIn(text: string, tag: string): number | undefined {
  const code = exitPatternOf(tag).exec(text)?.[1];
  return code === undefined ? undefined : Number(code);
}
