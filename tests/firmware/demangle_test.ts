import assert from "node:assert/strict";
import * as fc from "fast-check";
import { demangle } from "../../lib/firmware/demangle/demangle.ts";
import { testWith } from "../support/programs.ts";
import { outputOf } from "../support/toolchain.ts";

const EXAMPLES = {
  _Z4loopv: "loop()",
  "_ZL4pollPVKhj.isra.0": "poll(unsigned char const volatile*, unsigned int)",
  _ZN12_GLOBAL__N_14PumpC2ERKS0_:
    "(anonymous namespace)::Pump::Pump((anonymous namespace)::Pump const&)",
  _ZNK4PumpcvbEv: "Pump::operator bool() const",
  _ZThn4_N4Pump5writeEh: "non-virtual thunk to Pump::write(unsigned char)",
  _Z4fillRA4_iM4PumpKFviE: "fill(int (&) [4], void (Pump::*)(int) const)",
  _Z3logIJiRcEEvDpOT_: "log<int, char&>(int&&, char&)",
  _Z3setILb1ELin2ELj3EEvv: "set<true, -2, 3u>()",
  _Z3sumIiEDTplfp_fp_ET_: "sum<int>(…)",
  _ZN4pump5Valve4open17h0123456789abcdefE: "pump::Valve::open",
  "_ZN47_$LT$pump..Valve$u20$as$u20$core..ops..Drop$GT$4drop17h0123456789abcdefE.llvm.42":
    "<pump::Valve as core::ops::Drop>::drop",
  _RNvCs1a_4pump4main: "pump::main",
  _RNCNvCs1a_4pump4mains_0B3_: "pump::main::{closure#1}",
  _RNvMCs1a_4pumpNtB2_5Valve4open: "<pump::Valve>::open",
  _RINvCs1a_4pump4sendRShTmEKj10_EB2_: "pump::send::<&[u8], (u32,), 16>",
  _RINvCs1a_4pump4callFUKChEbDNtB2_4Pollp3OutuEL_E:
    'pump::call::<unsafe extern "C" fn(u8) -> bool, dyn pump::Poll<Out = ()>>',
};

Deno.test("C++ and Rust symbols read as in the source", () => {
  for (const [symbol, name] of Object.entries(EXAMPLES)) assert.equal(demangle(symbol), name);
});

Deno.test("plain, broken and self-referring names are left alone", () => {
  const deep = `_Z1fI${"P".repeat(3000)}iEvv`;
  for (const symbol of ["main", "_Reset", "_ZN4Pump", "_Z9ab", "_RB_", "_RNvB_1a", deep]) {
    assert.equal(demangle(symbol), undefined, symbol);
  }
});

testWith(["g++", "nm", "c++filt"], "the C++ library's functions read as in c++filt", async () => {
  const library = (await outputOf("g++", ["-print-file-name=libstdc++.so"])).trim();
  const listing = await outputOf("nm", ["-D", library]);
  // c++filt spells out abbreviations such as std::string.
  const symbols = [...listing.matchAll(/ [TW] (_Z[^G]\w+)/g)].map(([, symbol]) => symbol)
    .filter((symbol) => !/S[siod]/.test(symbol));
  const expected = (await outputOf("c++filt", symbols)).split("\n");
  assert.ok(symbols.length > 2000);
  symbols.forEach((symbol, index) => {
    // c++filt puts the result type before a template function.
    const name = demangle(symbol);
    assert.ok(` ${expected[index]}`.endsWith(` ${name}`), `${name} is not ${expected[index]}`);
  });
});

Deno.test("spliced symbols never throw or grow without bound", async () => {
  const piece = fc.tuple(fc.constantFrom(...Object.keys(EXAMPLES)), fc.nat(40), fc.nat(20))
    .map(([symbol, start, length]) => symbol.slice(start, start + length));
  const head = fc.constantFrom("_Z", "_ZN", "_Z1fI", "_R", "_RINvC1a1b");
  const property = fc.property(head, fc.array(piece), (start, pieces) => {
    assert.ok((demangle(start + pieces.join("")) ?? "").length < 10_000);
  });
  await fc.assert(property, { seed: 3, numRuns: 3000 });
});
