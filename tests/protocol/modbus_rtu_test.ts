import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { EventEmitter } from "node:events";
import * as fc from "fast-check";
import ModbusModule from "modbus-serial";
import { concatBytes } from "../../lib/protocol/bytes.ts";
import { parseHex } from "../../lib/protocol/hex.ts";
import { explainModbusSilence, modbusRtu } from "../../lib/protocol/modbus_rtu.ts";

const ModbusClient = ModbusModule as unknown as typeof ModbusModule.default;
const frame = (hex: string) => modbusRtu.encode(parseHex(hex));
const word = (value: number) => [value >> 8, value & 0xff];

/** Feeds bytes one by one, as a slow line would, and then falls silent. */
function receive(sent: Uint8Array, ...parts: Uint8Array[]) {
  const wire = concatBytes(...parts);
  for (let length = 1; length <= wire.length; length++) {
    const found = modbusRtu.find(wire.subarray(0, length), { sent, quiet: false });
    if (found) return { ...found, waited: false };
  }
  const found = modbusRtu.find(wire, { sent, quiet: true });
  return found && { ...found, waited: true };
}

/** A `modbus-serial` client whose requests are recorded and answered with `reply`. */
async function oracle(unit: number, reply: Uint8Array) {
  const requests: Uint8Array[] = [];
  const port = Object.assign(new EventEmitter(), {
    isOpen: true,
    open: (done: () => void) => done(),
    write(request: Buffer) {
      requests.push(Uint8Array.from(request));
      queueMicrotask(() => port.emit("data", Buffer.from(reply)));
    },
  });
  const client = new ModbusClient(port);
  await new Promise((resolve) => client.open(resolve));
  client.setID(unit);
  return { client, requests };
}

Deno.test("requests and replies agree with modbus-serial, with or without an echo", async () => {
  const u16 = fc.nat(0xffff);
  const registers = fc.array(u16, { minLength: 1, maxLength: 123, size: "max" });
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 247 }), u16, registers, async (unit, at, values) => {
      const range = [...word(at), ...word(values.length)];
      const data = [2 * values.length, ...values.flatMap(word)];
      const encode = (...bytes: number[]) => modbusRtu.encode(Uint8Array.of(unit, ...bytes));
      const read = { sent: encode(3, ...range), reply: encode(3, ...data) };
      const reader = await oracle(unit, read.reply);
      assert.deepEqual((await reader.client.readHoldingRegisters(at, values.length)).data, values);
      const write = { sent: encode(16, ...range, ...data), reply: encode(16, ...range) };
      const writer = await oracle(unit, write.reply);
      assert.equal((await writer.client.writeRegisters(at, values)).length, values.length);
      assert.deepEqual([...reader.requests, ...writer.requests], [read.sent, write.sent]);
      for (const { sent, reply } of [read, write]) {
        for (const found of [receive(sent, reply), receive(sent, sent, reply)]) {
          assert.deepEqual([found?.bytes, found?.problem], [reply, undefined]);
        }
      }
    }),
    { seed: 1 },
  );
});

Deno.test("exceptions carry the names that modbus-serial gives them", async () => {
  for (const code of [1, 2, 3, 5, 8, 10, 11]) {
    const reply = modbusRtu.encode(Uint8Array.of(1, 0x83, code));
    const name = /\(([a-z ]+)/.exec(receive(frame("01 03 0000 0001"), reply)!.problem!)![1];
    const { client } = await oracle(1, reply);
    await assert.rejects(client.readHoldingRegisters(0, 1), new RegExp(`${code}: ${name}`, "i"));
  }
});

Deno.test("an echo is never the answer to a read, even one that looks like a reply", () => {
  const sent = frame("01 03 0300 0002");
  assert.equal(receive(sent, sent), undefined);
});

Deno.test("a reply that repeats the request counts only once nothing else follows", () => {
  const sent = frame("01 06 0001 0003");
  assert.deepEqual([receive(sent, sent)?.bytes, receive(sent, sent)?.waited], [sent, true]);
  assert.equal(receive(sent, sent, sent)?.end, 16);
  assert.match(receive(sent, sent, frame("01 86 02"))!.problem!, /illegal data address/);
});

Deno.test("a bad CRC and a reply from another unit are problems, and a glitch is not", () => {
  const sent = frame("01 03 0000 0001");
  assert.match(receive(sent, parseHex("01 03 02 0005 0000"))!.problem!, /Bad CRC.*give 78 47/);
  assert.match(receive(sent, frame("02 03 02 0005"))!.problem!, /from unit 2/);
  const found = receive(sent, parseHex("00"), frame("01 03 02 0005"))!;
  assert.deepEqual([found.problem, found.notes], [undefined, [
    "Skipped 1 stray byte before the reply.",
  ]]);
});

Deno.test("a vendor's function ends at silence", () => {
  const found = receive(frame("01 41 00"), frame("01 41 aa bb cc"))!;
  assert.deepEqual([found.end, found.waited, found.problem], [7, true, undefined]);
});

Deno.test("a request of the wrong size is refused, and silence gets a likely cause", () => {
  assert.throws(() => frame("01"), /2 to 254 bytes/);
  assert.match(explainModbusSilence(frame("01 03 0000 0001")), /already ended in a CRC/);
  assert.match(explainModbusSilence(parseHex("00 06 0000 0001")), /broadcast/);
});
