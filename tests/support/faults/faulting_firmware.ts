/** Builds firmware that faults, runs it in QEMU, and asks gdb for the true call chain. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchFolder } from "../scratch.ts";
import { outputOf } from "../toolchain.ts";

const here = (name: string) => fileURLToPath(new URL(name, import.meta.url));

const CORTEX_M = {
  gcc: "arm-none-eabi-gcc",
  start: "cortex_m",
  scenarioAt: "0x2000a000",
  qemu: "qemu-system-arm",
};
export const PROCESSORS = {
  "Cortex-M0": { ...CORTEX_M, flags: "-mcpu=cortex-m0", board: "-M mps2-an385" },
  "Cortex-M3": { ...CORTEX_M, flags: "-mcpu=cortex-m3", board: "-M mps2-an385" },
  "Cortex-M4F": {
    ...CORTEX_M,
    flags: "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    board: "-M mps2-an386",
  },
  "RISC-V": {
    gcc: "riscv64-unknown-elf-gcc",
    start: "riscv",
    scenarioAt: "0x8000a000",
    qemu: "qemu-system-riscv32",
    flags: "-march=rv32imc_zicsr -mabi=ilp32 -mcmodel=medany",
    board: "-M virt -m 8 -bios none",
  },
};
export type Processor = keyof typeof PROCESSORS;

/** The values that chain.c knows. */
export const SCENARIOS = {
  "in a leaf": 0,
  "in inlined code": 1,
  "after a call that has returned": 2,
  "through a null pointer": 3,
  "behind a tail call": 4,
  "in an interrupt": 5,
  "in a task": 8 + 2,
  "in an interrupt of a task": 8 + 5,
};
export type Scenario = keyof typeof SCENARIOS;

export function programsFor(processor: Processor) {
  const { gcc, qemu } = PROCESSORS[processor];
  return [gcc, qemu, "gdb-multiarch"];
}

export async function buildFaultingFirmware(processor: Processor, options: string) {
  const { gcc, start, scenarioAt, flags, qemu, board } = PROCESSORS[processor];
  const folder = scratchFolder();
  const elf = join(folder.path, "fw.elf");
  const sources = [here("chain.c"), here(`${start}.c`)];
  if (start === "cortex_m") {
    const manual = Deno.readTextFileSync(here("../../../docs/elf.md"));
    sources.push(join(folder.path, "handler.c"));
    Deno.writeTextFileSync(sources[2], /```c\n([^]*?)```/.exec(manual)![1]);
  }
  const words = `${flags} -g ${options} -ffreestanding -nostdlib -DSCENARIO=${scenarioAt}`;
  await outputOf(gcc, [...words.split(" "), "-T", here(`${start}.ld`), ...sources, "-o", elf]);

  const emulator = (scenario: Scenario) =>
    `${board} -display none -monitor none -nic none -kernel ${elf} ` +
    `-device loader,addr=${scenarioAt},data=${SCENARIOS[scenario]},data-len=4`;

  /** What the board prints. */
  async function dumpOf(scenario: Scenario) {
    const args = `${emulator(scenario)} -serial stdio`.split(" ");
    const child = new Deno.Command(qemu, { args, stdin: "null", stdout: "piped", stderr: "null" })
      .spawn();
    let text = "";
    for await (const piece of child.stdout.pipeThrough(new TextDecoderStream())) {
      if ((text += piece).endsWith("halted.\r\n")) child.kill("SIGKILL");
    }
    await child.status;
    return text;
  }

  /** gdb's frames, as `function file:line`, in a run that stops just before the dump's fault. */
  async function gdbChainOf(scenario: Scenario, dump: string) {
    const [pc, link] = [/PC *[:=] ?(?:0x)?(\w+)/, /(?:LR|RA) *[:=] ?(?:0x)?(\w+)/]
      .map((register) => parseInt(register.exec(dump)![1], 16));
    // gdb takes the vector table at 0 for a function, so it is asked at the call.
    const stops = [pc || link - link % 2 - 2];
    // QEMU does not show gdb the process stack, so that part is asked before the interrupt.
    const twoStacks = start === "cortex_m" && scenario === "in an interrupt of a task";
    const commands = [
      `target remote | exec ${qemu} ${emulator(scenario)} -serial null -S -gdb stdio 2>/dev/null`,
      ...[...twoStacks ? ["((char *)raise_interrupt + 2)"] : [], ...stops]
        .flatMap((stop) => [`tbreak *${stop}`, "continue", "bt"]),
      "kill",
    ];
    const args = ["-nx", "-batch", elf, ...commands.flatMap((command) => ["-ex", command])];
    const { stdout } = await new Deno.Command("gdb-multiarch", { args }).output();
    const chains = new TextDecoder().decode(stdout).split(/^(?=#0 )/m).slice(1).reverse();
    const frames = chains.flatMap((chain) => {
      const all = [...chain.matchAll(/^#\d+ +(?:0x\w+ in )?(\S+) \(.*?\)(?: at \S*?([^/\n]+))?$/gm)]
        .map(([, name, place]) => place ? `${name} ${place}` : name);
      // Past a task's first function, gdb goes on to frames that never ran.
      const first = all.findIndex((frame) => /^(main|task) /.test(frame));
      return all.slice(
        0,
        first < 0 ? all.findIndex((frame) => /^SVC_/.test(frame)) + 1 : first + 1,
      );
    });
    return pc === 0 ? ["??", ...frames] : frames;
  }

  return { elf, folder: folder.path, dumpOf, gdbChainOf, [Symbol.dispose]: folder[Symbol.dispose] };
}
