import { delay, formatDuration } from "../../common/time.ts";
import type { Checksum } from "../checksums.ts";
import type { LinkSession } from "./link_session.ts";
import {
  ACK,
  CAN,
  CANCELLED_BY_BOARD,
  cancelModem,
  CRC,
  describeCheck,
  encodeBlock,
  EOT,
  holdsCancel,
  isCancelled,
  LONG_BLOCK,
  MAX_TRIES,
  NAK,
  PAD,
  SHORT_BLOCK,
  SUM,
  WANT_CRC,
} from "./modem_block.ts";
import type { FileSource, Transfer, TransferResult } from "./transfer.ts";

/** Long enough for a bootloader to erase a flash sector before it answers. */
const ANSWER_MS = 10_000;
const CLOSING_MS = 3000;
/** U-Boot takes data right after the name, but asks for it only when its own wait runs out. */
const REQUEST_MS = 100;
const FAREWELL_MS = 300;
/** lrzsz flushes its input after each ACK, which swallows a block that came faster than a wire. */
const EARLY_RESEND_MS = 400;
const FLUSH_MS = 20;
const MAX_SILENCES = 3;

type Answer = "accepted" | "refused" | "cancelled" | "silence" | "text";

class ModemSender {
  readonly #transfer: Transfer;
  readonly #session: LinkSession;
  #check: Checksum = CRC;
  #retries = 0;
  /** The link ignores the baud rate: a pseudo-terminal, an emulator or native USB. */
  #outrunsWire = false;

  constructor(transfer: Transfer) {
    this.#transfer = transfer;
    this.#session = transfer.session;
  }

  async send(source: FileSource, batch: boolean): Promise<TransferResult> {
    this.#check = await this.#awaitReceiver() === NAK ? SUM : CRC;
    if (batch) {
      const header = new TextEncoder().encode(
        `${this.#transfer.remotePath ?? source.name}\0${source.size}\0`,
      );
      if (header.length > LONG_BLOCK) throw new Error("remote_path is too long for YMODEM.");
      await this.#deliver(encodeBlock(0, header, this.#check, 0), "the file's name");
      await this.#awaitRequest(REQUEST_MS);
    }
    await this.#sendData(source, batch);
    const { verified, notes } = describeCheck(this.#check);
    notes.push(...await this.#finish(batch));
    const padding = -source.size & (SHORT_BLOCK - 1);
    if (!batch && padding > 0) notes.push(`XMODEM padded the file with ${padding} bytes of 0x1a.`);
    return { verified, retries: this.#retries, notes };
  }

  /** A request is a `C` or NAK that silence follows, unlike the `C` in a banner or an echo. */
  async #awaitReceiver(): Promise<number> {
    const deadline = performance.now() + this.#transfer.startMs;
    for (;;) {
      const byte = await this.#session.byteBefore(deadline);
      if (byte === undefined) {
        throw new Error(
          `No receiver asked for the file within ${formatDuration(this.#transfer.startMs)}. ` +
            "Start one with command, such as loady or rb.",
        );
      }
      if (byte === CAN && await isCancelled(this.#session)) throw new Error(CANCELLED_BY_BOARD);
      if ((byte === WANT_CRC || byte === NAK) && await this.#session.isQuiet()) return byte;
    }
  }

  /** A lost request is no reason to stop: the answer to the next block will tell. */
  async #awaitRequest(timeoutMs: number): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const byte = await this.#session.byteBefore(deadline);
      if (byte === undefined || byte === WANT_CRC || byte === NAK) return;
      if (byte === CAN && await isCancelled(this.#session)) throw new Error(CANCELLED_BY_BOARD);
      this.#session.noteAside([byte]);
    }
  }

  async #sendData(source: FileSource, batch: boolean): Promise<void> {
    const { chunkBytes, gapMs, onProgress } = this.#transfer;
    // An XMODEM receiver that knows no CRC knows no long blocks either.
    const long = chunkBytes === LONG_BLOCK && (batch || this.#check === CRC);
    for (let done = 0, number = 1; done < source.size; number++) {
      const fillsLong = source.size - done > LONG_BLOCK - SHORT_BLOCK;
      const data = await source.read(long && fillsLong ? LONG_BLOCK : SHORT_BLOCK);
      if (gapMs > 0) await delay(gapMs, this.#session.signal);
      await this.#deliver(encodeBlock(number, data, this.#check, PAD), `block ${number}`);
      onProgress(done += data.length, source.size);
    }
  }

  async #deliver(block: Uint8Array, what: string): Promise<void> {
    for (let tries = 1, silences = 0;; tries++) {
      // An early copy could complete a block that lost a byte, which only a CRC would notice.
      const early = tries === 1 && this.#outrunsWire && this.#check === CRC;
      const started = performance.now();
      const answer = await this.#offer(block, early ? EARLY_RESEND_MS : ANSWER_MS);
      if (answer === "accepted") {
        this.#outrunsWire ||= performance.now() - started < this.#session.wireMs(block.length) / 2;
        // A block that went twice may be answered twice.
        if (tries > 1) await this.#session.isQuiet(this.#outrunsWire ? 0 : block.length);
        return;
      }
      if (answer === "cancelled") throw new Error(CANCELLED_BY_BOARD);
      // Sending again would type the file into whatever is reading the console now.
      if (answer === "text") throw new Error(`The board answered ${what} with text.`);
      if (answer === "silence" && ++silences === MAX_SILENCES) {
        throw new Error(`The board stopped answering at ${what}.`);
      }
      if (tries === MAX_TRIES) {
        const advice = block.length > LONG_BLOCK ? ", or try chunk_bytes: 128" : "";
        throw new Error(`The board refused ${what} ${MAX_TRIES} times. Check the line${advice}.`);
      }
      this.#retries++;
    }
  }

  /** Many receivers refuse the first EOT on purpose. */
  async #endFile(isLast: boolean): Promise<Answer> {
    for (let tries = 0, silences = 0; tries < MAX_TRIES; tries++) {
      const timeoutMs = silences > 0 || this.#outrunsWire ? CLOSING_MS : ANSWER_MS;
      const answer = await this.#offer(Uint8Array.of(EOT), timeoutMs, isLast);
      if (answer === "silence" ? ++silences === MAX_SILENCES : answer !== "refused") return answer;
    }
    return "refused";
  }

  /** An XMODEM receiver may exit, or boot the file, before its last ACK is out. */
  async #finish(batch: boolean): Promise<string[]> {
    const answer = await this.#session.unlessLost(this.#endFile(!batch));
    if (answer === "accepted") {
      if (batch) await this.#session.unlessLost(this.#endBatch());
      return [];
    }
    if (answer === "cancelled") throw new Error(CANCELLED_BY_BOARD);
    if (batch || answer === "refused") throw new Error("The board did not accept the file's end.");
    return ["Every block was accepted, but the receiver left without confirming the file's end."];
  }

  /**
   * A receiver that misses the closing empty name keeps the console, and lrzsz then deletes the
   * file. But the last ACK is often lost as it exits, so silence is waited out only on a bad line.
   */
  async #endBatch(): Promise<void> {
    await this.#awaitRequest(CLOSING_MS);
    await delay(FLUSH_MS, this.#session.signal);
    const block = encodeBlock(0, new Uint8Array(), this.#check, 0);
    for (let tries = 0, silences = 0; tries < MAX_TRIES && silences < 2; tries++) {
      const isClean = this.#retries === 0 && tries === silences;
      const answer = await this.#offer(block, isClean ? FAREWELL_MS : CLOSING_MS, true);
      if (answer === "silence") silences++;
      else if (answer !== "refused") return;
    }
  }

  /** After the last write text is a prompt; before it, perhaps a log line ahead of the answer. */
  async #offer(bytes: Uint8Array, timeoutMs: number, isLast = false): Promise<Answer> {
    const session = this.#session;
    // Answers carry no number, so an old one would be taken for this block's.
    const stale = await session.takeArrived();
    session.noteAside(stale);
    if (holdsCancel(stale)) return "cancelled";
    await session.write(bytes);
    const deadline = performance.now() + timeoutMs + session.wireMs(bytes.length);
    for (let noise = 0;; noise++) {
      const byte = await session.byteBefore(deadline);
      if (byte === undefined) return noise > 0 ? "text" : "silence";
      if (byte === ACK) return "accepted";
      if (byte === CAN && await isCancelled(session)) return "cancelled";
      // U-Boot refuses with `C`, and any lone byte may be a damaged answer.
      if ((byte === NAK || noise === 0) && await session.isQuiet()) return "refused";
      session.noteAside([byte]);
      if (isLast && await session.isQuiet()) return "text";
    }
  }
}

/** Sends by XMODEM, or with `batch` by YMODEM. The receiver chooses between CRC and checksum. */
export function sendByModem(
  transfer: Transfer,
  source: FileSource,
  batch: boolean,
): Promise<TransferResult> {
  const { session } = transfer;
  return session.guard(
    () => new ModemSender(transfer).send(source, batch),
    () => cancelModem(session),
  );
}
