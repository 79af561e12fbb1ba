import { join } from "node:path";
import { ARM, functionsOf, outputOf } from "./toolchain.ts";

const TARGET_BYTES = 30 * 2 ** 20;
const LOOKUPS = 200;

function repeat(count: number, write: (index: number) => string) {
  return Array.from({ length: count }, (_, index) => write(index)).join("\n");
}

/** Like a vendor SDK's source file: many register types from headers, and a few dozen functions. */
function driverSource() {
  const fields = repeat(12, (n) => `volatile unsigned field_${n} : ${n % 7 + 1};`);
  return `
    ${repeat(80, (n) => `struct peripheral_${n} { ${fields} int data[${n + 1}]; };`)}
    static inline int clamp(int value, int limit) {
      return value > limit ? limit : value < 0 ? 0 : value;
    }
    ${
    repeat(40, (n) => `
      __attribute__((used)) static int driver_${n}(struct peripheral_${n} *device, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
          sum += clamp(device->data[i], ${n + 9}) * device->field_3;
          if (sum & ${n + 1}) device->field_5 = clamp(sum, count);
        }
        return sum;
      }`)
  }`;
}

/**
 * Links one compiled file several hundred times into an ARM ELF file of over 30 MB, with no
 * `.debug_aranges`. Each of the addresses is in another unit, inside a function `driver_N`.
 */
export async function buildLargeElf(folder: string) {
  const path = join(folder, "large.elf");
  const run = (tool: string, args: string[]) => outputOf(ARM.prefix + tool, args, folder);
  const link = (copies: number) =>
    run("ld", ["-Ttext=0x8000000", "-e0", "-o", path, ...Array(copies).fill("driver.o")]);
  await Deno.writeTextFile(join(folder, "driver.c"), driverSource());
  const options = ["-g", "-Os", "-ffunction-sections", "-fno-eliminate-unused-debug-types"];
  await run("gcc", [...ARM.flags, ...options, "-c", "driver.c"]);
  await run("objcopy", ["-R", ".debug_aranges", "driver.o"]);
  const sizeWith = (copies: number) => link(copies).then(() => Deno.statSync(path).size);
  const bytesPerCopy = (await sizeWith(20) - await sizeWith(10)) / 10;
  await link(Math.ceil(TARGET_BYTES / bytesPerCopy));
  const functions = await functionsOf(ARM, path);
  const addresses = Array.from({ length: LOOKUPS }, (_, index) => {
    const { start, size } = functions[Math.floor(index * functions.length / LOOKUPS)];
    return start + BigInt(size >> 2 << 1);
  });
  return { path, addresses };
}
