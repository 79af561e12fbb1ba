import { Buffer } from "node:buffer";
import { delay } from "../../common/time.ts";
import type { LinkSession } from "./link_session.ts";
import { fetchScript, newMarker, REFUSALS, storeScript } from "./shell_scripts.ts";
import {
  checkTransferSize,
  type FileSink,
  type FileSource,
  type Transfer,
  type TransferResult,
} from "./transfer.ts";

/** As base64, the most that fits one line of a shell's editor. */
export const MAX_SHELL_LINE_BYTES = 750;
/** Unanswered lines. Together they fit the 4 KiB that Linux buffers for a terminal. */
const WINDOW_LINES = 3;
const START_MS = 5000;
const ECHO_MS = 300;
const ANSWER_MS = 30_000;
/** A slow board still hashes this many bytes in a millisecond. */
const HASHED_PER_MS = 200;
const MAX_TRIES = 5;
const VERIFIED = "SHA-256 on the board";

/** The server's side of a script from `shell_scripts.ts`. */
class ShellDialogue {
  readonly marker = newMarker();
  readonly #session: LinkSession;
  readonly #report = new RegExp(`${this.marker} (\\w+) ?(\\w*)`);
  #ended = false;

  constructor(session: LinkSession) {
    this.#session = session;
  }

  run<Result>(script: string, work: () => Promise<Result>): Promise<Result> {
    return this.#session.guard(async () => {
      await this.#session.write(`${script}\n`);
      if (await this.#listen("start", START_MS + this.#session.wireMs(2048)) === undefined) {
        this.#ended = true;
        throw new Error("No shell answered. Log in and get to a Linux prompt first.");
      }
      this.#session.forgetAsides();
      const result = await work();
      await this.expect("end");
      return result;
    }, () => this.#stop());
  }

  /** Waits for a report and returns its value. Other lines go to `onLine`, or count as asides. */
  async expect(word: string, extraMs = 0, onLine?: (line: string) => boolean): Promise<string> {
    const value = await this.#listen(word, ANSWER_MS + extraMs, onLine);
    if (value === undefined) throw new Error("The board's shell stopped answering.");
    return value;
  }

  async #listen(
    word: string,
    timeoutMs: number,
    onLine?: (line: string) => boolean,
  ): Promise<string | undefined> {
    const deadline = performance.now() + timeoutMs;
    for (let bytes; (bytes = await this.#session.lineBefore(deadline));) {
      const line = new TextDecoder().decode(bytes).trim();
      const [, said, value] = this.#report.exec(line) ?? [];
      this.#ended ||= said === "end";
      if (said === word) return value;
      if (word === "end") continue;
      if (said === "no") throw new Error(REFUSALS.get(value) ?? "The board's shell refused.");
      if (said === "end") throw new Error("The transfer was interrupted on the board.");
      if (!said && !line.startsWith("#:") && !onLine?.(line)) this.#session.noteAside(bytes);
    }
    return undefined;
  }

  /** In band, because Ctrl-C does nothing on a console without job control. */
  async #stop(): Promise<void> {
    if (!this.#ended) {
      await this.#session.write("#stop\n#stop\n#stop\n");
      await this.expect("end");
    }
    // Lines that the script did not take are echoed, so only the last prompt is left to read.
    const deadline = performance.now() + START_MS;
    while (await this.#session.lineBefore(Math.min(deadline, performance.now() + ECHO_MS))) {
      if (performance.now() > deadline) return;
    }
  }
}

function mismatch(): Error {
  return new Error(
    "The SHA-256 on the board differs, so the copy was dropped. The line lost bytes, the " +
      "board's disk is full, or the file changed.",
  );
}

export function sendByShell(transfer: Transfer, source: FileSource): Promise<TransferResult> {
  const { session, chunkBytes, gapMs, onProgress, remotePath = source.name } = transfer;
  const shell = new ShellDialogue(session);
  const lineBytes = Math.max(3, chunkBytes - chunkBytes % 3);
  const lineCount = Math.ceil(source.size / lineBytes);
  return shell.run(storeScript(shell.marker, remotePath, source.name), async () => {
    await shell.expect("ready");
    for (let sent = 0, answered = 0; answered < lineCount;) {
      if (sent < lineCount && sent - answered < WINDOW_LINES) {
        if (gapMs > 0) await delay(gapMs, session.signal);
        await session.write(`#:${Buffer.from(await source.read(lineBytes)).toString("base64")}\n`);
        sent++;
      } else {
        await shell.expect("ok", session.wireMs(4096));
        onProgress(Math.min(source.size, ++answered * lineBytes), source.size);
      }
    }
    await session.write("#done\n");
    if (await shell.expect("hash", source.size / HASHED_PER_MS) !== source.sha256()) {
      throw mismatch();
    }
    await session.write("#keep\n");
    await shell.expect("kept");
    return { verified: VERIFIED, retries: 0, notes: [] };
  });
}

export function receiveByShell(transfer: Transfer, sink: FileSink): Promise<TransferResult> {
  const { session, chunkBytes, gapMs, onProgress, remotePath = "" } = transfer;
  const shell = new ShellDialogue(session);
  let retries = 0;

  /** A kernel message in the middle of a chunk changes its length, so it is asked for again. */
  async function fetchChunk(index: number, length: number): Promise<Uint8Array> {
    for (let tries = 0; tries < MAX_TRIES; tries++, retries++) {
      if (gapMs > 0) await delay(gapMs, session.signal);
      await session.write(`#:${index}\n`);
      let text = "";
      await shell.expect("ok", session.wireMs(2 * length), (line) => {
        const isData = /^[\w+/=]*$/.test(line) && text.length < 2 * length + 4;
        if (isData) text += line;
        return isData;
      });
      const bytes = Buffer.from(text, "base64");
      if (bytes.length === length && text.length === 4 * Math.ceil(length / 3)) return bytes;
    }
    throw new Error(`A chunk arrived damaged ${MAX_TRIES} times. Try a smaller chunk_bytes.`);
  }

  return shell.run(fetchScript(shell.marker, remotePath, chunkBytes), async () => {
    const size = Number(await shell.expect("size"));
    checkTransferSize(size);
    const hash = await shell.expect("hash", size / HASHED_PER_MS);
    for (let done = 0; done < size;) {
      const bytes = await fetchChunk(done / chunkBytes, Math.min(chunkBytes, size - done));
      await sink.write(bytes);
      onProgress(done += bytes.length, size);
    }
    if (sink.sha256() !== hash) throw mismatch();
    await session.write("#done\n");
    return { verified: VERIFIED, retries, notes: [] };
  });
}
