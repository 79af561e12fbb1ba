import assert from "node:assert/strict";
import { join } from "node:path";
import { FirmwareFiles } from "../../lib/firmware/firmware_files.ts";
import { programImage } from "../../lib/demo/program_image.ts";
import { testWith } from "../support/programs.ts";
import { scratchFolder } from "../support/scratch.ts";
import { outputOf } from "../support/toolchain.ts";

function imageWithLine(line) {
  return programImage([{ name: "main", file: "main.c", address: 0x100, lines: [[line, 4]] }]);
}

Deno.test("a file is parsed once, and again after a rebuild of the same size", async () => {
  using folder = scratchFolder();
  const path = join(folder.path, "fw.elf");
  const files = new FirmwareFiles();
  Deno.writeFileSync(path, imageWithLine(7));
  Deno.utimeSync(path, 1000, 1000);
  const [first, second] = await Promise.all([files.load(path), files.load(path)]);
  assert.equal(first.firmware, second.firmware);
  assert.equal(first.firmware.locate(0x100n)[0].line, 7);
  Deno.writeFileSync(path, imageWithLine(9));
  assert.equal((await files.load(path)).firmware.locate(0x100n)[0].line, 9);
  Deno.removeSync(path);
  assert.match((await files.load(path)).problem, /fw\.elf.*does not exist/);
});

Deno.test("only the four files used last are kept", async () => {
  using folder = scratchFolder();
  const files = new FirmwareFiles();
  const load = async (name) => (await files.load(join(folder.path, name))).firmware;
  for (const name of "abcde") Deno.writeFileSync(join(folder.path, name), imageWithLine(1));
  const [a, b] = [await load("a"), await load("b")];
  for (const name of "cdae") await load(name);
  assert.equal(await load("a"), a);
  assert.notEqual(await load("b"), b);
});

testWith(["mkfifo"], "a path that cannot be used gives a problem with its cause", async () => {
  using folder = scratchFolder();
  const at = (name) => join(folder.path, name);
  const problemOf = async (path) => (await new FirmwareFiles().load(path)).problem;
  await outputOf("mkfifo", [at("pipe")]);
  Deno.writeTextFileSync(at("fw.hex"), ":00000001FF\n");
  Deno.writeFileSync(at("half.elf"), imageWithLine(1).subarray(0, 200));
  Deno.writeTextFileSync(at("huge.elf"), "");
  Deno.truncateSync(at("huge.elf"), 513 * 2 ** 20);
  assert.match(await problemOf(folder.path), /not a regular file/);
  assert.match(await problemOf(at("pipe")), /not a regular file/);
  assert.match(await problemOf(at("fw.hex")), /not in ELF format/);
  assert.match(await problemOf(at("half.elf")), /cut off/);
  assert.match(await problemOf(at("huge.elf")), /over the limit of 512 MiB/);
  assert.match(await problemOf("a\0b"), /^Cannot use the ELF file/);
});
