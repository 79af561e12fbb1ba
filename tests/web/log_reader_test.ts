import assert from "node:assert/strict";
import { PortLog } from "../../lib/log/port_log.ts";
import { History } from "../../lib/log/store/history.ts";
import { LogFolder } from "../../lib/log/store/log_folder.ts";
import { summarizeSegment } from "../../lib/log/store/segment_summary.ts";
import type { Filter } from "../../lib/web/line_rules.ts";
import { LogReader } from "../../lib/web/log_reader.ts";
import { scratchFolder } from "../support/scratch.ts";

const { signal } = new AbortController();
const DAY_MS = 86_400_000;
/** Each day gets a file of its own. */
const DAYS = [
  "W (1) pump: löw\nE (2) pump: stalled\nI (3) net: connected OK\n",
  "nothing of note\n",
  "rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\nE (4) net: stalled\n",
  'Traceback (most recent call last):\n  File "main.py", line 3\nOSError: 5\n',
  "E (5) net: too many to list\n".repeat(3100),
  "W (6) net: slow\n",
];
const query = (text = "", regex = false) => ({ text, regex, matchCase: false });
const FILTERS: Partial<Filter>[] = [
  { query: query("STALLED") },
  { query: query("slow|löw", true) },
  { query: query("stalled"), chips: ["error"] },
  { chips: ["error"] },
  { chips: ["warning", "boot"] },
  { chips: ["boot"] },
  { chips: ["error"], tag: "pump" },
  { focus: true },
];

async function answersOf(log: PortLog) {
  const answers = [];
  for (const [since, to] of [[0, log.last], [21, 70]]) {
    const reader = new LogReader(log);
    answers.push(await reader.count({ port: "", since, to }, signal));
    for (const part of FILTERS) {
      const filter = { query: query(), chips: [], focus: false, ...part };
      const request = { port: "", since, to, filter };
      answers.push(await reader.count(request, signal));
      for (const backwards of [false, true]) {
        answers.push(await reader.read({ ...request, backwards, limit: 1 }, signal));
      }
    }
  }
  return answers;
}

Deno.test("filters and counts are the same with summaries, and skip the files that they can", async () => {
  using folder = scratchFolder();
  let now = Date.UTC(2026, 0, 1, 12);
  const history = new History(new LogFolder(folder.path, 0), "board");
  const log = new PortLog({ clock: () => now, bufferLines: 3, bufferBytes: 64, history });
  await log.resume();
  for (const text of DAYS) {
    log.ingest(new TextEncoder().encode(`${"filler\n".repeat(20)}${text}${"more\n".repeat(5)}`));
    await log.flush();
    now += DAY_MS;
  }
  log.endStream();
  await log.close();
  assert.equal(history.segments.length, DAYS.length);
  const scanned = await answersOf(log);
  for (const segment of history.segments) await summarizeSegment(segment, async () => {});
  assert.deepEqual(await answersOf(log), scanned);

  history.blocks = () => assert.fail("A file was read.");
  const range = { port: "", since: 0, to: history.segments[2].first - 1 };
  const reader = new LogReader(log);
  assert.deepEqual(await reader.count(range, signal), { lines: 54, error: 1, warning: 1 });
  const filter = { query: query("absent"), chips: [], focus: false };
  assert.equal((await reader.count({ ...range, filter }, signal)).lines, 0);
});
