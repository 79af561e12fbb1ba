import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { escapePattern } from "../../lib/common/escape_pattern.ts";
import { startCli } from "../support/cli.ts";
import { testWith } from "../support/programs.ts";
import { CORTEX_M_NEEDS } from "../support/real_boards.ts";
import { scratchFolder } from "../support/scratch.ts";
import { freePort, MAIN } from "../support/server.ts";

const ROOT = join(MAIN, "..");

testWith(CORTEX_M_NEEDS, "the guide's commands print what the guide shows", async () => {
  using folder = scratchFolder();
  const example = join(folder.path, "examples/logger");
  cpSync(join(ROOT, "examples/logger"), example, { recursive: true });
  const port = String(freePort());
  for (const path of ["board.sh", "uartlens.yaml"].map((name) => join(example, name))) {
    Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replaceAll("5555", port));
  }
  const guide = Deno.readTextFileSync(join(ROOT, "docs/guide.md")).replaceAll("5555", port);
  const blocks = (kind: string) =>
    [...guide.matchAll(new RegExp("^```" + kind + "\n([^]*?)^```", "gm"))].map(([, text]) => text);
  assert.deepEqual(blocks("yaml"), [Deno.readTextFileSync(join(example, "no-leak.yaml"))]);

  // A person takes a moment over the viewer's link, and says yes to each write.
  const script = [
    `uartlens() { "${Deno.execPath()}" run -A "${MAIN}" "$@"; }`,
    "trap './board.sh stop; uartlens release' EXIT",
    ...blocks("sh"),
  ].join("\n").replace(" &\n", " >link &\nuntil [ -s link ]; do sleep 0.1; done\n");
  const env = { SERIAL_WRITE_CONFIRM: "off", SERIAL_IGNORE: "" };
  await using shell = startCli([], { command: ["bash", "-c", script], cwd: folder.path, env });
  const { stdout, stderr } = await shell.ended;
  let rest = stdout;
  for (const line of blocks("text").join("").trimEnd().split("\n")) {
    const match = new RegExp(`^${escapePattern(line).replace(/ ?…/g, ".*")}$`, "m").exec(rest);
    assert.ok(match, `No "${line}" in:\n${rest}\n${stderr}`);
    rest = rest.slice(match.index + match[0].length);
  }
  assert.match(Deno.readTextFileSync(join(example, "results.xml")), /tests="1" failures="0"/);
});
