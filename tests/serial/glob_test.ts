import assert from "node:assert/strict";
import * as fc from "fast-check";
import { matchesGlob } from "../../lib/serial/glob.ts";
import { testWith } from "../support/programs.ts";
import { scratchFolder } from "../support/scratch.ts";
import { plainDriver } from "./helpers.ts";

Deno.test("a glob matches what the regex of the same meaning matches", async () => {
  const meanings = {
    "*": ".*",
    "?": ".",
    a: "a",
    b: "b",
    ".": "\\.",
    "[a-b]": "[ab]",
    "[!a]": "[^a]",
  };
  const tokens = fc.array(fc.constantFrom(...Object.entries(meanings)), { maxLength: 5 });
  const name = fc.string({ unit: fc.constantFrom("a", "b", "c", "."), maxLength: 5 });
  await fc.assert(
    fc.property(tokens, name, (pairs, name) => {
      const [glob, regex] = [0, 1].map((side) => pairs.map((pair) => pair[side]).join(""));
      return matchesGlob(glob, name) === new RegExp(`^${regex}$`).test(name);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

Deno.test("no glob hangs or throws", async () => {
  assert.equal(matchesGlob("*a".repeat(60) + "b", "a".repeat(200)), false);
  const text = fc.string({ unit: fc.constantFrom(..."[]!^-*?\\az(") });
  await fc.assert(fc.property(text, (glob) => matchesGlob(`*${glob}`, "") === /^\**$/.test(glob)), {
    seed: 1,
  });
});

testWith([], "a glob expands in any part, in natural order, without dangling links", async () => {
  using folder = scratchFolder();
  Deno.mkdirSync(`${folder.path}/by-id`);
  for (const name of ["usb10", "usb2", "other"]) {
    Deno.writeTextFileSync(`${folder.path}/by-id/${name}`, "");
  }
  Deno.symlinkSync("nowhere", `${folder.path}/by-id/usb3`);
  assert.deepEqual(
    await plainDriver().expand(`${folder.path}/by-*/usb[0-9]*`),
    ["usb2", "usb10"].map((name) => `${folder.path}/by-id/${name}`),
  );
});
