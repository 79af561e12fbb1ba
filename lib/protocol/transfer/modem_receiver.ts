import { plural } from "../../common/text.ts";
import { formatDuration } from "../../common/time.ts";
import { concatBytes, sameBytes } from "../bytes.ts";
import { type Checksum, checksumBytes } from "../checksums.ts";
import type { LinkSession } from "./link_session.ts";
import {
  ACK,
  CAN,
  CANCELLED_BY_BOARD,
  cancelModem,
  CRC,
  describeCheck,
  EOT,
  holdsCancel,
  isCancelled,
  LONG_BLOCK,
  MAX_TRIES,
  NAK,
  PAD,
  SHORT_BLOCK,
  SOH,
  STX,
  SUM,
  WANT_CRC,
} from "./modem_block.ts";
import {
  checkTransferSize,
  type FileSink,
  type Transfer,
  type TransferResult,
} from "./transfer.ts";

const BLOCK_MS = 3000;
const BYTE_MS = 1000;
/** After this many unanswered requests for a CRC, an XMODEM sender is asked for checksums too. */
const CRC_REQUESTS = 2;

interface Block {
  number: number;
  data: Uint8Array;
}

type Arrival = Block | "end" | "damaged" | "silence";

class ModemReceiver {
  readonly #transfer: Transfer;
  readonly #session: LinkSession;
  /** Unknown while both kinds have been asked for and no block has come. */
  #check: Checksum | undefined = CRC;
  #retries = 0;

  constructor(transfer: Transfer) {
    this.#transfer = transfer;
    this.#session = transfer.session;
  }

  async receive(sink: FileSink, batch: boolean): Promise<TransferResult> {
    if (holdsCancel(await this.#session.takeArrived())) throw new Error(CANCELLED_BY_BOARD);
    let first = await this.#awaitSender(batch);
    let size: number | undefined;
    if (batch) {
      size = sizeInHeader(first);
      first = await this.#next([ACK, WANT_CRC], WANT_CRC);
    }
    const padding = await this.#receiveData(sink, first, batch, size);
    const { verified, notes } = describeCheck(this.#check ?? CRC);
    if (size === undefined && padding > 0) {
      notes.push(`No size was sent, so the last ${plural(padding, "byte")} (0x1a) may be padding.`);
    }
    if (!batch) await this.#session.write([ACK]);
    else if (await this.#session.unlessLost(this.#endBatch())) {
      notes.push("The board offered more files; they were refused.");
    }
    return { verified, retries: this.#retries, notes };
  }

  async #awaitSender(batch: boolean): Promise<Block | "end"> {
    const deadline = performance.now() + this.#transfer.startMs;
    for (let requests = 0; performance.now() < deadline; requests++) {
      const askForSum = !batch && requests >= CRC_REQUESTS && requests % 2 === 0;
      await this.#session.write([askForSum ? NAK : WANT_CRC]);
      if (askForSum) this.#check = undefined;
      const arrival = await this.#arrival(true);
      if (arrival === "damaged") return await this.#next([NAK], NAK);
      if (arrival !== "silence") return arrival;
    }
    throw new Error(
      `No sender started within ${formatDuration(this.#transfer.startMs)}. ` +
        `Start one with command, such as ${batch ? "sb" : "sx"} FILE.`,
    );
  }

  /** Returns how many bytes at the end look like padding. The last EOT is left unanswered. */
  async #receiveData(
    sink: FileSink,
    first: Block | "end",
    batch: boolean,
    size: number | undefined,
  ): Promise<number> {
    let [done, blocks, padding] = [0, 0, 0];
    for (let block = first;;) {
      if (block === "end") {
        if (done === size) return padding;
        // Noise can look like one EOT, so the sender is made to say it again.
        await this.#session.write([NAK]);
        const again = await this.#arrival(false);
        if (again !== "end" && again !== "silence") {
          block = again === "damaged" ? await this.#next([NAK], NAK) : again;
          continue;
        }
        if (size === undefined) return padding;
        throw new Error(`The board ended the file after ${done} of ${size} bytes.`);
      }
      if (block.number === ((blocks + 1) & 0xff)) {
        const data = block.data.subarray(0, size === undefined ? undefined : size - done);
        done += data.length;
        await sink.write(data);
        blocks++;
        padding = data.length - 1 - data.findLastIndex((byte) => byte !== PAD);
        this.#transfer.onProgress(done, size);
      } else if (blocks === 0 && !batch) {
        throw new Error("The board did not start with block 1. If it runs sb, use ymodem.");
      } else if (block.number !== (blocks & 0xff)) {
        throw new Error(`The board sent block ${block.number} out of order.`);
      } else if (++this.#retries > MAX_TRIES * (blocks + 1)) {
        throw new Error("The board keeps repeating blocks: it does not hear the answers.");
      }
      block = await (blocks === 0 ? this.#next([ACK, WANT_CRC], WANT_CRC) : this.#next([ACK], NAK));
    }
  }

  /** Returns whether another file was offered. The first is whole, whatever happens here. */
  async #endBatch(): Promise<boolean> {
    let answer = [ACK, WANT_CRC];
    for (let tries = 0; tries < 3; tries++) {
      await this.#session.write(answer);
      const arrival = await this.#arrival(true);
      if (typeof arrival === "object") {
        const more = arrival.data[0] !== 0;
        await (more ? cancelModem(this.#session) : this.#session.write([ACK]));
        return more;
      }
      if (arrival === "silence") break;
      answer = arrival === "end" ? [ACK, WANT_CRC] : [NAK];
    }
    await cancelModem(this.#session);
    return false;
  }

  /** Answers, then asks with `request` until something sound arrives. */
  async #next(answer: readonly number[], request: number): Promise<Block | "end"> {
    await this.#session.write(answer);
    for (let tries = 1;; tries++) {
      const arrival = await this.#arrival(false);
      if (arrival !== "damaged" && arrival !== "silence") return arrival;
      if (tries === MAX_TRIES) {
        throw new Error(
          arrival === "silence"
            ? "The board stopped sending."
            : `A block arrived damaged ${MAX_TRIES} times. Check the line and the baud rate.`,
        );
      }
      this.#retries++;
      await this.#session.write([arrival === "silence" ? request : NAK]);
    }
  }

  async #arrival(skipText: boolean): Promise<Arrival> {
    const session = this.#session;
    const deadline = performance.now() + BLOCK_MS;
    for (;;) {
      const byte = await session.byteBefore(deadline);
      if (byte === undefined) return "silence";
      if (byte === EOT && await session.isQuiet()) return "end";
      if (byte === CAN && await isCancelled(session)) throw new Error(CANCELLED_BY_BOARD);
      const starts = byte === SOH || byte === STX;
      const block = starts && await this.#block(byte === SOH ? SHORT_BLOCK : LONG_BLOCK);
      if (block) return block;
      if (starts || !skipText) {
        await session.settle("drop");
        return "damaged";
      }
      session.noteAside([byte]);
    }
  }

  async #block(size: number): Promise<Block | undefined> {
    const session = this.#session;
    const shortest = 2 + size + (this.#check ?? SUM).size;
    let bytes = await session.take(shortest, BYTE_MS);
    if (!this.#check) bytes = concatBytes(bytes, await session.take(1, BYTE_MS));
    const check = this.#check ?? (bytes.length > shortest ? CRC : SUM);
    const data = bytes.subarray(2, 2 + size);
    if ((bytes[0] ^ bytes[1]) !== 0xff) return undefined;
    if (!sameBytes(bytes.subarray(2 + size), checksumBytes(check, data))) return undefined;
    this.#check = check;
    return { number: bytes[0], data };
  }
}

/** The name in the header is not even read: only the user chooses where a file goes. */
function sizeInHeader(header: Block | "end"): number | undefined {
  if (header === "end" || header.number !== 0) {
    throw new Error("The board sent no YMODEM header. If it runs sx, use xmodem.");
  }
  if (header.data[0] === 0) throw new Error("The board had no file to send.");
  const digits = /\0(\d+)/.exec(new TextDecoder().decode(header.data))?.[1];
  if (digits === undefined) return undefined;
  checkTransferSize(Number(digits));
  return Number(digits);
}

/** Receives one file by XMODEM, or with `batch` by YMODEM. */
export function receiveByModem(
  transfer: Transfer,
  sink: FileSink,
  batch: boolean,
): Promise<TransferResult> {
  const { session } = transfer;
  return session.guard(
    () => new ModemReceiver(transfer).receive(sink, batch),
    () => cancelModem(session),
  );
}
