import assert from "node:assert/strict";
import * as fc from "fast-check";
import { findCrashes } from "../../../lib/analysis/crashes/find_crashes.ts";
import { programImage } from "../../../lib/demo/program_image.ts";
import { PUMP_PROGRAM } from "../../../lib/demo/pump_program.ts";
import { crashText } from "../../support/crash_samples.ts";
import { eventually } from "../../support/eventually.ts";
import { framesIn } from "../../support/faults/agreement.ts";
import { coreDumpLines, xtensaTask } from "../../support/faults/core_dump.ts";
import { buildFaultingFirmware, programsFor } from "../../support/faults/faulting_firmware.ts";
import { testWith } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { startServer } from "../../support/server.ts";

const CHAIN = PUMP_PROGRAM.map(({ stoppedAt }, depth) => stoppedAt + (depth ? 3 : 0));
const NAMES = PUMP_PROGRAM.map(({ name }) => name);
const TASKS = [
  xtensaTask("console", CHAIN, 0x3ffb2000),
  { ...xtensaTask("pump", [CHAIN[1] - 3, ...CHAIN.slice(2)], 0x3ffb4000), free: -24 },
];
const NULL_STORE = { cause: 29, address: 4 };
const BASE64 = /[A-Za-z0-9+/]{40}/;

const xtensaDump = (changes = {}) =>
  coreDumpLines({ machine: "xtensa", form: "elf", tasks: TASKS, trap: NULL_STORE, ...changes });
const namesIn = (reply) => framesIn(reply).map((frame) => frame.split(" ")[0]);

async function serveWithElf(board, program = PUMP_PROGRAM) {
  const folder = scratchFolder();
  Deno.writeFileSync(`${folder.path}/app.elf`, programImage(program));
  const server = await serve(board, { SERIAL_ELF: `${folder.path}/app.elf` });
  return {
    ...server,
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose]().then(folder[Symbol.dispose]),
  };
}

testWith([], "a core dump in each form gives the cause, the chain and every task", async () => {
  await using server = await serveWithElf(scriptedBoard());
  for (const form of ["elf", "elf with SHA-256", "binary"]) {
    const { text } = await server.ok("get_crash_report", {
      text: xtensaDump({ form }).join("\r\n"),
    });
    assert.match(text, /StoreProhibited\); address 0x00000004, likely a null pointer/, form);
    assert.deepEqual(namesIn(text), NAMES, form);
    assert.deepEqual(text.split("\n").filter((line) => line.startsWith("task")), [
      "task (crashed; stack 256 used, 1000 free) | console",
      "task (in pump_calibrate < cmd_crash at commands.c:57 < console_task at commands.c:119; " +
      "stack 224 used, overflowed by 24) | pump",
    ]);
  }
  const reportOf = async (changes) =>
    (await server.ok("get_crash_report", { text: xtensaDump(changes).join("\n") })).text;
  const lostStack = xtensaDump({ tasks: [xtensaTask("console", [0], 0x20000000)] });
  const backtrace = `Backtrace: ${
    PUMP_PROGRAM.map(({ stoppedAt }) => `0x${stoppedAt.toString(16)}:0x3ffb2000`).join(" ")
  }`;
  const both = await server.ok("get_crash_report", { text: [backtrace, ...lostStack].join("\n") });
  assert.deepEqual(namesIn(both.text), NAMES);
  assert.match(
    await reportOf({ reason: "pump table is empty" }),
    /aborted\n\| pump table is empty/,
  );
  assert.match(await reportOf({ elfHash: "abcdef123" }), /SHA-256 .* does not match[^]*\| pump$/);
});

testWith([], "a core dump on the wire joins its panic, and stays out of replies", async () => {
  const panic = crashText("ESP32 Xtensa store to null").replace(/ELF file[^]*/, "").split("\n");
  const dump = ["I (912) esp_core_dump_uart: Print core dump to uart...", ...xtensaDump()];
  await using server = await serveWithElf(
    scriptedBoard({ answer: () => ["calibrating", ...panic, ...dump, "Rebooting..."] }),
  );
  const { text } = await server.ok("send_serial_command", { command: "crash" });
  assert.deepEqual(namesIn(text), NAMES);
  assert.match(text, /\| calibrating/);
  assert.doesNotMatch(text, /EXCVADDR|A2 +:/);
  assert.ok(text.length < 1000, text);
  const calls = [
    ["wait_for_output", { since: 0, timeout_ms: 300 }],
    ["get_recent_logs", {}],
    ["get_recent_logs", { since: 0 }],
    ["summarize_logs", {}],
    ["get_crash_report", { dump: true }],
  ];
  for (const [tool, args] of calls) {
    const reply = (await server.ok(tool, args)).text;
    assert.doesNotMatch(reply, BASE64, tool);
    assert.match(reply, /calibrating|crashes: 1 /, tool);
  }
  const report = (await server.ok("get_crash_report")).text;
  assert.match(report, /^crash 1 [^]*\| pump$/m);
  assert.ok(report.length < 1000, report);
  assert.match((await server.ok("query_serial_logs", { pattern: "^f0VMRg" })).head, /matches: 1/);
});

testWith([], "long paths keep one folder, so that a core dump's report stays short", async () => {
  const program = PUMP_PROGRAM.map((entry) => ({
    ...entry,
    file: `/home/ci/${"toolchains/esp-idf/".repeat(8)}components/${entry.name}/${entry.name}.c`,
  }));
  const answer = () => [...Array(10).fill("I (900) pump: calibrating the valve"), ...xtensaDump()];
  await using server = await serveWithElf(scriptedBoard({ answer }), program);
  await server.ok("send_serial_command", { command: "crash" });
  const { text } = await server.ok("get_crash_report");
  assert.deepEqual(namesIn(text), NAMES);
  assert.match(text, / at …\/cmd_crash\/cmd_crash\.c:57\n[^]*\| pump\nbefore it:/);
  assert.ok(text.length < 1000, text);
});

testWith(
  [],
  "an old core dump that memory no longer holds is read again from the log",
  async () => {
    await using server = await serveWithElf(scriptedBoard({ prompt: "" }));
    await server.board.write(`${xtensaDump().join("\n")}\n`.repeat(7));
    await eventually(async () =>
      assert.match((await server.ok("get_crash_report")).text, /^crash 7 /m)
    );
    const { text } = await server.ok("get_crash_report", { index: 1 });
    assert.deepEqual(namesIn(text), NAMES);
    assert.match(text, /\| pump$/m);
  },
);

testWith(programsFor("RISC-V"), "a RISC-V core dump is unwound with the ELF's tables", async () => {
  using firmware = await buildFaultingFirmware("RISC-V", "-O0");
  await using server = await startServer({ cwd: firmware.folder });
  const printed = await firmware.dumpOf("in a task");
  const [{ frames, state: { registers, memory } }] = findCrashes(printed);
  const [pc, link] = frames.map(({ address }) => Number(address));
  const tasks = [{ name: "rx", pc, link, ...registers, stack: memory[0].words, free: 64 }];
  for (const form of ["elf", "binary"]) {
    const lines = coreDumpLines({ machine: "riscv", form, tasks, trap: { cause: 5, address: 8 } });
    const { text } = await server.ok("get_crash_report", { text: lines.join("\n"), elf: "fw.elf" });
    assert.match(text, /Load access fault\); address 0x00000008/);
    assert.deepEqual(framesIn(text), await firmware.gdbChainOf("in a task", printed));
  }
});

Deno.test("a core dump that has lost a line or has a wrong character is not used", () => {
  const lines = xtensaDump();
  const place = fc.integer({ min: 1, max: lines.length - 2 });
  fc.assert(
    fc.property(place, fc.boolean(), (at, isLost) => {
      const changed = lines[at].replace(/^./, (first) => first === "B" ? "C" : "B");
      const [crash, ...more] = findCrashes(
        lines.toSpliced(at, 1, ...isLost ? [] : [changed]).join("\n"),
      );
      assert.deepEqual([crash.coreDump, more], [undefined, []]);
      assert.match(crash.gap, /core dump is (incomplete|damaged)/);
    }),
    { seed: 14, numRuns: 60 },
  );
});
