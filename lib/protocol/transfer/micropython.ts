/** Files through MicroPython's raw REPL, which runs code without an echo. */
import { Buffer } from "node:buffer";
import { delay } from "../../common/time.ts";
import type { LinkSession } from "./link_session.ts";
import {
  checkTransferSize,
  type FileSink,
  type FileSource,
  type Transfer,
  type TransferResult,
  VERIFIED_BY_HASH,
} from "./transfer.ts";

const KEYS = { enter: "\x01", leave: "\x02", interrupt: "\x03", run: "\x04" };
/** Asks for raw-paste mode, which has flow control. MicroPython has it since 1.14. */
const ASK_TO_PASTE = "\x05A\x01";
/** The board sends this whenever it has room for another window of bytes. */
const MORE_ROOM = 0x01;
const START_MS = 3000;
const ANSWER_MS = 30_000;
/** A board's UART buffer holds 256 bytes, and the plain raw REPL has no flow control. */
const PIECE = { bytes: 256, gapMs: 10 };
/** A slow board still reads and hashes this many bytes in a millisecond. */
const HASHED_PER_MS = 20;
const MAX_TRIES = 5;
const MAX_OUTPUT = 64 * 1024;
/** Timers and threads may print too, so a result stands between marks. */
const RESULT = /<ul:([\w+/=]*):ul>/;

/** All that it defines is one name, which is deleted at the end. */
const HELPER = `class _ul:
 import os
 from binascii import a2b_base64 as a, b2a_base64 as b, hexlify as x
 from hashlib import sha256 as s
 f=t=None
 def say(v):print('<ul:%s:ul>'%v)
 def hash(p):
  h=_ul.s()
  with open(p,'rb') as f:
   while 1:
    d=f.read(256)
    if not d:break
    h.update(d)
  _ul.say(_ul.x(h.digest()).decode())
 def into(p,n):
  try:
   if _ul.os.stat(p)[0]&16384:p=p.rstrip('/')+'/'+n
  except OSError:pass
  _ul.p=p
  _ul.f=open(p+'.ul~','wb')
  _ul.t=p+'.ul~'
 def end():
  try:
   if _ul.f:_ul.f.close()
  finally:
   if _ul.t:_ul.os.remove(_ul.t)
`;
const CLEAN_UP = "try:_ul.end()\nfinally:del _ul";

class RawRepl {
  #isRaw = false;
  #mayPaste = true;

  constructor(private readonly session: LinkSession) {}

  /** Stops the running program, does the work, and goes back to the ordinary prompt. */
  during<Result>(work: () => Promise<Result>): Promise<Result> {
    const { session } = this;
    return session.guard(async () => {
      await session.write(KEYS.interrupt);
      await session.settle("keep as aside");
      // The stopped program's last words go to the log, and the prompt only when it is back.
      const said = Buffer.from(session.remarks()).toString("latin1").replace(/\s*>>> $/, "");
      session.forgetAsides();
      if (said !== "") session.noteAside(Buffer.from(`${said}\r\n`, "latin1"));
      await session.write(KEYS.interrupt + KEYS.enter);
      this.#isRaw = await this.#readUntil(/CTRL-B to exit\s+>$/, START_MS) !== undefined;
      if (!this.#isRaw) {
        throw new Error("No MicroPython REPL answered. Get to its >>> prompt first.");
      }
      await this.run(HELPER);
      const result = await work();
      await this.#leave();
      return result;
    }, async () => {
      if (!this.#isRaw) return await session.write(KEYS.leave + KEYS.interrupt);
      await session.write(KEYS.interrupt);
      await session.settle("drop");
      await this.#leave();
    });
  }

  /** Returns the result that the code printed, if any. Throws what the code raised. */
  async run(code: string, extraMs: number = 0): Promise<string | undefined> {
    const { session } = this;
    const bytes = Buffer.from(code + KEYS.run);
    const window = bytes.length > PIECE.bytes && this.#mayPaste && await this.#startPaste();
    await (window ? this.#paste(bytes, window) : this.#type(bytes));
    const waitMs = ANSWER_MS + extraMs + session.wireMs(bytes.length);
    const answer = await this.#readUntil(/\x04[^\x04]*\x04[^]*>$/, waitMs);
    if (answer === undefined) throw silence();
    const [output, raised] = answer.split(KEYS.run);
    if (raised !== "") throw new Error(describeException(raised));
    const result = RESULT.exec(output)?.[1];
    // A damaged result is file content, which does not belong in the log.
    const other = output.replace("OK", "").replace(/<ul:[^]*:ul>\s*/, "");
    session.noteAside(Buffer.from(other, "latin1"));
    return result;
  }

  async #type(bytes: Uint8Array): Promise<void> {
    for (let at = 0; at < bytes.length; at += PIECE.bytes) {
      if (at > 0) await delay(PIECE.gapMs, this.session.signal);
      await this.session.write(bytes.subarray(at, at + PIECE.bytes));
    }
  }

  /** Returns the size of the board's window, or 0 if it cannot paste. */
  async #startPaste(): Promise<number> {
    await this.session.write(ASK_TO_PASTE);
    // An older board takes the request's last key for a new start of the raw REPL.
    const answer = await this.#readUntil(/R\x01[^]{2}$|R\0[^]*>$|CTRL-B to exit\s+>$/, START_MS);
    if (answer === undefined) throw silence();
    this.#mayPaste = answer.at(-3) === "\x01";
    return this.#mayPaste ? Buffer.from(answer.slice(-2), "latin1").readUint16LE() : 0;
  }

  /** The board answers the last byte with Ctrl-D, or sends that early if the code is bad. */
  async #paste(bytes: Uint8Array, window: number): Promise<void> {
    const { session } = this;
    for (let sent = 0, allowed = window;;) {
      const piece = bytes.subarray(sent, allowed);
      if (piece.length > 0) await session.write(piece);
      sent += piece.length;
      const [byte] = await session.take(1, ANSWER_MS);
      if (byte === undefined) throw silence();
      if (byte === MORE_ROOM) allowed += window;
      else if (byte !== KEYS.run.charCodeAt(0)) session.noteAside([byte]);
      else return sent < bytes.length ? await session.write(KEYS.run) : undefined;
    }
  }

  async #leave(): Promise<void> {
    await this.run(CLEAN_UP).catch(() => {});
    await this.session.write(KEYS.leave);
    // The banner before the prompt would read as a boot.
    if (await this.#readUntil(/>>> $/, START_MS)) this.session.noteAside(Buffer.from(">>> "));
  }

  async #readUntil(end: RegExp, timeoutMs: number): Promise<string | undefined> {
    const deadline = performance.now() + timeoutMs;
    let text = "";
    for (let byte; (byte = await this.session.byteBefore(deadline)) !== undefined;) {
      text += String.fromCharCode(byte);
      if (text.length > 2 * MAX_OUTPUT) text = text.slice(-MAX_OUTPUT);
      const mayEnd = byte === 0x3e || byte === 0x20 || text.at(-3) === "\x01";
      if (mayEnd && end.test(text)) return text;
    }
    this.session.noteAside(Buffer.from(text, "latin1"));
  }
}

const CAUSES: [RegExp, string][] = [
  [/ImportError/, "This MicroPython lacks os, binascii or hashlib.sha256."],
  [/ENOENT|(?:Errno|OSError:) 2\b/, "remote_path, or its folder, is not on the board."],
  [/EISDIR|(?:Errno|OSError:) 21\b/, "remote_path is a folder."],
  [/ENOSPC|(?:Errno|OSError:) 28\b/, "The board's file system is full."],
  [/EROFS|EACCES|(?:Errno|OSError:) (?:30|13)\b/, "The board's file system refused access."],
  [/MemoryError/, "The board ran out of memory. Try a smaller chunk_bytes."],
  [/SyntaxError|ValueError/, "The line lost bytes. Try a smaller chunk_bytes, or gap_ms."],
];

/** In the server's own words, since a traceback is the board's text. */
function describeException(traceback: string): string {
  const name = /^\w{1,40}(?:Error|Interrupt)(?:: \d+)?/m.exec(traceback)?.[0] ?? "an exception";
  return CAUSES.find(([pattern]) => pattern.test(traceback))?.[1] ?? `MicroPython raised ${name}.`;
}

function silence(): Error {
  return new Error("MicroPython stopped answering.");
}

function mismatch(): Error {
  return new Error("The SHA-256 on the board differs, so the copy was dropped.");
}

/** The file gets its name only once it has been read back and has the right hash. */
export function sendByMicroPython(transfer: Transfer, source: FileSource): Promise<TransferResult> {
  const { session, chunkBytes, gapMs, onProgress, remotePath = source.name } = transfer;
  const repl = new RawRepl(session);
  return repl.during(async () => {
    await repl.run(`_ul.into(${JSON.stringify(remotePath)},${JSON.stringify(source.name)})`);
    for (let done = 0; done < source.size;) {
      if (gapMs > 0) await delay(gapMs, session.signal);
      const bytes = Buffer.from(await source.read(chunkBytes));
      await repl.run(`_ul.f.write(_ul.a('${bytes.toString("base64")}'))`);
      onProgress(done += bytes.length, source.size);
    }
    const hash = await repl.run("_ul.f.close();_ul.hash(_ul.t)", source.size / HASHED_PER_MS);
    if (hash !== source.sha256()) throw mismatch();
    await repl.run("_ul.os.rename(_ul.t,_ul.p);_ul.t=None");
    return { verified: VERIFIED_BY_HASH, retries: 0, notes: [] };
  });
}

export function receiveByMicroPython(transfer: Transfer, sink: FileSink): Promise<TransferResult> {
  const { session, chunkBytes, gapMs, onProgress, remotePath } = transfer;
  const repl = new RawRepl(session);
  const path = JSON.stringify(remotePath);
  let retries = 0;

  /** Runs code again while other output lands in its result. */
  async function ask(code: string, length?: number, extraMs?: number): Promise<string> {
    for (let tries = 0; tries < MAX_TRIES; tries++, retries++) {
      const result = await repl.run(code, extraMs);
      if (result && result.length === (length ?? result.length)) return result;
    }
    throw new Error(`An answer arrived damaged ${MAX_TRIES} times. Try a smaller chunk_bytes.`);
  }

  return repl.during(async () => {
    const size = Number(await ask(`_ul.f=open(${path},'rb');_ul.say(_ul.os.stat(${path})[6])`));
    checkTransferSize(size);
    for (let done = 0; done < size;) {
      if (gapMs > 0) await delay(gapMs, session.signal);
      const length = Math.min(chunkBytes, size - done);
      const code = `_ul.f.seek(${done});_ul.say(_ul.b(_ul.f.read(${length}))[:-1].decode())`;
      const text = await ask(code, 4 * Math.ceil(length / 3), session.wireMs(2 * length));
      await sink.write(Buffer.from(text, "base64"));
      onProgress(done += length, size);
    }
    if (await ask(`_ul.hash(${path})`, 64, size / HASHED_PER_MS) !== sink.sha256()) {
      throw mismatch();
    }
    return { verified: VERIFIED_BY_HASH, retries, notes: [] };
  });
}
