/** Boards at the end of a line with a real baud rate, and a client for them that is no server. */
import { LINUX } from "../../../lib/serial/linux/linux_dialect.ts";
import { readWaiting } from "../../../lib/serial/posix/descriptor_io.ts";
import { openPacedLink, paced } from "../../support/paced_link.ts";
import { openPty, sharedPosix } from "../../support/pty.ts";
import { millisecondsOf } from "../figures.ts";

const BITS_PER_BYTE = 10;

export function wireMs(bytes: number, baud: number) {
  return bytes * BITS_PER_BYTE * 1000 / baud;
}

/** The same board, with `path` now at the other end of a paced line. */
export function behindLine<Board extends { path: string } & AsyncDisposable>(
  board: Board,
  baud: number,
) {
  const link = openPacedLink(`FILE:${board.path},raw,echo=0`, baud);
  return {
    ...board,
    path: link.path,
    async [Symbol.asyncDispose]() {
      await board[Symbol.asyncDispose]();
      await link[Symbol.asyncDispose]();
    },
  };
}

/** A board that this process plays. */
export function pacedBoard(baud: number, link?: string) {
  const pty = openPty({ link });
  let unsent = 0;
  let onDrained = () => {};
  const send = paced(baud)((bytes) => {
    pty.write(bytes);
    if ((unsent -= bytes.length) === 0) onDrained();
  });
  return {
    path: pty.path,
    /** Resolves when the last byte has crossed the line. */
    print: (text: string) =>
      new Promise<void>((resolve) => {
        const bytes = new TextEncoder().encode(text);
        unsent += bytes.length;
        onDrained = resolve;
        send(bytes);
      }),
    onKeys: (handler: (keys: string) => void) =>
      pty.onData(paced(baud)((bytes) => handler(new TextDecoder().decode(bytes)))),
    [Symbol.asyncDispose]: pty.close,
  };
}

/** Times the exchanges with no server: each text goes out whole, as soon as the last has its end. */
export async function timeBare(
  path: string,
  exchanges: [send: string, end: RegExp][],
  start: () => Promise<void> = async () => {},
) {
  const posix = sharedPosix();
  const port = posix.libc.open(path, LINUX.openFlags);
  let heard = "";
  let check = () => {};
  posix.poller.watch(port, {
    onReadable(scratch) {
      heard += new TextDecoder().decode(readWaiting(posix, port, scratch).bytes);
      check();
    },
  });
  const ms = await millisecondsOf(async () => {
    await start();
    for (const [text, end] of exchanges) {
      heard = "";
      posix.libc.write(port, new TextEncoder().encode(text));
      await new Promise<void>((resolve) => check = () => end.test(heard) && resolve());
    }
  });
  await posix.poller.forget(port);
  posix.libc.close(port);
  return ms;
}
