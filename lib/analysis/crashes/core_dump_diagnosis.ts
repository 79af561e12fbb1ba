import { type CoreDump, readCoreDump } from "../../firmware/core_dump/core_dump.ts";
import type { Diagnosis } from "./crash.ts";
import type { Headline } from "./crash_format.ts";
import { diagnose } from "./diagnose.ts";
import { hex } from "./fault_registers.ts";
import { ESP32 } from "./platforms/esp32.ts";

const ABORT: Headline = { hints: [], pattern: /^/, cause: "the firmware aborted" };
const TRAP: Headline = { hints: [], pattern: /^/, cause: "CPU exception", trap: true };

/** ESP-IDF's own values of EXCCAUSE, in the words of its panic handler. */
const PANIC_CAUSES: Record<number, string> = {
  65: "Unhandled debug exception",
  66: "Double exception",
  68: "Coprocessor exception",
  69: "Interrupt wdt timeout on CPU0",
  70: "Interrupt wdt timeout on CPU1",
  71: "Cache error",
};

/** What a core dump adds to a record. If it stands `alone`, it gives the cause as well. */
export function diagnoseCoreDump(lines: readonly string[], alone: boolean): Partial<Diagnosis> {
  const coreDump = readCoreDump(lines);
  if ("problem" in coreDump) {
    return { gap: `The core dump ${coreDump.problem}, so it is not used.` };
  }
  const { machine, elfHash } = coreDump;
  return { ...(alone && diagnoseAlone(coreDump)), coreDump, machine, ...(elfHash && { elfHash }) };
}

/** Reads it as the lines that the panic handler prints for the same crash. */
function diagnoseAlone({ reason, machine, tasks: [{ registers }] }: CoreDump): Diagnosis {
  const { pc, link, exccause, excvaddr, mcause, mtval } = registers;
  const values = machine === "riscv"
    ? { mepc: pc, ra: link, mcause, mtval }
    : { pc, a0: link, exccause, excvaddr };
  const dump = Object.entries(values).filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}: ${hex(BigInt(value!))}`).join(" ");
  if (reason) {
    const headline = ESP32.headlines.find(({ pattern }) => pattern.test(reason)) ?? ABORT;
    return {
      ...diagnose([reason.replace(/\s+/g, " "), dump], [ESP32], [headline], 0),
      fatal: true,
    };
  }
  const panic = `(${PANIC_CAUSES[exccause ?? 0] ?? ""})`;
  return { ...diagnose([panic, dump], [ESP32], [TRAP], 0), message: undefined };
}
