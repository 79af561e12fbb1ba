import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ansiRuns } from "../../viewer/log/ansi.ts";

const plain = (styled: string) => styled.replace(/\x1b\[[\d;:]*m/g, "");
const runs = (styled: string) => ansiRuns(styled, plain(styled));
const styleOf = (codes: string) => runs(`\x1b[${codes}mx`)[0]?.style;

Deno.test("a colour holds from its code to the reset", () => {
  assert.deepEqual(runs("a\x1b[1;31mbc\x1b[22md\x1b[me"), [
    { start: 1, end: 3, style: { bold: true, foreground: "var(--ansi-1)" } },
    { start: 3, end: 4, style: { bold: false, dim: false, foreground: "var(--ansi-1)" } },
  ]);
});

Deno.test("16, 256 and true colours are read, with semicolons or colons", () => {
  assert.deepEqual(styleOf("92;104"), {
    foreground: "var(--ansi-10)",
    background: "var(--ansi-12)",
  });
  assert.deepEqual(styleOf("38;5;208"), { foreground: "rgb(255 135 0)" });
  assert.deepEqual(styleOf("48:5:244"), { background: "rgb(128 128 128)" });
  assert.deepEqual(styleOf("38;2;1;2;3;4"), { foreground: "rgb(1 2 3)", underline: true });
  assert.deepEqual(styleOf("38:2::1:2:3"), { foreground: "rgb(1 2 3)" });
});

Deno.test("a colour that is cut short or out of range colours nothing", () => {
  for (const codes of ["38", "38;2;1", "38;5;999", "777"]) assert.equal(styleOf(codes), undefined);
  assert.deepEqual(ansiRuns("\x1b[31mother", "text"), []);
});

Deno.test("any codes give runs in order, inside the text, with harmless colours", async () => {
  const piece = fc.oneof(
    fc.string(),
    fc.stringMatching(/^(?:[34]8|[\d;:]){0,16}$/).map((codes) => `\x1b[${codes}m`),
    fc.constant("\x1b["),
  );
  await fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const styled = pieces.join("");
      let reached = 0;
      for (const { start, end, style } of runs(styled)) {
        assert.ok(reached <= start && start < end && end <= plain(styled).length);
        assert.match(style.foreground ?? "rgb(0)", /^(?:var\(--ansi-\d+\)|rgb\([\d ]+\))$/);
        reached = end;
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
