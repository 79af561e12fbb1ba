import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import * as fc from "fast-check";
import { concatBytes } from "../../../lib/protocol/bytes.ts";
import {
  ACK,
  CAN,
  CRC,
  encodeBlock,
  EOT,
  NAK,
  STX,
  SUM,
  WANT_CRC,
} from "../../../lib/protocol/transfer/modem_block.ts";
import { receiveByModem } from "../../../lib/protocol/transfer/modem_receiver.ts";
import { sendByModem } from "../../../lib/protocol/transfer/modem_sender.ts";
import { memoryLink, memorySink, sourceOf, transferOver } from "./harness.ts";

const header = (text: string) => encodeBlock(0, Buffer.from(text), CRC, 0);

/** A board that gives the next of `answers` to each write. */
function scripted(...answers: (Uint8Array | readonly number[] | string)[]) {
  const writes: Uint8Array[] = [];
  const link = memoryLink((bytes) => {
    const answer = answers[writes.push(bytes) - 1];
    if (answer?.length) link.feed(answer);
  });
  return { link, writes, transfer: transferOver(link, { chunkBytes: 1024 }) };
}

Deno.test("a C in a banner does not start the sender, and a refused block goes again", async () => {
  const { link, writes, transfer } = scripted([NAK], "C", [ACK], [NAK], [ACK]);
  link.feed("## Ready for download to 0x4020C000\r\n\x15\r\nC");
  const data = randomBytes(1024);
  const result = await sendByModem(transfer, sourceOf(data), false);
  const block = encodeBlock(1, data, CRC, 0);
  assert.deepEqual(writes, [block, block, block, Uint8Array.of(EOT), Uint8Array.of(EOT)]);
  assert.deepEqual(result, { verified: "CRC-16 per block", retries: 2, notes: [] });
});

Deno.test("a doubled ACK is not taken for the next block's", async () => {
  const { link, writes, transfer } = scripted([NAK], [ACK, ACK], [NAK], [ACK], [ACK]);
  link.feed("C");
  await sendByModem(transfer, sourceOf(randomBytes(256)), false);
  assert.deepEqual(writes.map((block) => block[1]), [1, 1, 2, 2, undefined]);
});

Deno.test("a receiver that asks for checksums gets short blocks, and the user a warning", async () => {
  const { link, writes, transfer } = scripted(...Array(9).fill([ACK]));
  link.feed([NAK]);
  const result = await sendByModem(transfer, sourceOf(randomBytes(1024)), false);
  assert.deepEqual(writes.map((block) => block.length), [...Array(8).fill(132), 1]);
  assert.match(result.notes[0], /can pass a damaged block/);
});

Deno.test("the file is not typed again into a shell that took the receiver's place", async () => {
  const { link, writes, transfer } = scripted([ACK], "rx: disk full\r\nboard# ");
  link.feed("C");
  await assert.rejects(sendByModem(transfer, sourceOf(randomBytes(4096)), false), /with text/);
  assert.deepEqual(writes.map((bytes) => bytes[0]), [STX, STX, CAN]);
  assert.match(new TextDecoder().decode(transfer.session.remarks()), /disk full/);
});

Deno.test("YMODEM's closing block goes again if it was swallowed, but not to a prompt", async () => {
  for (const [last, count] of [[[], 5], ["board# ", 4]] as const) {
    const { link, writes, transfer } = scripted([ACK, WANT_CRC], [ACK], [ACK, WANT_CRC], last, [
      ACK,
    ]);
    link.feed("C");
    await sendByModem(transfer, sourceOf(randomBytes(9)), true);
    assert.deepEqual([writes.length, writes.at(-1)], [count, header("")]);
  }
});

Deno.test("a board that cancels, even at the very end, is an error", async () => {
  for (const answers of [[[CAN, CAN]], [[ACK], [CAN, CAN]]]) {
    const { link, transfer } = scripted(...answers);
    link.feed("C");
    await assert.rejects(sendByModem(transfer, sourceOf(randomBytes(9)), false), /cancelled/);
  }
});

Deno.test("the receiver writes a repeated block once, and asks again for a damaged one", async () => {
  const data = randomBytes(200);
  const [one, two] = [0, 1].map((n) =>
    encodeBlock(n + 1, data.subarray(128 * n, 128 * n + 128), CRC, 0x1a)
  );
  const name = header("../../etc/passwd\x00200 0");
  const damaged = two.with(9, two[9] ^ 1);
  const { transfer } = scripted(name, name, one, one, [EOT], damaged, two, [EOT], header(""));
  const sink = memorySink();
  assert.deepEqual((await receiveByModem(transfer, sink, true)).notes, []);
  assert(data.equals(sink.bytes()));
});

Deno.test("the receiver refuses a short file, a missing block and a size past the limit", async () => {
  const block = (number: number) => encodeBlock(number, randomBytes(128), CRC, 0);
  const cases = [
    [[header("a\x00300"), block(1), [EOT], [EOT]], /after 128 of 300 bytes/],
    [[header("a\x00300"), block(1), block(3)], /block 3 out of order/],
    [[header("a\x00999999999999")], /256 MiB/],
    [[header("")], /no file/],
    [[block(1)], /use xmodem/],
  ] as const;
  await Promise.all(cases.map(async ([answers, message]) => {
    const { transfer, writes } = scripted(...answers.map((answer) => concatBytes(answer)));
    await assert.rejects(receiveByModem(transfer, memorySink(), true), message);
    assert.equal(writes.at(-1)![0], CAN);
  }));
});

Deno.test("the receiver falls back to checksums for a sender that ignores C", async () => {
  const data = randomBytes(128);
  const { transfer, writes } = scripted([], [], encodeBlock(1, data, SUM, 0), [EOT], [EOT]);
  const sink = memorySink();
  assert.equal((await receiveByModem(transfer, sink, false)).verified, "8-bit sum per block");
  assert.deepEqual(writes.map(([byte]) => byte), [WANT_CRC, WANT_CRC, NAK, ACK, NAK, ACK]);
  assert(data.equals(sink.bytes()));
});

Deno.test("noise in place of a peer ends both sides without a programming error", async () => {
  const byte = fc.oneof(fc.constantFrom(1, 2, EOT, ACK, NAK, CAN, WANT_CRC), fc.nat(255));
  const noises = await fc.sample(fc.array(fc.array(byte, { maxLength: 200 })), { seed: 1 });
  await Promise.all(noises.map(async (answers, index) => {
    const { link } = scripted(...answers);
    link.feed("C");
    const transfer = transferOver(link, { chunkBytes: 128, signal: AbortSignal.timeout(1000) });
    const run = index % 2
      ? sendByModem(transfer, sourceOf(randomBytes(100_000)), index % 4 === 1)
      : receiveByModem(transfer, memorySink(), index % 4 === 0);
    await assert.rejects(run, (error: Error) => ["Error", "TimeoutError"].includes(error.name));
  }));
});
