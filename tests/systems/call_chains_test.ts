import { testAgainstGdb } from "../support/faults/agreement.ts";
import { SCENARIOS } from "../support/faults/faulting_firmware.ts";

for (const processor of ["Cortex-M0", "Cortex-M3", "Cortex-M4F", "RISC-V"]) {
  for (const options of ["-O0", "-Os", "-O2"]) {
    testAgainstGdb(processor, options, Object.keys(SCENARIOS));
  }
}
