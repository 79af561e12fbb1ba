import assert from "node:assert/strict";
import * as fc from "fast-check";
import { decodeCrash } from "../../lib/analysis/crashes/decode_crash.ts";
import { findCrashes } from "../../lib/analysis/crashes/find_crashes.ts";
import { parseFirmware } from "../../lib/firmware/parse_firmware.ts";
import { describeCrash } from "../../lib/render/crash.ts";
import { framesIn, testAgainstGdb } from "../support/faults/agreement.ts";
import { buildFaultingFirmware, programsFor } from "../support/faults/faulting_firmware.ts";
import { testWith } from "../support/programs.ts";
import { outputOf } from "../support/toolchain.ts";

// tests/systems has every processor, level and fault.
testAgainstGdb("Cortex-M3", "-O0", ["in a leaf", "through a null pointer"]);
testAgainstGdb("Cortex-M4F", "-Os", ["behind a tail call", "in an interrupt of a task"]);
testAgainstGdb("RISC-V", "-Os", ["in inlined code", "behind a tail call", "in an interrupt"]);

const CALLERS = ["dispatch", "parse", "receive", "poll_once", "main"];
const AFTER_A_CALL = "after a call that has returned";

const load = (path) => parseFirmware(Deno.readFileSync(path));
const report = (text, firmware) =>
  describeCrash(decodeCrash(findCrashes(text)[0], { firmware }), { maxFrames: 64 }).join("\n");
const namesIn = (reply) => framesIn(reply).map((frame) => frame.replace(/ [^?]*/, ""));
const withoutStack = (text) => text.replace(/^[0-9a-f]{8}:.*\r\n/gm, "");

async function without(sections, { elf }, processor) {
  const objcopy = programsFor(processor)[0].replace(/gcc$/, "objcopy");
  await outputOf(objcopy, [...sections.flatMap((name) => ["-R", name]), elf, `${elf}.less`]);
  return load(`${elf}.less`);
}

for (
  const [processor, option, table] of [
    ["Cortex-M4F", "-funwind-tables", ".ARM.exidx"],
    ["RISC-V", "-fasynchronous-unwind-tables", ".eh_frame"],
  ]
) {
  testWith(programsFor(processor), `${processor}: each source gives what it can`, async (t) => {
    using built = await buildFaultingFirmware(processor, `-Os ${option}`);
    const [leaf, stale] = [await built.dumpOf("in a leaf"), await built.dumpOf(AFTER_A_CALL)];
    const firmware = load(built.elf);

    await t.step(`${table} alone gives the whole chain`, async () => {
      const only = await without([".debug_frame"], built, processor);
      assert.deepEqual(namesIn(report(leaf, only)), ["read_leaf", ...CALLERS]);
      assert.deepEqual(namesIn(report(stale, only)), ["read_after_call", ...CALLERS]);
    });
    await t.step("with no table, the addresses that follow a call are guesses", async () => {
      const reply = report(stale, await without([".debug_frame", table], built, processor));
      const [top, ...guesses] = namesIn(reply);
      assert.equal(top, "read_after_call");
      assert.ok(guesses.every((name) => name.endsWith("?")), reply);
      assert.deepEqual(
        guesses.filter((name) => !/^(stale|start)/.test(name)),
        CALLERS.map((name) => `${name}?`),
      );
      assert.match(reply, /no unwind table/);
    });
    await t.step("with registers alone, LR counts only while it is the return address", () => {
      assert.deepEqual(namesIn(report(withoutStack(leaf), firmware)), ["read_leaf", "dispatch"]);
      const reply = report(withoutStack(stale), firmware);
      assert.deepEqual(namesIn(reply), ["read_after_call"]);
      assert.match(reply, /callers are unknown.*print SP and the stack/);
    });
    await t.step("a stack that stops early gives a true start, and says so", () => {
      let rows = 0;
      const short = stale.replace(/^[0-9a-f]{8}:.*\r\n/gm, (row) => rows++ < 5 ? row : "");
      const names = namesIn(report(short, firmware));
      assert.deepEqual(names, ["read_after_call", ...CALLERS].slice(0, Math.min(5, names.length)));
      assert.match(report(short, firmware), /#1 [^]*past the stack words/);
    });
    await t.step("any stack and any damage to the tables give a bounded chain", () => {
      const [{ state, frames }] = findCrashes(stale);
      const [{ start, words }] = state.memory;
      const bytes = Deno.readFileSync(built.elf);
      const word = fc.oneof(fc.constantFrom(...words, 0xfffffff9), fc.nat(2 ** 32 - 1));
      const damage = fc.array(
        fc.tuple(fc.integer({ min: 4096, max: bytes.length - 1200 }), fc.nat(255)),
        { size: "large" },
      );
      fc.assert(
        fc.property(fc.array(word, { size: "large" }), word, damage, (words, link, damage) => {
          const copy = bytes.slice();
          for (const [at, value] of damage) copy[at] = value;
          const registers = { ...state.registers, pc: Number(frames[0].address), link };
          const chain = parseFirmware(copy).unwind({ registers, memory: [{ start, words }] });
          assert.ok(chain.frames.length >= 1 && chain.frames.length <= 64);
        }),
        { seed: 14, numRuns: 40 },
      );
    });
  });
}

for (const level of ["-O0", "-Os"]) {
  testWith(
    programsFor("Cortex-M4F"),
    `Other handlers' dumps give the same chain at ${level}`,
    async () => {
      using built = await buildFaultingFirmware("Cortex-M4F", level);
      const dump = await built.dumpOf(AFTER_A_CALL);
      const firmware = load(built.elf);
      const [{ start, words }] = findCrashes(dump)[0].state.memory;
      const hex = (value) => `0x${value.toString(16).padStart(8, "0")}`;
      const rows = (from) =>
        words.slice(from).map((word, at) => `${hex(start + 4 * (from + at))}: ${hex(word)}`);
      const bare = (from) => ["Stack dump:", ...words.slice(from).map(hex)];
      // The frame has floating-point registers, and may be padded.
      const above = 26 + (words[7] >> 9 & 1);
      const forms = {
        "the frame's address, and no EXC_RETURN": [`SP=${hex(start)}`, ...rows(0)],
        "the address above the frame": [`SP=${hex(start + 4 * above)}`, ...rows(above)],
        "the frame's address, and the words above it": [
          `MSP=${hex(start)}`,
          `xPSR=${hex(words[7])}`,
          ...rows(above),
        ],
        "no stack pointer": rows(above),
        "words with no addresses": [`SP=${hex(start)}`, ...bare(0)],
        "nothing but the words": bare(above),
        "words by their offsets": words.map((word, at) => `[sp+${4 * at}] = ${hex(word)}`),
        "a call trace that is a scan of the stack": [
          ...rows(above),
          `Call stack: ${
            words.filter((word) => word % 2 && word > 64 && word < 2000).map(hex).join(" ")
          }`,
        ],
      };
      for (const [form, lines] of Object.entries(forms)) {
        const text = ["HardFault", `LR=${hex(words[5])} PC=${hex(words[6])}`, ...lines].join("\n");
        assert.deepEqual(namesIn(report(text, firmware)), ["read_after_call", ...CALLERS], form);
      }
    },
  );
}
