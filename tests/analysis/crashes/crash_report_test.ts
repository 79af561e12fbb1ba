import assert from "node:assert/strict";
import * as render from "../../../lib/render/crash.ts";
import { decodeCrash, resolveFrames } from "../../../lib/analysis/crashes/decode_crash.ts";
import { findCrashes } from "../../../lib/analysis/crashes/find_crashes.ts";
import { crashText } from "../../support/crash_samples.ts";

const crashOf = (name) => findCrashes(crashText(name))[0];
const describeCrash = (crash, symbols, options) =>
  render.describeCrash(decodeCrash(crash, symbols), options);
const XTENSA = "ESP32 Xtensa store to null";

/** Names each function after the address that was looked up. */
function symbolsFor(machine, changes = {}) {
  const locate = (address) => [{ function: address.toString(16), file: "main.c", line: 7 }];
  const sha256 = () => "7c1e09ab54d2f310".padEnd(64, "0");
  const noTables = { unwind: () => undefined, followsCall: () => true };
  return { firmware: { machine, sha256, isCode: () => true, locate, ...noTables, ...changes } };
}

const lookedUp = (crash, symbols) =>
  resolveFrames(crash, symbols).frames.map((frame) => frame.function);

Deno.test("On Arm the Thumb bit is cleared, and LR is looked up at the call", () => {
  assert.deepEqual(lookedUp(crashOf("plain Cortex-M dump"), symbolsFor("arm")), ["f2", "111"]);
});

Deno.test("An exception return in LR is no frame", () => {
  const [crash] = findCrashes("*** HardFault ***\nPC=0x08000100 LR=0xFFFFFFF9");
  assert.deepEqual(lookedUp(crash, symbolsFor("arm")), ["8000100"]);
});

Deno.test("An ESP-IDF backtrace is at its calls already, and its first frame is the PC", () => {
  assert.deepEqual(lookedUp(crashOf(XTENSA), symbolsFor("xtensa")), [
    "400d2a13",
    "400d2b44",
    "40088c01",
  ]);
});

Deno.test("With no backtrace, the caller comes from A0 without its window bits", () => {
  const [crash] = findCrashes(crashText(XTENSA).replace(/Backtrace.*/, ""));
  assert.deepEqual(lookedUp(crash, symbolsFor("xtensa")), ["400d2a13", "400d2b46"]);
});

Deno.test("A stack scan keeps only code, and marks it as a guess", () => {
  const symbols = symbolsFor("riscv", { isCode: (address) => address >= 0x42000000n });
  const lines = describeCrash(crashOf("ESP32 RISC-V load from null"), symbols, { maxFrames: 9 });
  assert.deepEqual(lines.slice(2, -1), [
    "#0 0x42005c1a 42005c1a at main.c:7 (mepc)",
    "#1 0x42005d02 42005d01 at main.c:7 (ra)",
    "#2 0x42005e6c 42005e6b at main.c:7 (guess)",
  ]);
  assert.match(lines.at(-1), /^A guess is/);
});

Deno.test("Inlined functions are frames of their own, and frames past the limit are counted", () => {
  const locate =
    () => [{ function: "raw", file: "a.h", line: 3 }, { function: "read", file: "a.c", line: 9 }];
  const crash = crashOf("Zephyr bus fault");
  assert.deepEqual(
    describeCrash(crash, symbolsFor("arm", { locate }), { maxFrames: 2, repeats: 4 }),
    [
      "crash 1 (Zephyr, line 1, seen 4 times): bus fault: precise data bus error; address 0x5000f004",
      "| <err> os: >>> ZEPHYR FATAL ERROR 0: CPU exception on CPU 0 … Current thread: 0x20001c80 (pump)",
      "#0 0x0001a310 raw at a.h:3 (pc, inlined)",
      "#1 0x0001a310 read at a.c:9 (pc)",
      "2 more frames",
    ],
  );
});

Deno.test("One frame past the limit is shown, in place of the line that would count it", () => {
  const lines = describeCrash(crashOf(XTENSA), symbolsFor("xtensa"), { maxFrames: 2 });
  assert.match(lines.at(-1), /^#2 0x40088c01 /);
});

Deno.test("An ELF that cannot be trusted gives the raw frames and says why", () => {
  const cases = [
    [undefined, /`elf`.*SERIAL_ELF/],
    [{ problem: "fw.elf does not exist" }, /fw\.elf does not exist/],
    [symbolsFor("arm"), /ELF is for arm, but this crash is from xtensa/],
    [
      symbolsFor("xtensa", { sha256: () => "ab".repeat(32) }),
      /SHA-256 \(abababababababab\) does not match/,
    ],
    [symbolsFor("xtensa", { locate: () => [], note: "The ELF is stripped." }), /stripped/],
    [symbolsFor("xtensa", { isCode: () => false }), /not in the ELF/],
  ];
  for (const [symbols, reason] of cases) {
    const { frames, note } = resolveFrames(crashOf(XTENSA), symbols);
    assert.deepEqual(
      frames,
      ["0x400d2a10", "0x400d2b44", "0x40088c01"].map((address) => ({ address })),
    );
    assert.match(note, reason);
  }
});

Deno.test("Frames that the device named stand behind the bar, and need no ELF", () => {
  assert.deepEqual(
    describeCrash(crashOf("MicroPython traceback"), undefined, { maxFrames: 5 }).slice(1),
    [
      "| OSError: [Errno 19] ENODEV",
      "#0 | start at pump.py:6",
      "#1 | <module> at main.py:14",
    ],
  );
});

Deno.test("A corrupted backtrace is said to be so", () => {
  const lines = describeCrash(crashOf("ESP32 stack overflow"), undefined, { maxFrames: 5 });
  assert.match(lines.join("\n"), /backtrace is corrupted/);
});
