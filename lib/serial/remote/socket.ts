import { setImmediate } from "node:timers/promises";
import { untilCalled } from "../../common/waiting.ts";
import { messageOf } from "../../common/errors.ts";
import { lostError } from "../connection.ts";
import type { Inbox } from "../inbox.ts";
import { isGranted, permissionError } from "../permissions.ts";
import { SerialError } from "../serial_like.ts";

const CONNECT_LIMIT_MS = 5000;
const READ_BYTES = 64 * 1024;
/** A socket write cannot be withdrawn, so this much may still leave after an abort. */
const WRITE_BYTES = 4096;
/** pyserial's options, such as `?timeout=3`, are accepted so that its URLs work unchanged. */
const ADDRESS = /^\w+:\/\/(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})(?:\/?\?.*)?$/i;

/** A TCP connection to a serial server. */
export class Socket {
  readonly url: string;
  readonly #conn: Deno.TcpConn;
  readonly #inbox: Inbox;
  #lastSend: Promise<void> = Promise.resolve();
  #closed = false;

  private constructor(url: string, conn: Deno.TcpConn, inbox: Inbox) {
    this.url = url;
    this.#conn = conn;
    this.#inbox = inbox;
  }

  static async connect(url: string, inbox: Inbox): Promise<Socket> {
    const [, ipv6, hostname = ipv6, digits] = ADDRESS.exec(url) ?? [];
    const port = Number(digits);
    if (!(port >= 1 && port <= 65535)) {
      const example = `${url.split(":")[0]}://192.168.1.20:4000`;
      throw new SerialError("not_a_port", `${url} needs a host and a port, as in ${example}.`);
    }
    const host = `${ipv6 ? `[${ipv6}]` : hostname}:${port}`;
    if (!isGranted({ name: "net", host })) throw permissionError(url, `--allow-net=${host}`);
    const signal = AbortSignal.timeout(CONNECT_LIMIT_MS);
    try {
      const conn = await Deno.connect({ hostname, port, signal });
      conn.setNoDelay(true);
      conn.setKeepAlive(true);
      return new Socket(url, conn, inbox);
    } catch (error) {
      const cause = signal.aborted ? `no answer in ${CONNECT_LIMIT_MS / 1000} s` : messageOf(error);
      throw new SerialError(
        "missing",
        `Cannot connect to ${url} (${cause}). Check the address, and that its server is running.`,
      );
    }
  }

  /** Fills the inbox with what `decode` leaves of each chunk. Resolves when the connection ends. */
  async receive(decode: (chunk: Uint8Array) => Uint8Array): Promise<void> {
    const scratch = new Uint8Array(READ_BYTES);
    let cause = "the server closed the connection";
    try {
      for (let count; (count = await this.#conn.read(scratch)) !== null;) {
        this.#inbox.push(decode(scratch.subarray(0, count)).slice());
        if (this.#inbox.full) await new Promise<void>((resume) => this.#inbox.onRoom(resume));
        // In a flood every read is ready at once, and timers and other ports would get no turn.
        await setImmediate();
      }
    } catch (error) {
      cause = messageOf(error);
    }
    if (!this.#closed) this.#inbox.end(lostError(this.url, cause));
  }

  /** Sends the first of the bytes, and says how many. */
  async write(
    bytes: Uint8Array,
    signal: AbortSignal,
    encode: (bytes: Uint8Array) => Uint8Array,
  ): Promise<number> {
    const piece = new Uint8Array(bytes.subarray(0, WRITE_BYTES));
    let failure: unknown;
    await untilCalled(signal, (done) => {
      this.#enqueue(encode(piece), signal).catch((error) => failure = error).then(done);
    });
    if (failure) throw lostError(this.url, messageOf(failure));
    return piece.length;
  }

  /** Sends a command in its turn. If that fails, `receive` reports the loss. */
  post(bytes: Uint8Array): void {
    this.#enqueue(bytes);
  }

  close(): void {
    this.#closed = true;
    this.#conn.close();
  }

  /** A message is sent whole or not at all: half an escape would corrupt the stream. */
  #enqueue(bytes: Uint8Array, signal?: AbortSignal): Promise<void> {
    const sent = this.#lastSend.then(async () => {
      signal?.throwIfAborted();
      while (bytes.length > 0) bytes = bytes.subarray(await this.#conn.write(bytes));
    });
    this.#lastSend = sent.catch(() => {});
    return sent;
  }
}
