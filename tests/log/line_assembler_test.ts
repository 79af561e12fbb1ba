import xterm from "@xterm/headless";
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { stripVTControlCharacters } from "node:util";
import { LineAssembler, MAX_LINE_LENGTH } from "../../lib/log/capture/line_assembler.ts";

const SEEDED = { seed: 7, numRuns: 400 };

function assemble(chunks: string[]) {
  const assembler = new LineAssembler();
  let [text, styled, count] = ["", "", 0];
  for (const chunk of chunks) {
    const output = assembler.push(chunk);
    text += output.text;
    styled += output.styled ?? output.text;
    count += output.count;
  }
  const lines = text.split("\n").slice(0, -1);
  assert.equal(count, lines.length);
  return { lines, styled, unfinished: assembler.unfinished };
}

const CASES: [string, string, string[], string][] = [
  ["every line end", "a\nb\r\nc\r\r\nd\n\re\rf", ["a", "b", "c", "d", "e"], "f"],
  ["a countdown", "boot:  2 \b\b\b 1 \b\b\b 0 \r\n", ["boot:  0 "], ""],
  ["rubbing out", "> helq\b \bp\r\n> ab\b \b", ["> help"], "> a"],
  ["Zephyr's redraw", "uart:~$ \x1b[8D\x1b[J<inf> m: hi\r\nuart:~$ ", ["<inf> m: hi"], "uart:~$ "],
  ["an erase after CR", "> x\r\x1b[Klog\n", ["log"], ""],
  ["a line editor", "> a\x1b[0K\r\x1b[3C\r> ab\x1b[0K\r\x1b[4C\n", ["> ab"], ""],
  ["titles and modes", "\x1b]0;title\x07\x1b[?2004h\x1b(Bdev# \x1b[6n", [], "dev# "],
  ["a title that never ends", "\x1b]0;oops\nnext\n", ["\\x1b]0;oops", "next"], ""],
  ["a full-screen menu", "\x1b[2J\x1b[1;1Hone\x1b[2;1Htwo\x1b[3;1H", ["one", "two"], ""],
  ["a VT100's padding", "a\x1b[K\0\0b\0\n", ["ab\\x00"], ""],
  ["other controls", "a\x00\x07\x7f\u202e\tb\n", ["a\\x00\\x07\\x7f\\u202e\tb"], ""],
];

for (const [name, input, lines, unfinished] of CASES) {
  Deno.test(`the assembler renders ${name}`, () => {
    const result = assemble([input]);
    assert.deepEqual([result.lines, result.unfinished], [lines, unfinished]);
  });
}

Deno.test("an endless line is split, and loses nothing", () => {
  const text = `x${"😀".repeat(20_000)}`;
  const { lines } = assemble([`first\n${text}\n`]);
  assert.ok(lines.every((line) => line.length <= MAX_LINE_LENGTH && line.isWellFormed()));
  assert.equal(lines.slice(1).join(""), text);
});

const anyPiece = fc.constantFrom(
  ...[
    "a",
    "bc ",
    "é",
    "😀",
    "\n",
    "\r\n",
    "\r",
    "\b",
    "\x1b",
    "[",
    "]",
    "3",
    ";",
    "m",
    "K",
    "D",
    "C",
    "H",
    "\x07",
    "\\",
  ],
  ...[
    "\x1b[31m",
    "\x1b[0m",
    "\x1b[J",
    "\x1b[2K",
    "\x1b[2P",
    "\x1b[@",
    "\x1b7",
    "\x1b8",
    "\x1b[999999C",
    "\x00",
    "line\n",
  ],
);

Deno.test("the lines are the same however the text is cut, and hold no control character", async () => {
  await fc.assert(
    fc.property(fc.array(anyPiece, { maxLength: 80, size: "max" }), (pieces) => {
      const text = pieces.join("");
      const [whole, single] = [assemble([text]), assemble([...text])];
      assert.deepEqual([single.lines, single.unfinished], [whole.lines, whole.unfinished]);
      assert.doesNotMatch(whole.lines.join("") + whole.unfinished, /\p{Cc}/u);
      assert.deepEqual(
        stripVTControlCharacters(whole.styled).split("\n").slice(0, -1),
        whole.lines,
      );
    }),
    SEEDED,
  );
});

Deno.test("line editing gives what a real terminal shows", async () => {
  const edit = fc.constantFrom(
    "abc",
    "x",
    " ",
    "\b",
    "\b \b",
    "\x1b[2D",
    "\x1b[3C",
    "\x1b[K",
    "\x1b[2K",
    "\x1b[P",
    "\x1b[2@",
    "\x1b[1;33m",
    "\x1b[4G",
    "\r\n",
  );
  await fc.assert(
    fc.asyncProperty(fc.array(edit, { maxLength: 30, size: "max" }), async (edits) => {
      const text = `${edits.join("")}\r\n`;
      const terminal = new xterm.Terminal({ cols: 300, rows: 40, allowProposedApi: true });
      await new Promise<void>((resolve) => terminal.write(text, resolve));
      const lines = assemble([text]).lines.map((line) => line.trimEnd());
      assert.deepEqual(
        lines,
        lines.map((_, row) => terminal.buffer.active.getLine(row)!.translateToString().trimEnd()),
      );
      terminal.dispose();
    }),
    { ...SEEDED, numRuns: 200 },
  );
});
