import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { testWith } from "../support/programs.ts";
import { scratchFolder } from "../support/scratch.ts";
import { besidePeers, Report } from "./report.ts";
import { assertStored } from "./rig/logs.ts";

const BENCH = fileURLToPath(new URL("./main.ts", import.meta.url));

Deno.test("a target is judged on medians, against every peer that has a driver", () => {
  const report = new Report(["ours", "slow", "quick", "unknown"]);
  const faster = besidePeers("faster", (ours, peer) => ours < peer);
  report.compare("won", "ms", [[1, 2, 90], [9], [3], undefined], faster);
  report.compare("lost", "ms", [[4], [9], [3], undefined], faster);
  report.compare("alone", "ms", [[4], undefined, undefined, undefined], faster);
  const [won, lost, alone] = String(report).replace(/ +/g, " ").split("\n").slice(-3);
  assert.equal(won, "| won | 2 ms (1–90) | 9 ms | 3 ms | no driver | faster | met |");
  assert.match(lost, /missed/);
  assert.match(alone, /needs a peer/);
});

Deno.test("a history with a line lost, doubled or changed is noticed", () => {
  using folder = scratchFolder();
  const file = join(folder.path, "segment.log");
  const check = (...rows: string[]) => {
    const stored = rows.map((row) => `12:00:00.000 ${row}\n`).join("");
    Deno.writeTextFileSync(file, `# uartlens log 1 2027-01-02 UTC+00:00\n${stored}`);
    assertStored([file], "one\ntwo\n");
  };
  check("| one", "* [TX] marker", "| two");
  assert.throws(() => check("| one"));
  assert.throws(() => check("| one", "| one", "| two"));
  assert.throws(() => check("| one", "| twa"));
});

testWith(["socat"], "the benchmark drives the real server and prints its table", async () => {
  const args = ["run", "-A", BENCH, "--only", "command"];
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args }).output();
  assert.ok(success, new TextDecoder().decode(stderr));
  assert.match(
    new TextDecoder().decode(stdout),
    /^Measured with [^]+\| A command with default settings +\| [\d.,]+ ms/,
  );
});
