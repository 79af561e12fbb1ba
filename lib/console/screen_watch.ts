import { afterInput } from "../common/waiting.ts";
import { LineAssembler } from "../log/capture/line_assembler.ts";
import { readScreen, type Screen } from "../log/screen.ts";
import type { ConsolePort } from "./console_port.ts";
import type { Response } from "./response.ts";

const SETTLE_MS = 300;
/** A screen that never rests is shown after it has been drawn for this long. */
const RESTLESS_MS = 3000;
const CHECK_MS = 50;
const JUDGED_BYTES = 64 * 1024;
const MIN_ROWS = 3;
const ALTERNATE_SCREEN = /\x1b\[\?(?:1049|1047|47)([hl])/g;
const HOME = /\x1b\[(?:[01]?(?:;[01]?)?[Hf]|2J)|\x1bc/;

export interface ScreenResponse extends Response {
  /** What a program that fills the screen shows, which takes the place of the lines. */
  screen?: Screen;
}

/** The boards whose latest command left a program on the screen, and when its reply ended. */
const leftOnScreen = new WeakMap<ConsolePort, { boots: number; offset: number }>();

/** Ends a command when a program that fills the screen, such as `vi` or a menu, has drawn it. */
export class ScreenWatch {
  readonly #start: number;
  readonly #wasOn: boolean;

  /** Made before the command is typed. */
  constructor(private readonly board: ConsolePort) {
    const left = leftOnScreen.get(board);
    this.#wasOn = left?.boots === board.log.timeline.boots.length && !board.dialogue.promptIsBack;
    this.#start = this.#wasOn ? left!.offset : board.log.raw.end;
  }

  /** Runs the wait for a response. With `mayEnd` it stops that wait once the screen has settled. */
  async around(
    wait: (signal: AbortSignal) => Promise<Response>,
    signal: AbortSignal,
    mayEnd: boolean,
  ): Promise<ScreenResponse> {
    const { log, dialogue } = this.board;
    leftOnScreen.delete(this.board);
    const settled = new AbortController();
    const started = performance.now();
    let judged = { end: -1, isOn: false, since: 0 };
    let cancel = (): void => {};
    const check = (): void => {
      const now = performance.now();
      if (log.raw.end !== judged.end) {
        judged = { end: log.raw.end, isOn: this.#isOn(), since: judged.isOn ? judged.since : now };
      }
      const isStill = Math.min(log.quietMs, now - started) >= SETTLE_MS;
      const isDone = judged.isOn && (isStill || now - judged.since > RESTLESS_MS);
      const isAtPrompt = dialogue.promptIsBack || dialogue.prompts.has(dialogue.arrived);
      if (isDone && !isAtPrompt && !log.timeline.openCrash) settled.abort();
      else cancel = afterInput(CHECK_MS, check);
    };
    if (mayEnd) cancel = afterInput(CHECK_MS, check);
    const response = await wait(AbortSignal.any([signal, settled.signal])).finally(() => cancel());
    if (this.#wasOn && response.ended === "prompt") this.#hideDrawing(response);
    const hasSettled = response.ended === "cancelled" && !signal.aborted;
    const isOpenEnded = hasSettled || ["idle", "timeout", "match"].includes(response.ended);
    if (!isOpenEnded || dialogue.promptIsBack || !this.#isOn()) return response;
    leftOnScreen.set(this.board, { boots: log.timeline.boots.length, offset: log.raw.end });
    dialogue.exchange.settle();
    const screen = await readScreen(log);
    return { ...response, ended: hasSettled ? "idle" : response.ended, screen };
  }

  /** What a program drew last is no part of the answer once it has given the screen back. */
  #hideDrawing({ after, line }: Response): void {
    const { dialogue, log } = this.board;
    const text = this.#output();
    const change = [...text.matchAll(ALTERNATE_SCREEN)].at(-1);
    const since = change?.[1] === "l" ? new LineAssembler().push(text.slice(change.index)) : null;
    for (const { number, text } of log.buffer.lines(after + 1)) {
      const isOld = text !== "" && dialogue.matchableFrom(number) >= text.length;
      if (isOld || (since && number <= line - since.count)) dialogue.hide(number);
    }
  }

  #isOn(): boolean {
    return fillsScreen(this.#output(), this.#wasOn);
  }

  #output(): string {
    const { raw } = this.board.log;
    return raw.tail(Math.min(raw.end - this.#start, JUDGED_BYTES));
  }
}

/** Whether output is a program's screen. `clear` before plain lines, or a progress bar, is not. */
function fillsScreen(text: string, wasOn: boolean): boolean {
  const change = [...text.matchAll(ALTERNATE_SCREEN)].at(-1);
  if (change?.[1] === "h") return true;
  const drawn = change ? text.slice(change.index) : text;
  const rows = new Set(drawn.matchAll(/\x1b\[(\d+)(?:;\d*)?[Hfd]/g).map(([, row]) => row));
  const frames = drawn.split(HOME).slice(1).filter((frame) => frame.split("\n").length >= MIN_ROWS);
  if (rows.size >= MIN_ROWS || frames.length > 1) return true;
  // Ordinary output ends its last line.
  if (drawn.endsWith("\n")) return false;
  if (frames.length === 1) return true;
  return wasOn && !change && (drawn.includes("\x1b[") || !drawn.includes("\n"));
}
