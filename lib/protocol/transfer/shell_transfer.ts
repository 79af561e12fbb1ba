import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { delay } from "../../common/time.ts";
import { mismatch, ShellDialogue } from "./shell_dialogue.ts";
import { BASE64_FORM, DENSE_FORM } from "./shell_lines.ts";
import { BASE64_RECEIVER, DENSE_RECEIVER, fetchScript, storeScript } from "./shell_scripts.ts";
import {
  checkTransferSize,
  type FileSink,
  type FileSource,
  type Transfer,
  type TransferResult,
  VERIFIED_BY_HASH,
} from "./transfer.ts";

/** As base64, the most that fits one line of a shell's editor. */
export const MAX_SHELL_LINE_BYTES = 750;
const MAX_LINE_LENGTH = BASE64_FORM.encode(new Uint8Array(MAX_SHELL_LINE_BYTES)).length;
/** Unanswered lines. Together they fit the 4 KiB that Linux buffers for a terminal. */
const WINDOW_LINES = 3;
/** Below this size, setting up the dense form costs more than it saves. */
const MIN_DENSE_BYTES = 4096;
const CONTROLS = [...Array(32).keys()];
/** The bytes that a line, a terminal or `printf` may change, and escapes that a digit follows. */
const TEST_LINE = Uint8Array.of(
  ...CONTROLS,
  ...CONTROLS.map((byte) => byte | 0x80),
  ...Buffer.from("\x7f\xff\\c\x007\x037\xa3\xa37\x187 ", "latin1"),
);
const TEST_MS = 3000;
/** A slow board still hashes this many bytes in a millisecond. */
const HASHED_PER_MS = 200;
const MAX_TRIES = 12;
/** One line of base64. A chunk that keeps arriving damaged is made smaller, down to this. */
const MIN_CHUNK_BYTES = 57;
/** Each piece of this size is a gzip stream of its own, and `zcat` joins them. */
const PACKED_BYTES = 128 * 1024;
const GZIP_HEADER = 10;
const GZIP_HAS_NAME = 8;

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

export async function sendByShell(transfer: Transfer, source: FileSource): Promise<TransferResult> {
  const { session, remotePath = source.name } = transfer;
  for (let triesDense = source.size >= MIN_DENSE_BYTES;; triesDense = false) {
    const shell = new ShellDialogue(session);
    try {
      return await shell.run(
        storeScript(shell.marker, remotePath, source.name),
        async (shellName) => {
          // The line editors of bash, zsh and ksh take 8-bit bytes for commands.
          const isDense = shellName === "" && triesDense;
          await shell.say(`#run:${isDense ? DENSE_RECEIVER : BASE64_RECEIVER}`);
          const packs = await shell.expect("ready") === "zcat";
          if (isDense) await testDense(shell, session.wireMs(2048));
          return await sendLines(transfer, source, shell, packs);
        },
      );
    } catch (error) {
      if (!shell.isTesting || !shell.ended || session.signal.aborted) throw error;
    }
  }
}

/** Throws unless the test line gets through the line, the terminal and the board's tools. */
async function testDense(shell: ShellDialogue, wireMs: number): Promise<void> {
  shell.isTesting = true;
  await shell.expect("dense");
  shell.form = DENSE_FORM;
  await shell.say(DENSE_FORM.encode(TEST_LINE));
  const hash = await shell.listen("test", TEST_MS + wireMs);
  if (hash !== createHash("sha256").update(TEST_LINE).digest("hex")) {
    throw new Error("The board's shell stopped answering.");
  }
  shell.isTesting = false;
}

async function sendLines(
  { session, chunkBytes, gapMs, onProgress }: Transfer,
  source: FileSource,
  shell: ShellDialogue,
  packs: boolean,
): Promise<TransferResult> {
  // Each line but the last must be whole groups of base64.
  const lineBytes = Math.max(3, chunkBytes - chunkBytes % 3);
  /** For each line that has no answer yet, how much of the file it completes. */
  const unanswered: number[] = [];
  const awaitAnswer = async (): Promise<void> => {
    await shell.expect("ok", session.wireMs(4096));
    onProgress(unanswered.shift()!, source.size);
  };
  for (let done = 0; done < source.size;) {
    const piece = await source.read(PACKED_BYTES - PACKED_BYTES % lineBytes);
    const data = packs ? pack(piece) : piece;
    for (let at = 0; at < data.length;) {
      let bytes = data.subarray(at, at + lineBytes);
      let line = shell.form.encode(bytes);
      // Escapes can make a dense line longer than one of base64.
      while (line.length > MAX_LINE_LENGTH) {
        line = shell.form.encode(bytes = bytes.subarray(0, bytes.length * 3 / 4));
      }
      if (unanswered.length === WINDOW_LINES) await awaitAnswer();
      if (gapMs > 0) await delay(gapMs, session.signal);
      await shell.say(line);
      at += bytes.length;
      unanswered.push(done + Math.ceil(piece.length * at / data.length));
    }
    done += piece.length;
  }
  await shell.say("#done");
  while (unanswered.length > 0) await awaitAnswer();
  if (await shell.expect("hash", source.size / HASHED_PER_MS) !== source.sha256()) throw mismatch();
  await shell.say("#keep:");
  await shell.expect("kept");
  return { verified: VERIFIED_BY_HASH, retries: 0, notes: [] };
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
      await shell.say(`#:${done / chunkBytes} ${chunkBytes}`);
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
    await shell.say("#done");
    return { verified: VERIFIED_BY_HASH, retries, notes: [] };
  });
}
