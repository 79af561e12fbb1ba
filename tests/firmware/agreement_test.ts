import assert from "node:assert/strict";
import { parseFirmware } from "../../lib/firmware/parse_firmware.ts";
import { testWith } from "../support/programs.ts";
import { scratchFolder } from "../support/scratch.ts";
import {
  addr2line,
  ARM,
  buildElf,
  functionsOf,
  programsOf,
  RISCV32,
  RISCV64,
} from "../support/toolchain.ts";
import { C_PROGRAM, CPP_PROGRAM } from "./sample_programs.ts";

const GC = "-ffunction-sections -Wl,--gc-sections";
const FAR = 0x8000000n;

async function everyAddress(toolchain, path) {
  return (await functionsOf(toolchain, path)).flatMap(({ start, size }) =>
    Array.from({ length: size >> 1 }, (_, index) => start + BigInt(2 * index))
  );
}

/** In C++, addr2line names some inlined frames after their caller, so only places are compared. */
function assertAgree(program, actual, expected) {
  const view = (frames) =>
    program === CPP_PROGRAM ? frames.map(({ file, line }) => ({ file, line })) : frames;
  assert.ok(expected.filter(([frame]) => frame.line).length > 250);
  expected.forEach((frames, index) => assert.deepEqual(view(actual[index]), view(frames)));
}

for (const [chip, toolchain] of Object.entries({ ARM, "RISC-V": RISCV32 })) {
  for (const [language, program] of Object.entries({ C: C_PROGRAM, "C++": CPP_PROGRAM })) {
    const name = `every address of ${language} for ${chip} has the frames that addr2line gives`;
    testWith(programsOf(toolchain), name, async () => {
      let compared = 0;
      for (const flags of ["-O0 -gdwarf-4", "-O0 -gdwarf-5", "-Os -gdwarf-4", "-Os -gdwarf-5"]) {
        using folder = scratchFolder();
        const path = await buildElf(toolchain, folder.path, program, `${flags} ${GC}`.split(" "));
        const firmware = parseFirmware(Deno.readFileSync(path));
        const addresses = await everyAddress(toolchain, path);
        const actual = addresses.map((address) => firmware.locate(address));
        assertAgree(program, actual, await addr2line(toolchain, path, addresses));
        assert.equal(firmware.note, undefined);
        compared += addresses.length;
      }
      assert.ok(compared > 2000);
    });
  }
}

// addr2line itself misreads several of these, so it is asked about a plain build of the same code.
const VARIANTS = [
  ["discarded C overlaps code at address 0", ARM, C_PROGRAM, `-O0 ${GC}`, "-gdwarf-5", 0n],
  ["discarded C++ overlaps code at address 0", ARM, CPP_PROGRAM, `-Os ${GC}`, "-gdwarf-4", 0n],
  ["a whole source file starts at address 0", ARM, C_PROGRAM, "-Os", "", 0n],
  ["the DWARF version is 2", ARM, C_PROGRAM, `-Os ${GC}`, "-gdwarf-2", FAR],
  ["the DWARF version is 3", ARM, C_PROGRAM, "-O2", "-gdwarf-3", FAR],
  ["the file is big-endian and zlib-compressed", ARM, C_PROGRAM, "-Os -mbig-endian", "-gz", FAR],
  ["sections are compressed the old GNU way", ARM, C_PROGRAM, "-Os", "-gz=zlib-gnu", FAR],
  [
    "sections are zstd-compressed",
    ARM,
    C_PROGRAM,
    "-Os",
    "-Wl,--compress-debug-sections=zstd",
    FAR,
  ],
  ["link-time optimisation refers across units", ARM, C_PROGRAM, "-Os -flto", "", FAR],
  [
    "64-bit DWARF describes the top of memory",
    RISCV64,
    C_PROGRAM,
    "-Os",
    "-gdwarf64",
    0xffffffff80000000n,
  ],
];

for (const [situation, toolchain, program, codeFlags, variantFlags, origin] of VARIANTS) {
  testWith(programsOf(toolchain), `frames are right when ${situation}`, async () => {
    using folder = scratchFolder();
    const build = (flags, address) => {
      const options = `-g ${codeFlags} ${flags} -Wl,-Ttext=0x${address.toString(16)}`;
      return buildElf(toolchain, folder.path, program, options.split(/ +/));
    };
    const plain = await build("", FAR);
    const addresses = await everyAddress(toolchain, plain);
    const expected = await addr2line(toolchain, plain, addresses);
    const firmware = parseFirmware(Deno.readFileSync(await build(variantFlags, origin)));
    assertAgree(program, addresses.map((at) => firmware.locate(at - FAR + origin)), expected);
  });
}
