import assert from "node:assert/strict";
import { findCrashes } from "../../../lib/analysis/crashes/find_crashes.ts";
import { crashText } from "../../support/crash_samples.ts";

const wrapAt = (columns, text) => text.replace(new RegExp(`.{${columns}}(?=.)`, "g"), "$&\n");
const addressesOf = ({ frames }) => frames.map((frame) => frame.address);
const PAIRS = Array.from({ length: 12 }, (_, at) => `0x400d2${at + 100}:0x3ffb2${at + 100}`);
const ABORT = `abort() was called at PC 0x400d2100 on core 0\n\nBacktrace: ${PAIRS.join(" ")}\n`;

Deno.test("A backtrace that a terminal wrapped keeps every frame, at any width", () => {
  for (let columns = 50; columns < 200; columns++) {
    const [crash] = findCrashes(wrapAt(columns, ABORT));
    assert.deepEqual(addressesOf(crash), PAIRS.map((pair) => pair.slice(0, 10)), `${columns}`);
    assert.equal(crash.gap, undefined);
  }
});

Deno.test("A backtrace that is cut off in an address says so", () => {
  for (const missing of [3, 11, 15, 20]) {
    const [crash] = findCrashes(ABORT.trimEnd().slice(0, -missing));
    assert.equal(crash.frames.length, 11);
    assert.match(crash.gap, /cut off/);
  }
});

Deno.test("Wrapped rows of registers and stack words keep their values", () => {
  const text = crashText("ESP32 RISC-V load from null");
  const [[whole], [wrapped]] = [text, wrapAt(80, text)].map((text) => findCrashes(text));
  assert.ok(whole.state.memory[0].words.length >= 4);
  assert.deepEqual([wrapped.cause, wrapped.state], [whole.cause, whole.state]);
});

Deno.test("Stack words are read in the ways that handlers print them", () => {
  const stateOf = (stack) =>
    findCrashes(`HardFault\nPC=0x08000100 SP=0x20000f00\n${stack}\n`)[0].state;
  const addressed = [
    "Stack:\n20000f00: 00000001 080001A1\n20000f08: 00000003",
    "0x20000F00: 0x00000001\n0x20000F04: 0x080001A1\n0x20000F08: 0x00000003 0x0800",
    "[0x20000f00] = 0x00000001\n[0x20000f04] = 0x080001a1\n[0x20000f08] = 0x00000003",
    "addr: 20000f00    data: 00000001\naddr: 20000f04    data: 080001a1\naddr: 20000f08    data: 00000003",
  ];
  const words = [1, 0x080001a1, 3];
  for (const stack of addressed) {
    assert.deepEqual(stateOf(stack).memory, [{ start: 0x20000f00, words }], stack);
  }
  for (const heading of ["Stack dump:\n", "--- stack ---\n", "stack: "]) {
    assert.deepEqual(stateOf(`${heading}0x00000001 0x080001a1\n00000003`).bareStack, words);
  }
});
