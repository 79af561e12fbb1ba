import { encodeText } from "../../common/encoding.ts";
import { byteLength } from "../../common/text.ts";
import type { RpcContext } from "../../common/rpc.ts";
import { settlesWithin } from "../../common/waiting.ts";
import { type CommandText, planCommand, textOf } from "../../console/command_plan.ts";
import type { Leftover } from "../../console/typing/input_line.ts";
import { PAGER } from "../../console/prompts.ts";
import { isBeingTyped, sendCommand } from "../../console/send.ts";
import { asksForPassword } from "../../console/typed_secrets.ts";
import { Typist } from "../../console/typing/typist.ts";
import { writeAs } from "../../log/authors.ts";
import { masked } from "../../log/capture/secrets.ts";
import { resetBoard } from "../../operations/reset.ts";
import type { Board } from "../../ports/board.ts";
import { checkWriteSize } from "../../serial/transmit.ts";
import { AS_PERSON, BACKSPACE, CTRL_C, CTRL_U, LINE_END, TypedLine } from "./typed_line.ts";

const OPERATION = "the person's typing";
/** Keys that arrive later than this would surprise the one who typed them. */
const HOLD_MS = 15_000;
const TAKEN_BACK = "Ctrl-C took back the keys that were waiting.";
/** The person's own text that takes longer than this to go out can be stopped with Ctrl-C. */
const PASTE_MS = 1000;
const POLL_MS = 20;
/** Time to see whether the board ignores LF, as for an agent's command. */
const LINE_FEED_MS = 2000;
/** After this pause, a password that was begun at a prompt which has gone is dropped. */
const ABANDONED_MS = 5000;
const KEYS = /\x1b(?:\[[0-?]*[ -/]*[@-~]|O.)|\r\n|\p{Cc}|\P{Cc}+/gu;
const ONE_KEY = /^(?:\x1b.*|[^\r\n])$/u;
/** Besides a pager's prompts: a boot countdown. */
const TAKES_A_KEY = /\b(?:press|hit) any key\b/i;
/**
 * What a terminal answers by itself when a board asks for its cursor, kind or colours. Nobody typed
 * it, and each open terminal would add its own to an agent's command.
 */
const REPORTS = /\x1b\[(?:[?>]?[\d;]+(?:[Rcnt]|\$y)|[IO])|\x1b[\]P][^\x07\x1b]*(?:\x07|\x1b\\)/g;

/** It emits what the person should know while the keys wait. */
type Context = RpcContext<string>;

const keyboards = new WeakMap<Board, Keyboard>();

/** All the person's tabs and terminals share one, as they share the board's line. */
export function keyboardOf(board: Board): Keyboard {
  return keyboards.getOrInsertComputed(board, () => new Keyboard(board));
}

/** Undefined while the person has not come near this board. */
export function usedKeyboardOf(board: Board): Keyboard | undefined {
  return keyboards.get(board);
}

/** The person's way to a board. It needs no approval, and takes turns with the sessions' writes. */
export class Keyboard {
  readonly line: TypedLine;
  /** Whether the board asked for a password when its output had reached the offset `at`. */
  #prompt = { at: 0, asks: false };
  /** A password is kept back until its line ends, since the mask must know it before its echo. */
  #password = { text: "", time: 0 };
  #queue: Promise<unknown> = Promise.resolve();
  #turnSince = 0;
  #held = new AbortController();
  /** The text on the board's line that the person has sent, or has been told of. */
  #knownLeftover: Leftover | undefined;

  constructor(private readonly board: Board) {
    this.line = new TypedLine(board.log);
  }

  get asksPassword(): boolean {
    const { log } = this.board;
    const at = log.raw.end;
    if (at !== this.#prompt.at) this.#prompt = { at, asks: asksForPassword(log) };
    return this.#prompt.asks && this.line.text === "";
  }

  /** What another's write would join, in words that may be shown. */
  get unfinished(): string | undefined {
    if (this.#password.text !== "" && this.asksPassword) return "a part of a password";
    const { text } = this.line;
    return /[^ ]/.test(text) ? JSON.stringify(text.slice(-200)) : undefined;
  }

  /** Sends a whole line, as an agent's command is sent. Resolves with whether it was masked. */
  async send(request: CommandText, context: Context): Promise<boolean> {
    let secret = request.secret === true;
    await this.#inTurn(context, (signal) => {
      this.#tellOfLeftover(request.command, true, context);
      secret ||= this.asksPassword;
      return this.#sendLine({ ...request, secret }, signal);
    });
    return secret;
  }

  /** Sends a terminal's keys. Enter becomes `eol`, or else the port's line end, or else CR. */
  async press(typed: string, eol: string | undefined, context: Context): Promise<void> {
    checkWriteSize(byteLength(typed));
    const text = typed.replace(REPORTS, "");
    encodeText(text, this.board.log.encoding);
    if (text === "") return;
    const work = async (signal: AbortSignal): Promise<void> => {
      this.#tellOfLeftover(text, /[\r\n]/.test(text), context);
      using typist = new Typist(this.board, signal);
      for (const [key] of text.matchAll(KEYS)) {
        await this.#pressKey(key === "\r" ? eol || this.board.eol || key : key, typist, signal);
      }
    };
    if (text === CTRL_C && await this.#awaitsAnswer(context)) {
      this.#drop(TAKEN_BACK);
      return await writeAs(AS_PERSON, () => work(context.signal));
    }
    const { current } = this.board.turns;
    const isPasting = current?.name === OPERATION && performance.now() - this.#turnSince > PASTE_MS;
    if (text === CTRL_C && isPasting) {
      this.#drop(TAKEN_BACK);
      current.cancel();
    }
    await this.#inTurn(context, work);
  }

  reset(context: Context): Promise<void> {
    return this.#inTurn(context, async () => void await resetBoard(this.board, "auto"));
  }

  /** Called when a session's Ctrl-C discards the line. */
  discard(): void {
    this.line.addMarked(CTRL_C);
    this.#password.text = "";
  }

  async #sendLine(request: CommandText, signal: AbortSignal): Promise<void> {
    const plan = planCommand(this.board, request);
    if (!this.#isTakenAtOnce(textOf(plan))) this.line.addMarked(masked(textOf(plan), plan.secrets));
    this.#prompt = { at: this.board.log.raw.end, asks: false };
    await sendCommand(this.board, plan, signal, LINE_FEED_MS);
    this.#knownLeftover = this.board.dialogue.input.leftover;
  }

  #isTakenAtOnce(key: string): boolean {
    const { unfinished } = this.board.log;
    return this.line.text === "" && ONE_KEY.test(key) &&
      (PAGER.test(unfinished) || TAKES_A_KEY.test(unfinished));
  }

  /** An agent may have left text with no line end. What would run it is refused the first time. */
  #tellOfLeftover(text: string, endsLine: boolean, { emit }: Context): void {
    const { leftover } = this.board.dialogue.input;
    if (leftover === this.#knownLeftover) return;
    this.#knownLeftover = leftover;
    if (!leftover?.text.trim() || text.startsWith(CTRL_C) || text.startsWith(CTRL_U)) return;
    const notice = `The board's line may still hold ${JSON.stringify(leftover.text.slice(-200))} ` +
      "from an agent. Ctrl-C discards it.";
    if (endsLine) throw new Error(`Not sent: ${notice} Send again to add to it.`);
    emit(notice);
  }

  async #pressKey(key: string, typist: Typist, signal: AbortSignal): Promise<void> {
    const { board, line } = this;
    const { dialogue, log } = board;
    const isText = !/\p{Cc}/u.test(key);
    const isEnd = LINE_END.test(key);
    const time = performance.now();
    const isBegun = this.#password.text !== "" && time - this.#password.time < ABANDONED_MS;
    if (this.asksPassword || isBegun) {
      const { text } = this.#password;
      if (!isEnd && key !== CTRL_C && (key !== "\x04" || text !== "")) {
        const edited = BACKSPACE.test(key) ? text.replace(/.$/u, "") : key === CTRL_U ? "" : text;
        this.#password = { text: isText ? text + key : edited, time };
        return;
      }
      this.#password.text = "";
      if (isEnd) return await this.#sendLine({ command: text, eol: key, secret: true }, signal);
    }
    this.#password.text = "";
    // A wait must not take the echo for the board's own words.
    const isTaken = this.#isTakenAtOnce(key);
    const echo = !isTaken && line.isPlain && (isText || isEnd)
      ? dialogue.expectEcho(isText ? key : "")
      : undefined;
    if (isTaken) line.addTaken(key);
    else line.add(key);
    if (!echo) {
      dialogue.expectNoEcho();
      // In one piece, since a pause after ESC makes it a key of its own.
      return await board.write(encodeText(key, log.encoding), signal);
    }
    await typist.type(key, () => {
      echo.sent = isEnd;
      dialogue.awaitAnswer();
    });
  }

  /** Whether a session's command has the port and has been typed whole, so that it can be stopped. */
  async #awaitsAnswer({ signal }: Context): Promise<boolean> {
    const { turns } = this.board;
    while (turns.current?.name === "command" && !signal.aborted) {
      if (!isBeingTyped(this.board)) return true;
      await settlesWithin(POLL_MS, turns.current.finished);
    }
    return false;
  }

  #inTurn(context: Context, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { board } = this;
    const wanted = AbortSignal.any([context.signal, this.#held.signal, board.connection]);
    const done = this.#queue.then(async () => {
      wanted.throwIfAborted();
      const busy = board.turns.current;
      if (busy?.lengthy) throw new Error(`Not sent: a ${busy.name} is running on this port.`);
      if (busy) context.emit(`Waiting for an agent's ${busy.name} to end.`);
      const giveUp = (): void =>
        this.#drop(`Not sent: an agent's ${busy?.name} still has the port.`);
      const timer = busy && setTimeout(giveUp, HOLD_MS);
      const operation = await board.turns.take(OPERATION, wanted).finally(() =>
        clearTimeout(timer)
      );
      this.#turnSince = performance.now();
      try {
        await writeAs(AS_PERSON, () => work(operation.signal));
      } finally {
        operation.finish();
      }
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  /** All that waits goes together, or the end of a line would be sent without its start. */
  #drop(reason: string): void {
    this.#held.abort(new Error(reason));
    this.#held = new AbortController();
  }
}
