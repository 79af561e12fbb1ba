import assert from "node:assert/strict";
import { programImage } from "../../../lib/demo/program_image.ts";
import { PUMP_PROGRAM } from "../../../lib/demo/pump_program.ts";
import { coreDumpLines, xtensaTask } from "../../support/faults/core_dump.ts";
import { buildLargeElf } from "../../support/large_elf.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { ARM, programsOf } from "../../support/toolchain.ts";
import type { Measure } from "../contenders.ts";
import { repeat, timeEach } from "../figures.ts";
import { under } from "../report.ts";
import { BOOTS, eventfulLines } from "../rig/eventful_log.ts";
import { filledSession } from "../rig/filled_session.ts";
import { summariesMade, THE_ERROR } from "../rig/logs.ts";
import { megabytesOf } from "../rig/process_usage.ts";
import { startSession, UARTLENS } from "../rig/session.ts";

const LAUNCHES = 3;
const CRASHES = 30;

function hardFault(pc: bigint, lr: bigint) {
  const hex = (address: bigint) => `0x${address.toString(16).padStart(8, "0")}`;
  return `*** HardFault ***
R0=0x00000000 R1=0x00000063 R2=0xdead0000 R3=0xdead0000
R12=0x00000000 LR=${hex(lr | 1n)} PC=${hex(pc)} xPSR=0x61000000
CFSR=0x00008200 HFSR=0x40000000 BFAR=0xdead0004
`;
}

export const decode: Measure = {
  needs: programsOf(ARM),
  async run(report) {
    using folder = scratchFolder();
    await using pty = openPty();
    const { path: elf, addresses } = await buildLargeElf(folder.path);
    const launches = await repeat(LAUNCHES, async () => {
      await using session = await startSession(UARTLENS, pty.path, {
        SERIAL_FILE_ROOTS: folder.path,
      });
      // Every crash lies in compilation units that no earlier one touched.
      return await timeEach(CRASHES, async (index) => {
        const text = hardFault(addresses[2 * index], addresses[2 * index + 1]);
        const reply = await session.call("get_crash_report", { text, elf });
        assert.match(reply, /driver_\d+ at \S*driver\.c:\d+/);
      });
    });
    const [first, later] = [launches.map(([ms]) => ms), launches.flatMap((all) => all.slice(1))];
    report.alone("First crash report with a 30 MB ELF file", "ms", first, under(1000, "ms"));
    report.alone("Later crash reports", "ms", later, under(20, "ms"));
  },
};

export const elfMemory: Measure = {
  needs: programsOf(ARM),
  async run(report) {
    using folder = scratchFolder();
    await using pty = openPty();
    const { path, addresses } = await buildLargeElf(folder.path);
    const copies = [1, 2, 3, 4].map((number) => `${path}.${number}`);
    for (const copy of copies) Deno.copyFileSync(path, copy);
    const text = hardFault(addresses[1], addresses[2]);
    const launches = await repeat(LAUNCHES, async () => {
      await using session = await startSession(UARTLENS, pty.path, {
        SERIAL_FILE_ROOTS: folder.path,
      });
      const sizes = [];
      for (const elf of [undefined, ...copies]) {
        await session.call("get_crash_report", { text, elf });
        sizes.push(megabytesOf(session.pid, "VmRSS") * 1e6 / Deno.statSync(path).size);
      }
      return sizes;
    });
    // The first also pays for compiling the reader.
    const first = launches.map(([none, one]) => one - none);
    const further = launches.map(([, one, , , four]) => (four - one) / 3);
    report.alone(
      "Growth with the first 30 MB ELF file, against its size",
      "×",
      first,
      under(2, "×"),
    );
    report.alone("Growth with each further one", "×", further, under(2, "×"));
  },
};

export const coreDump: Measure = {
  needs: [],
  async run(report) {
    using folder = scratchFolder();
    await using pty = openPty();
    const elf = `${folder.path}/app.elf`;
    Deno.writeFileSync(elf, programImage(PUMP_PROGRAM));
    const chain = PUMP_PROGRAM.map(({ stoppedAt }, depth) => stoppedAt + (depth ? 3 : 0));
    const tasks = Array.from({ length: 24 }, (_, index) => {
      const task = xtensaTask(`task${index}`, chain, 0x3ffb0000 + 0x1000 * index);
      return { ...task, stack: [...task.stack, ...Array(500).fill(0xa5a5a5a5)] };
    });
    const text = coreDumpLines({ machine: "xtensa", form: "elf", tasks }).join("\n");
    const times = await repeat(LAUNCHES, async () => {
      await using session = await startSession(UARTLENS, pty.path, { SERIAL_ELF: elf });
      await session.call("get_serial_status");
      const [ms] = await timeEach(1, async () => {
        assert.match(await session.call("get_crash_report", { text }), /console_task[^]*task1$/m);
      });
      return ms;
    });
    report.alone("First report of a 64 KB core dump with 24 tasks", "ms", times, under(300, "ms"));
  },
};

export const digest: Measure = {
  needs: ["socat"],
  async run(report) {
    await using session = await filledSession(eventfulLines(1_000_000));
    const ask = async () => {
      const reply = await session.call("summarize_logs");
      for (const part of [`boots: ${BOOTS}`, "StoreProhibited", THE_ERROR]) {
        assert.ok(reply.includes(part), `The digest lacks "${part}":\n${reply}`);
      }
    };
    report.alone("Digest of a million lines, just captured", "ms", await timeEach(1, ask));
    await summariesMade(session.logFolder);
    report.alone("Digest of a million lines", "ms", await timeEach(3, ask), under(2000, "ms"));
  },
};
