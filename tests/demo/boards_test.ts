import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as fc from "fast-check";
import { programImage } from "../../lib/demo/program_image.ts";
import { PUMP_PROGRAM } from "../../lib/demo/pump_program.ts";
import { DEMO_PORTS, Simulations } from "../../lib/demo/simulations.ts";
import { eventually } from "../support/eventually.ts";
import { testWith } from "../support/programs.ts";
import { scratchFolder } from "../support/scratch.ts";
import { addr2line, outputOf } from "../support/toolchain.ts";

function powerOn(name) {
  const firmware = new Simulations().firmware(name);
  let life, receive;
  const board = {
    raw: "",
    send: (text) => receive(Buffer.from(text, "latin1")),
    shows: (pattern) =>
      eventually(() =>
        stripVTControlCharacters(board.raw).match(pattern) ?? assert.fail(board.raw)
      ),
    [Symbol.dispose]: () => life.abort(),
  };
  const print = (data) => board.raw += Buffer.from(data).toString("latin1");
  const restart = (cause) => {
    life?.abort();
    life = new AbortController();
    receive = firmware({ print, restart, signal: life.signal }, cause);
  };
  restart("power");
  return board;
}

Deno.test("every demo port has firmware, and an unknown name lists the known ones", () => {
  const simulations = new Simulations();
  for (const { path } of DEMO_PORTS) {
    assert.equal(typeof simulations.firmware(path.replace("sim://", "")), "function");
  }
  assert.throws(() => simulations.firmware("constructor"), /sim:\/\/esp32.*sim:\/\/loopback/);
  assert.equal(simulations.symbols("zephyr"), undefined);
});

Deno.test("the ESP32 boots, echoes, edits its line and answers commands typed ahead", async () => {
  using board = powerOn("esp32");
  board.send("versiox\x7fn\r\nnonsense\x03help\nnope\rspam x\r");
  await board.shows(/rst:0x1 \(POWERON_RESET\)[^]*pump> versiox.*\r\npump-controller 1\.4\.2/);
  await board.shows(/nonsense\r\npump> help\r\n[^]*crash[^]*Unrecognized[^]*usage: spam N/);
  assert.doesNotMatch(board.raw, /pump> \r\n/);
});

Deno.test("a log line erases the prompt and draws it again with what was typed", async () => {
  using board = powerOn("esp32");
  board.send("sta");
  await board.shows(/temp=\d+\.\d flow=\d\.\d/);
  assert.match(board.raw, /pump> sta\r\x1b\[K\x1b\[0;32mI \(\d+\) pump: .*\r\npump> sta/);
});

Deno.test("spam prints exactly the lines asked for", async () => {
  using board = powerOn("esp32");
  board.send("spam 4500\r");
  await board.shows(/sample=4500 .*\r\npump> /);
  assert.equal(board.raw.match(/sample=/g).length, 4500);
});

Deno.test("the crash dump decodes against the board's ELF file, and the board reboots", async () => {
  using board = powerOn("esp32");
  board.send("crash\r");
  const [, backtrace, hash] = await board.shows(
    /StoreProhibited[^]*EXCVADDR: 0x00000008[^]*Backtrace: (.*)\s+ELF file SHA256: (\w{16})[^]*SW_CPU_RESET[^]*pump> /,
  );
  const symbols = new Simulations().symbols("esp32");
  assert.equal(symbols.machine, "xtensa");
  assert.equal(symbols.note, undefined);
  assert.ok(symbols.sha256().startsWith(hash));
  assert.deepEqual(
    backtrace.split(" ").flatMap((pair) => symbols.locate(BigInt(pair.slice(0, 10)))),
    [
      { function: "flow_sensor_set_scale", file: "main/flow_sensor.c", line: 43 },
      { function: "pump_calibrate", file: "main/pump.c", line: 88 },
      { function: "cmd_crash", file: "main/commands.c", line: 57 },
      { function: "console_task", file: "main/commands.c", line: 119 },
    ],
  );
});

testWith(
  ["addr2line", "readelf"],
  "binutils reads the generated ELF file the same way",
  async () => {
    using folder = scratchFolder();
    const path = join(folder.path, "pump.elf");
    Deno.writeFileSync(path, programImage(PUMP_PROGRAM));
    assert.match(await outputOf("readelf", ["-h", path]), /Xtensa/);
    const addresses = PUMP_PROGRAM.map(({ stoppedAt }) => BigInt(stoppedAt));
    const symbols = new Simulations().symbols("esp32");
    assert.deepEqual(
      await addr2line({ prefix: "", flags: [] }, path, addresses),
      addresses.map((address) => symbols.locate(address)),
    );
  },
);

Deno.test("the Zephyr board has a banner, a log and a shell that reboots it", async () => {
  using board = powerOn("zephyr");
  board.send("kernel version\rnope\rkernel reboot cold\r");
  await board.shows(
    /\[00:00:00\.\d{3},\d{3}\] <inf> [^]*uart:~\$ kernel version\r\nZephyr version/,
  );
  await board.shows(/nope: command not found[^]*\*\*\* Booting Zephyr OS build/);
});

Deno.test("the loopback returns any bytes, and the shell survives them", async () => {
  const property = fc.asyncProperty(fc.uint8Array({ maxLength: 200 }), async (bytes) => {
    const text = Buffer.from(bytes).toString("latin1");
    using loopback = powerOn("loopback");
    loopback.send(text);
    assert.equal(loopback.raw, text);
    using board = powerOn("esp32");
    board.send(`${text}\x03status\r`);
    await board.shows(/pump: running/);
  });
  await fc.assert(property, { seed: 3, numRuns: 30 });
});
