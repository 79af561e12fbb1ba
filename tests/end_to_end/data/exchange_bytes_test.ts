import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { formatHex, parseHex } from "../../../lib/protocol/hex.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { serve } from "../../support/scripted_board.ts";
import { APPROVE, type ServerOptions } from "../../support/server.ts";

/** `exchange(args, ...pieces)` makes the call, and the device answers its write piece by piece. */
async function serveDevice(env: Record<string, string> = {}, options: ServerOptions = {}) {
  const server = await serve(openPty(), env, options);
  let answer: string[] = [];
  server.board.onData(async () => {
    for (const piece of answer.splice(0)) {
      await server.board.write(parseHex(piece));
      await delay(5);
    }
  });
  async function exchange(args: Record<string, unknown>, ...pieces: string[]) {
    const before = server.board.received().length;
    answer = pieces;
    const reply = await server.call("exchange_bytes", { timeout_ms: 20_000, ...args });
    return { ...reply, wire: formatHex(server.board.received().subarray(before)) };
  }
  return { ...server, exchange };
}

testWith([], "exchange_bytes", async (t) => {
  await using device = await serveDevice();
  const { exchange } = device;

  await t.step("idle_ms: 0 still waits for the first byte", async () => {
    assert.deepEqual((await exchange({ hex: "01", idle_ms: 0 }, "0a")).lines, ["0a"]);
  });

  await t.step("ends at a pattern, a length or silence, says which, and reads on", async () => {
    await device.board.write("old\r\n");
    await device.ok("wait_for_output", { patterns: ["old"] });
    const first = await exchange({ hex: "01", until_hex: "0d0a" }, "aa 0d", "0a bb cc dd");
    assert.match(first.head, /ended: match {2}on: until_hex {2}sent: 1 {2}received: 3/);
    assert.deepEqual(first.lines, ["aa 0d 0a"]);
    const second = await exchange({ length: 2 });
    assert.match(second.head, /on: length/);
    assert.deepEqual([second.lines, second.wire], [["bb cc"], ""]);
    const third = await exchange({});
    assert.deepEqual([third.ended, third.lines], ["idle", ["dd"]]);
    const fourth = await exchange({ hex: "02", timeout_ms: 50 });
    assert.deepEqual([fourth.ended, fourth.lines, fourth.isError], ["timeout", [], false]);
  });

  await t.step("timeout_ms: 0 only writes, and the answer waits for the next read", async () => {
    assert.match((await exchange({ hex: "03", timeout_ms: 0 }, "ee ff")).head, /sent: 1$/);
    await eventually(() => device.board.received().at(-1) === 3);
    assert.deepEqual((await exchange({ length: 2 })).lines, ["ee ff"]);
  });

  await t.step("SLIP and COBS are encoded and decoded, a frame to a call", async () => {
    const slip = await exchange({ hex: "c0 01", framing: "slip" }, "c0 db", "dd c0 c0 02 c0");
    assert.deepEqual([slip.wire, slip.lines], ["c0 db dc 01 c0", ["db"]]);
    assert.deepEqual((await exchange({ framing: "slip" })).lines, ["02"]);
    const cobs = await exchange({ hex: "11 00", framing: "cobs" }, "02 22", "02 33 00");
    assert.deepEqual([cobs.wire, cobs.lines], ["02 11 01 00", ["22 00 33"]]);
  });

  await t.step("a frame that a timeout cut is found whole by the next read", async () => {
    await device.board.write(parseHex("c0 05"));
    await eventually(async () =>
      assert.match((await exchange({ framing: "slip", timeout_ms: 20 })).text, /No whole frame/)
    );
    await device.board.write(parseHex("06 c0"));
    assert.deepEqual((await exchange({ framing: "slip" })).lines, ["05 06"]);
  });

  await t.step("Modbus adds and checks the CRC, and names an exception", async () => {
    const request = { hex: "11 03 006b 0003", framing: "modbus_rtu", protocol: "modbus_rtu" };
    const read = await exchange(request, "11 03 06 ae41", "5652 4340 49ad");
    assert.equal(read.wire, "11 03 00 6b 00 03 76 87");
    assert.match(read.head, /on: frame.*crc: ok/);
    assert(read.lines.includes("registers: 44609, 22098, 17216"), read.text);
    const refused = await exchange({ ...request, hex: "0a 01 04a1 0001" }, "0a 81 02 b053");
    const damaged = await exchange(request, "11 03 06 ae41 5652 4341 49ad");
    assert.match(refused.text, /exception 2 \(illegal data address\)/);
    assert.match(damaged.text, /Bad CRC/);
    assert(refused.isError && damaged.isError);
  });

  await t.step("a layout finds its own frame in a stream", async () => {
    const args = { hex: "b562 0601", protocol: "ubx", idle_ms: 10_000 };
    const { text, head } = await exchange(args, "24 47 b562 0501", "0200 0601 0f38 24");
    assert.match(head, /on: frame/);
    assert.match(text, /Skipped 2 bytes[^]*message: ACK-ACK/);
  });

  await t.step("an answer longer than a reply is read in parts, with nothing skipped", async () => {
    const long = formatHex(Uint8Array.from({ length: 6000 }, (_, index) => index % 251));
    await device.ok("clear_log_buffer");
    const parts = [await exchange({ hex: "01", length: 6000 }, long)];
    while (/call again/.test(parts.at(-1)!.text)) parts.push(await exchange({}));
    assert.equal(parts.flatMap(({ lines }) => lines).join(" "), long);
  });

  await t.step("bad hex and an oversized write send nothing", async () => {
    for (const hex of ["0g", "00".repeat(65_537)]) {
      const { isError, wire } = await exchange({ hex });
      assert.deepEqual([isError, wire], [true, ""]);
    }
  });

  await t.step("an unplugged device ends the wait", async () => {
    device.board.onData(() => device.board.close());
    assert.equal((await exchange({ hex: "01", length: 1 })).ended, "disconnect");
  });
});

testWith([], "a write is asked about, a read is not, and lost bytes are counted", async () => {
  const env = { SERIAL_WRITE_CONFIRM: "risky", SERIAL_BUFFER_BYTES: "1024" };
  await using device = await serveDevice(env, { onAsk: () => APPROVE });
  await device.board.write(`${"x".repeat(2995)}end\r\n`);
  await device.ok("wait_for_output", { patterns: ["end\\b"] });
  await eventually(async () =>
    (await device.ok("get_recent_logs", { format: "hex" })).text.endsWith("0a")
  );
  assert.match((await device.exchange({})).head, /received: 1024 {2}lost bytes: 1976/);
  await device.exchange({ hex: "01 07", framing: "modbus_rtu", timeout_ms: 0 });
  assert.equal(device.questions.length, 1);
  assert.match(device.questions[0], /send 4 bytes: 01 07 41 e2\?/);
});
