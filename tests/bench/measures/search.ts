import assert from "node:assert/strict";
import type { Measure } from "../contenders.ts";
import { formatSamples, median, timeEach } from "../figures.ts";
import { verdict } from "../report.ts";
import { filledSession } from "../rig/filled_session.ts";
import { historyFiles, soakLines, summariesMade } from "../rig/logs.ts";

const REPEATS = 7;
const TIMES_GREP = 2;

/** A name, the tool's arguments, and grep's for the same lines. */
const SEARCHES: [string, object, string[]][] = [
  ["Plain words, one match", { pattern: "bus stuck" }, ["bus stuck"]],
  ["The same in any case", { pattern: "BUS STUCK", ignore_case: true }, ["-i", "BUS STUCK"]],
  ["A regex, one match", { pattern: "(SDA|SCL) low addr=0x\\w+" }, ["(SDA|SCL) low addr=0x\\w+"]],
  ["A regex, one line in four", { pattern: "rssi=-[0-9]+" }, ["rssi=-[0-9]+"]],
  ["Any line of level error", { level: "error" }, ["\\| E \\("]],
];

async function grepCount(args: string[], files: string[]) {
  const options = { args: ["-Ech", ...args, ...files], env: { LC_ALL: "C" } };
  const { stdout } = await new Deno.Command("grep", options).output();
  return new TextDecoder().decode(stdout).split("\n").reduce((all, count) => all + +count, 0);
}

export const search: Measure = {
  needs: ["socat", "grep"],
  async run(report) {
    await using session = await filledSession(soakLines(1_000_000));
    // The server makes no summaries while searches follow one another.
    const unsummed = await timeEach(
      SEARCHES.length,
      (index) => session.call("query_serial_logs", SEARCHES[index][1]),
    );
    await summariesMade(session.logFolder);
    const files = historyFiles(session.logFolder);
    for (const [index, [name, args, grepArgs]] of SEARCHES.entries()) {
      let count = 0;
      const grep = await timeEach(REPEATS, async () => count = await grepCount(grepArgs, files));
      const [first, ...ours] = await timeEach(REPEATS + 1, async () => {
        const reply = await session.call("query_serial_logs", args);
        assert.match(reply, new RegExp(`^.*matches: ${count}\\b`));
      });
      report.add(
        "Search of a million lines of history",
        ["Search", "Just captured", "First", "Later", "`grep -c`", "Target", "Result"],
        [
          name,
          formatSamples([unsummed[index]], "ms"),
          formatSamples([first], "ms"),
          formatSamples(ours, "ms"),
          formatSamples(grep, "ms"),
          `within ${TIMES_GREP} times`,
          verdict(median(ours) <= TIMES_GREP * median(grep)),
        ],
      );
    }
  },
};
