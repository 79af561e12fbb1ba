import assert from "node:assert/strict";
import { testWith } from "../programs.ts";
import { startServer } from "../server.ts";
import {
  buildFaultingFirmware,
  type Processor,
  programsFor,
  type Scenario,
} from "./faulting_firmware.ts";

/** A reply's frames as `function file:line`, with `?` after a guess. */
export function framesIn(reply: string) {
  const frames = reply.matchAll(/^#\d+ 0x\w+(?: (\w+))?(?: at \S*?([^/\s]+))?(?: \((.*)\))?$/gm);
  return [...frames].map(([, name = "??", place, marks]) =>
    [name, place].filter(Boolean).join(" ") + (marks?.includes("guess") ? "?" : "")
  );
}

export function testAgainstGdb(processor: Processor, options: string, scenarios: Scenario[]) {
  const name = `On ${processor} with ${options}, the chain is gdb's ${scenarios.join(", ")}`;
  testWith(programsFor(processor), name, async () => {
    using firmware = await buildFaultingFirmware(processor, options);
    await using server = await startServer({ cwd: firmware.folder });
    for (const scenario of scenarios) {
      const text = await firmware.dumpOf(scenario);
      const truth = await firmware.gdbChainOf(scenario, text);
      const reply = (await server.ok("get_crash_report", { text, elf: firmware.elf })).text;
      assert.ok(truth.length >= 6, `gdb gave ${truth}`);
      // gdb calls RISC-V's trap entry `<signal handler called>`.
      assert.deepEqual(framesIn(reply).filter((frame) => frame !== "trap"), truth, scenario);
      assert.doesNotMatch(reply, /unknown/, scenario);
      assert.ok(reply.length < 1000, reply);
    }
  });
}
