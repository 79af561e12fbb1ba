import assert from "node:assert/strict";
import * as fc from "fast-check";
import type { SerialLike } from "../../lib/serial/serial_like.ts";
import { eventually } from "../support/eventually.ts";
import { testWith } from "../support/programs.ts";
import type { Pty } from "../support/pty.ts";
import { BAUD, bytesOf, EVERY_BYTE, joined, send, take, textOf } from "./helpers.ts";

/** A closed port, and the board at its other end. */
export interface Rig {
  port: SerialLike;
  board: { write(bytes: Uint8Array): unknown; received(): Uint8Array };
  unplug(): unknown;
  stopReading?(): void;
  dispose?(): unknown;
}

export function ptyRig(port: SerialLike, pty: Pty): Rig {
  return { port, board: pty, unplug: pty.close, stopReading: pty.stopReading, dispose: pty.close };
}

interface Kind {
  name: string;
  /** Given for kinds that need Linux. */
  programs?: string[];
  hasLines: boolean;
  hasSettings: boolean;
  canStall: boolean;
  setUp(): Rig | Promise<Rig>;
}

/** What every `SerialLike` promises. */
export function contractTests(kind: Kind) {
  function test(sentence: string, body: (rig: Rig) => Promise<void>) {
    const name = `${kind.name}: ${sentence}`;
    const run = async () => {
      const rig = await kind.setUp();
      try {
        await rig.port.open(BAUD);
        // A server opens its device a moment after it accepts, and flushes it.
        await send(rig.port, bytesOf("?"));
        await eventually(() => rig.board.received().length === 1);
        await body(rig);
      } finally {
        await rig.port.close();
        await rig.dispose?.();
      }
    };
    if (kind.programs) testWith(kind.programs, name, run);
    else Deno.test(name, run);
  }

  test("every byte value crosses unchanged both ways, however it is cut", async (rig) => {
    const { port, board } = rig;
    const awkward = fc.constantFrom([255], [255, 255], [255, 240], [13, 0], [13, 10], [17, 19]);
    const piece = fc.oneof(fc.uint8Array(), awkward.map((bytes) => Uint8Array.from(bytes)));
    const pieces = [EVERY_BYTE, ...await fc.sample(piece, { seed: 1, numRuns: 100 })];
    const all = joined(pieces);
    for (const bytes of pieces) await send(port, bytes);
    await port.drain(new AbortController().signal);
    assert.equal(port.bytesWritten, all.length + 1);
    await eventually(() => assert.deepEqual(board.received().subarray(1), all));
    for (const bytes of pieces) await board.write(bytes);
    assert.deepEqual(await take(port, all.length), all);
  });

  test("a flood crosses whole and in order both ways at once", async ({ port, board }) => {
    const flood = Uint8Array.from({ length: 300_000 }, (_, index) => index * 7 + (index >> 8));
    const [read] = await Promise.all([
      take(port, flood.length),
      board.write(flood),
      send(port, flood),
    ]);
    assert.deepEqual(read, flood);
    await eventually(() => board.received().length > flood.length);
    assert.deepEqual(board.received().subarray(1), flood);
  });

  test("a second open is refused and harms nothing", async ({ port, board }) => {
    await assert.rejects(port.open(BAUD), { name: "InvalidStateError" });
    await board.write(bytesOf("x"));
    assert.equal(textOf(await take(port, 1)), "x");
  });

  test("close ends a pending read, and the port opens again", async ({ port, board }) => {
    const pending = port.readable!.getReader().read();
    const writer = port.writable!.getWriter();
    await Promise.all([port.close(), port.close()]);
    assert.equal((await pending).done, true);
    assert.deepEqual([port.readable, port.writable], [null, null]);
    await assert.rejects(writer.write(bytesOf("late")), { fault: "lost" });
    await assert.rejects(port.getSignals(), { name: "InvalidStateError" });
    await eventually(async () => {
      await port.close();
      await port.open(BAUD);
      await send(port, bytesOf("!"));
      await eventually(() => textOf(board.received()).endsWith("!"), 1000);
    });
    assert.doesNotMatch(textOf(board.received()), /late/);
  });

  test("a cancelled reader leaves the next one what comes later", async ({ port, board }) => {
    await port.readable!.cancel();
    await board.write(bytesOf("next"));
    assert.equal(textOf(await take(port, 4)), "next");
  });

  test("a lost device errors the reader with `lost`", async ({ port, board, unplug }) => {
    await board.write(bytesOf("bye"));
    assert.equal(textOf(await take(port, 3)), "bye");
    assert.equal(port.connected, true);
    await unplug();
    await assert.rejects(take(port, 1), { fault: "lost", name: "NetworkError" });
    assert.equal(port.connected, false);
    await assert.rejects(send(port, bytesOf("x")), { fault: "lost" });
    await assert.rejects(port.setSignals({ requestToSend: false }), { fault: "lost" });
  });

  test("new settings keep the streams, or are refused", async ({ port, board }) => {
    const { readable } = port;
    await assert.rejects(port.reconfigure({ baudRate: 0.5 }), /0.5 is not a baud rate/);
    const change = port.reconfigure({ baudRate: 74880, stopBits: 2 });
    await (kind.hasSettings ? change : assert.rejects(change, { fault: "unsupported" }));
    await board.write(bytesOf("same"));
    assert.equal(port.readable, readable);
    assert.equal(textOf(await take(port, 4)), "same");
  });

  test("lines are set and read, or are said to be missing", async ({ port }) => {
    const change = port.setSignals({ requestToSend: false });
    if (!kind.hasLines) {
      return await assert.rejects(change, { fault: "unsupported", name: "NotSupportedError" });
    }
    await change;
    const { dataSetReady, ringIndicator } = await port.getSignals();
    assert.deepEqual([dataSetReady, ringIndicator], [true, false]);
  });

  if (!kind.canStall) return;
  const HUGE = 64 * 1024 * 1024;
  async function stall({ port, stopReading }: Rig) {
    stopReading!();
    const writer = port.writable!.getWriter();
    const failure = writer.write(new Uint8Array(HUGE)).then(() => undefined, (error) => error);
    let seen = -1;
    await eventually(() => seen === (seen = port.bytesWritten));
    return { writer, failure };
  }

  test("a stalled write can be aborted, and tells how far it got", async (rig) => {
    const { port, board } = rig;
    const stalledStream = port.writable;
    const { writer, failure } = await stall(rig);
    await board.write(bytesOf("still heard"));
    assert.equal(textOf(await take(port, 11)), "still heard");
    await writer.abort(new Error("deadline"));
    assert.equal((await failure).message, "deadline");
    assert.ok(port.bytesWritten > 1 && port.bytesWritten < HUGE);
    assert.notEqual(port.writable, stalledStream);
    assert.equal(port.writable!.locked, false);
  });

  test("close ends a stalled write", async (rig) => {
    const { failure } = await stall(rig);
    await rig.port.close();
    assert.equal((await failure).fault, "lost");
  });
}
