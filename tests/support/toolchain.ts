import { join } from "node:path";
import type { SourceLocation } from "../../lib/firmware/firmware.ts";

export interface Toolchain {
  prefix: string;
  flags: string[];
}

export const ARM = { prefix: "arm-none-eabi-", flags: ["-mcpu=cortex-m3", "-mthumb"] };
export const RISCV32 = { prefix: "riscv64-unknown-elf-", flags: ["-march=rv32imc", "-mabi=ilp32"] };
export const RISCV64 = { prefix: "riscv64-unknown-elf-", flags: ["-mcmodel=medany"] };

/** The programs that `testWith` should ask for. */
export function programsOf({ prefix }: Toolchain) {
  return ["gcc", "g++", "addr2line", "nm", "objcopy"].map((name) => prefix + name);
}

/** Runs a program to its end and returns what it printed. */
export async function outputOf(program: string, args: string[], cwd?: string) {
  const { success, stdout, stderr } = await new Deno.Command(program, { args, cwd }).output();
  if (!success) throw new Error(`${program} failed: ${new TextDecoder().decode(stderr)}`);
  return new TextDecoder().decode(stdout);
}

/** Writes the sources to `folder`, links them with no library, and returns the ELF file's path. */
export async function buildElf(
  { prefix, flags }: Toolchain,
  folder: string,
  sources: Record<string, string>,
  options: string[],
) {
  for (const [name, text] of Object.entries(sources)) {
    await Deno.writeTextFile(join(folder, name), text);
  }
  const units = Object.keys(sources).filter((name) => /\.(c|cpp|S)$/.test(name));
  const bare = ["-ffreestanding", "-nostdlib", "-fno-exceptions", "-Wl,-e,start", "-o", "fw.elf"];
  await outputOf(`${prefix}gcc`, [...flags, ...bare, ...options, ...units], folder);
  return join(folder, "fw.elf");
}

/** The functions that have a size, as `nm` lists them. */
export async function functionsOf({ prefix }: Toolchain, path: string) {
  const listing = await outputOf(`${prefix}nm`, ["-Sn", path]);
  return [...listing.matchAll(/^(\w+) (\w+) [tTW] (\S+)$/gm)].map(([, start, size, name]) => ({
    name,
    start: BigInt(`0x${start}`),
    size: parseInt(size, 16),
  }));
}

/** The frames that binutils gives for each address, in the shape of `Firmware.locate`. */
export async function addr2line({ prefix }: Toolchain, path: string, addresses: bigint[]) {
  const hex = addresses.map((address) => address.toString(16));
  const output = await outputOf(`${prefix}addr2line`, ["-afiCe", path, ...hex]);
  return output.split(/^0x[0-9a-f]+\n/m).slice(1).map((answer) =>
    [...answer.matchAll(/(.*)\n(.*):(\d+|\?).*\n/g)].map(([, name, file, line]): SourceLocation =>
      Number(line) > 0 ? { function: name, file, line: Number(line) } : { function: name }
    )
  );
}
