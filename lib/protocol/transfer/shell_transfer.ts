import { Buffer } from "node:buffer";
import { gunzipSync, gzipSync } from "node:zlib";
import { beforeMessage } from "../../common/log_messages.ts";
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
const MAX_TRIES = 12;
/** One line of base64. A chunk that keeps arriving damaged is made smaller, down to this. */
const MIN_CHUNK_BYTES = 57;
/** Each piece of this size is a gzip stream of its own, and `zcat` joins them. */
const PACKED_BYTES = 128 * 1024;
const GZIP_HEADER = 10;
const GZIP_HAS_NAME = 8;
const VERIFIED = "SHA-256 on the board";

/** The server's side of a script from `shell_scripts.ts`. */
class ShellDialogue {
  readonly marker = newMarker();
  readonly #session: LinkSession;
  readonly #report = new RegExp(`${this.marker} (\\w+) ?(\\w*)`);
  #ended = false;
  /** The start of a line that a kernel message has cut. Its rest comes as the next line. */
  #cut = "";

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
      const text = new TextDecoder().decode(bytes);
      const head = beforeMessage(text);
      if (head !== text) {
        this.#cut += head;
        this.#session.noteAside(bytes.subarray(Buffer.byteLength(head)));
        continue;
      }
      const line = (this.#cut + text).trim();
      this.#cut = "";
      const [, said, value] = this.#report.exec(line) ?? [];
      this.#ended ||= said === "end";
      if (said === word) return value;
      if (word === "end") continue;
      if (said === "no") throw new Error(REFUSALS.get(value) ?? "The board's shell refused.");
      // Unpacking stops at a damaged byte, and the script then goes on to the hash.
      if (said === "hash") throw mismatch();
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

/** A gzip stream whose length is a multiple of three, padded by a file name in its header. */
function pack(bytes: Uint8Array): Uint8Array {
  const packed = gzipSync(bytes);
  const name = Buffer.from(`${"x".repeat(3 - (packed.length + 1) % 3)}\0`);
  packed[3] |= GZIP_HAS_NAME;
  return Buffer.concat([packed.subarray(0, GZIP_HEADER), name, packed.subarray(GZIP_HEADER)]);
}

function unpack(bytes: Uint8Array, maxOutputLength: number): Uint8Array | undefined {
  try {
    return gunzipSync(bytes, { maxOutputLength });
  } catch {
    return undefined;
  }
}

/** A size that divides this one, so that the chunks so far end where one of that size ends. */
function smallerChunk(size: number): number {
  const factor = [2, 3, 5].find((factor) => size % factor === 0) ?? 1;
  return size / factor >= MIN_CHUNK_BYTES ? size / factor : size;
}

export function sendByShell(transfer: Transfer, source: FileSource): Promise<TransferResult> {
  const { session, chunkBytes, gapMs, onProgress, remotePath = source.name } = transfer;
  const shell = new ShellDialogue(session);
  const lineBytes = Math.max(3, chunkBytes - chunkBytes % 3);
  return shell.run(storeScript(shell.marker, remotePath, source.name), async () => {
    const packs = await shell.expect("ready") === "zcat";
    /** For each line that has no answer yet, how much of the file it completes. */
    const unanswered: number[] = [];
    const awaitAnswer = async (): Promise<void> => {
      await shell.expect("ok", session.wireMs(4096));
      onProgress(unanswered.shift()!, source.size);
    };
    for (let done = 0; done < source.size;) {
      // Each line but the last must be whole groups of base64.
      const piece = await source.read(PACKED_BYTES - PACKED_BYTES % lineBytes);
      const data = packs ? pack(piece) : piece;
      for (let at = 0; at < data.length; at += lineBytes) {
        if (unanswered.length === WINDOW_LINES) await awaitAnswer();
        if (gapMs > 0) await delay(gapMs, session.signal);
        const line = Buffer.from(data.subarray(at, at + lineBytes));
        await session.write(`#:${line.toString("base64")}\n`);
        unanswered.push(done + Math.ceil(piece.length * (at + line.length) / data.length));
      }
      done += piece.length;
    }
    while (unanswered.length > 0) await awaitAnswer();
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
  const { session, gapMs, onProgress, remotePath = "" } = transfer;
  const shell = new ShellDialogue(session);
  let { chunkBytes } = transfer;
  let retries = 0;

  /** A message that cannot be told from the data spoils its chunk, which is asked for again. */
  async function fetchChunk(done: number, size: number, packs: boolean): Promise<Uint8Array> {
    for (let tries = 0; tries < MAX_TRIES; tries++, retries++) {
      if (tries > 1) chunkBytes = smallerChunk(chunkBytes);
      if (gapMs > 0) await delay(gapMs, session.signal);
      const length = Math.min(chunkBytes, size - done);
      await session.write(`#:${done / chunkBytes} ${chunkBytes}\n`);
      let text = "";
      await shell.expect("ok", session.wireMs(2 * length), (line) => {
        const isData = /^[\w+/=]*$/.test(line) && text.length < 2 * length + 64;
        if (isData) text += line;
        return isData;
      });
      const data = Buffer.from(text, "base64");
      const bytes = packs ? unpack(data, length) : data;
      if (bytes?.length === length && text.length === 4 * Math.ceil(data.length / 3)) return bytes;
    }
    throw new Error(`A chunk arrived damaged ${MAX_TRIES} times. Quieten the console: dmesg -n 1.`);
  }

  return shell.run(fetchScript(shell.marker, remotePath), async () => {
    const size = Number(await shell.expect("size"));
    checkTransferSize(size);
    const hash = await shell.expect("hash", size / HASHED_PER_MS);
    const packs = await shell.expect("ready") === "gzip";
    for (let done = 0; done < size;) {
      const bytes = await fetchChunk(done, size, packs);
      await sink.write(bytes);
      onProgress(done += bytes.length, size);
    }
    if (sink.sha256() !== hash) throw mismatch();
    await session.write("#done\n");
    return { verified: VERIFIED, retries, notes: [] };
  });
}
