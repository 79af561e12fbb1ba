import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { basename } from "node:path";
import * as fc from "fast-check";
import { ElfFile } from "../../lib/firmware/elf_file.ts";
import { parseFirmware } from "../../lib/firmware/parse_firmware.ts";
import { buildLargeElf } from "../support/large_elf.ts";
import { testWith } from "../support/programs.ts";
import { scratchFolder } from "../support/scratch.ts";
import { ARM, buildElf, functionsOf, outputOf, programsOf } from "../support/toolchain.ts";
import { C_PROGRAM, CPP_PROGRAM } from "./sample_programs.ts";

const testOnArm = (name, fn) => testWith([...programsOf(ARM), "sha256sum"], name, fn);
const AT_ZERO = "-g -ffunction-sections -Wl,--gc-sections -Wl,-Ttext=0";

async function build(sources, flags) {
  using folder = scratchFolder();
  const path = await buildElf(ARM, folder.path, sources, flags.split(" "));
  const functions = await functionsOf(ARM, path);
  const [sha256] = (await outputOf("sha256sum", [path])).split(" ");
  const addressOf = (name) => functions.find((each) => each.name === name).start;
  return { bytes: Deno.readFileSync(path), functions, sha256, addressOf };
}

function describe(firmware, address) {
  return firmware.locate(address)
    .map(({ function: name, file, line }) => file ? `${name} ${basename(file)}:${line}` : name)
    .join(" < ");
}

testOnArm("a file tells its machine, its hash and where its code is", async () => {
  const { bytes, sha256, addressOf } = await build(C_PROGRAM, "-g");
  const firmware = parseFirmware(bytes);
  assert.equal(firmware.machine, "arm");
  assert.equal(firmware.sha256(), sha256);
  assert.ok(firmware.isCode(addressOf("start")));
  for (const address of [0n, -1n, 0x20000000n, addressOf("start") + 2n ** 52n]) {
    assert.equal(firmware.isCode(address), false);
    assert.deepEqual(firmware.locate(address), []);
  }
});

testOnArm("C++ frames have their scopes, templates and parameters", async () => {
  const { bytes, functions } = await build(CPP_PROGRAM, "-g -O0");
  const firmware = parseFirmware(bytes);
  const entries = functions.map(({ start }) => describe(firmware, start));
  for (
    const expected of [
      "plant::pumps::weigh(int) pump.cpp:3",
      "plant::Ring<short, 4>::~Ring() ring.h:6",
      "plant::Ring<int, 8>::sum(int (*)(int)) const ring.h:12",
      "plant::valves::Controller::run(unsigned int, char const*)::{lambda(int)#1}::operator()(int) const valve.cpp:11",
    ]
  ) assert.ok(entries.includes(expected), `${expected} is not in\n${entries.join("\n")}`);
});

testOnArm("without line tables there are names and a note, and when stripped a note", async () => {
  const { bytes, addressOf } = await build(C_PROGRAM, "-g0");
  const named = parseFirmware(bytes);
  assert.match(named.note, /no line tables.*-g/);
  assert.deepEqual(named.locate(addressOf("pump_1")), [{ function: "pump_1" }]);
  assert.deepEqual(named.locate(addressOf("pump_1") - 2n), [{ function: "pump_0" }]);
  const stripped = parseFirmware((await build(C_PROGRAM, "-g -s")).bytes);
  assert.match(stripped.note, /stripped/);
  assert.deepEqual(stripped.locate(addressOf("pump_1")), []);
});

testOnArm("an unknown compression leaves the names, with a note", async () => {
  const { bytes, addressOf } = await build(C_PROGRAM, "-g -gz");
  const compressed = new ElfFile(bytes).sections.filter(({ flags }) => flags & 0x800);
  for (const { offset } of compressed) bytes[offset] = 9;
  const firmware = parseFirmware(bytes);
  assert.match(firmware.note, /compressed in an unknown way, type 9/);
  assert.deepEqual(firmware.locate(addressOf("pump")), [{ function: "pump" }]);
  for (const { offset } of compressed) bytes.set([1, 0, 0, 0, 255, 255, 255, 255], offset);
  assert.match(parseFirmware(bytes).note, /over the limit of 512 MiB/);
});

testOnArm("files that are no linked program are refused with the reason", async () => {
  const { bytes } = await build(C_PROGRAM, "-g");
  for (const length of [4, 51, 64, 3000, bytes.length - 1]) {
    assert.throws(() => parseFirmware(bytes.subarray(0, length)), /cut off/);
  }
  assert.throws(() => parseFirmware(new Uint8Array()), /is empty/);
  assert.throws(() => parseFirmware(Buffer.from(":020000040800F2\r\n")), /not in ELF format/);
  const object = await build(C_PROGRAM, "-g -r");
  assert.throws(() => parseFirmware(object.bytes), /object file/);
});

testOnArm("a discarded twin of the function at address 0 does not lend it its lines", async () => {
  const twin = (name) => `int ${name}(int x) { return x + 1; }\n`;
  const source = twin("before") + twin("start") + twin("after");
  const { bytes } = await build({ "a.c": source, "b.c": twin("elsewhere") }, AT_ZERO);
  assert.equal(describe(parseFirmware(bytes), 2n), "start a.c:2");
});

const DISCARDED = `volatile int port;\nvoid unused(void) {\n${"port++;\n".repeat(40)}}\n`;
const assembly = (...lines) => [".syntax unified", ".global start", ...lines, ""].join("\n");
const thumbFunction = (name) => `.thumb_func; ${name}: nop\n b.n .; .size ${name}, . - ${name}`;

testOnArm("a vector table is no code, and assembly after it has its own lines", async () => {
  const table = ".type vectors, %object; vectors: .word 0, start, fault, 0; .size vectors, 16";
  const startup = assembly(table, thumbFunction("start"), thumbFunction("fault"));
  const { bytes } = await build({ "startup.S": startup, "unused.c": DISCARDED }, AT_ZERO);
  const firmware = parseFirmware(bytes);
  assert.equal(firmware.isCode(4n), false);
  assert.deepEqual(
    [4n, 16n, 18n, 20n].map((address) => describe(firmware, address)),
    ["", "start startup.S:4", "start startup.S:5", "fault startup.S:6"],
  );
});

testOnArm("assembly at address 0 has its lines", async () => {
  const sources = { "startup.S": assembly("start: nop", "b start"), "unused.c": DISCARDED };
  const { bytes } = await build(sources, AT_ZERO);
  assert.equal(describe(parseFirmware(bytes), 2n), "start startup.S:4");
});

testOnArm("code without debug information gets no line from a discarded function", async () => {
  const blob = assembly(".type start, %function", "start: .fill 16, 2, 0xbf00", ".size start, 32");
  const { bytes } = await build({ "blob.S": blob, "unused.c": DISCARDED }, AT_ZERO);
  assert.equal(describe(parseFirmware(bytes), 8n), "start");
});

testOnArm("paths from a Windows build are not joined to the build directory", async () => {
  const source = `#line 7 "C:/Users/dev/pump/main.c"\nvoid start(void) {}\n`;
  const { bytes, addressOf } = await build({ "main.c": source }, "-g");
  assert.deepEqual(parseFirmware(bytes).locate(addressOf("start")), [
    { function: "start", file: "C:/Users/dev/pump/main.c", line: 7 },
  ]);
});

testOnArm("a file of 30 MB is read, though it has no address index", async () => {
  using folder = scratchFolder();
  const { path, addresses } = await buildLargeElf(folder.path);
  const bytes = Deno.readFileSync(path);
  assert.ok(bytes.length > 30e6);
  const firmware = parseFirmware(bytes);
  for (const address of addresses) {
    assert.match(describe(firmware, address), /driver_\d+ driver\.c:\d+$/);
  }
});

testOnArm("damaged bytes give a reason or a note, and lookups never throw", async () => {
  for (const flags of ["-gdwarf-4", "-gdwarf-5", "-gz"]) {
    const { bytes, functions } = await build(CPP_PROGRAM, `-Os ${AT_ZERO} ${flags}`);
    const regions = [
      { offset: 0, size: 52 },
      { offset: bytes.length - 600, size: 600 },
      ...new ElfFile(bytes).sections.filter(({ size }) => size > 0),
    ];
    const byte = fc.oneof(fc.constantFrom(0, 0x7f, 0x80, 0xff), fc.nat(255));
    const edit = fc.tuple(
      fc.constantFrom(...regions),
      fc.nat(),
      byte,
      fc.integer({ min: 1, max: 9 }),
    );
    const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
      const damaged = bytes.slice();
      for (const [{ offset, size }, at, value, length] of edits) {
        damaged.fill(value, offset + at % size, offset + at % size + length);
      }
      let firmware;
      try {
        firmware = parseFirmware(damaged);
      } catch (error) {
        return assert.match(error.message, /^it is /);
      }
      for (const frame of functions.flatMap(({ start }) => firmware.locate(start + 2n))) {
        assert.ok(frame.line === undefined || frame.line > 0 && frame.file);
      }
    });
    await fc.assert(property, { seed: 3, numRuns: 400 });
  }
});
