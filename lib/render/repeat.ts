import { quoted } from "../analysis/line.ts";
import { spreadOf } from "../analysis/statistics.ts";
import { plural, shorten, sizeOf } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import type { Step } from "../operations/script.ts";
import type { Failure, RepeatOutcome } from "../operations/script_runs.ts";
import type { Body, Result } from "../session/result.ts";
import { fitSections } from "./digest/sections.ts";
import { formatLine } from "./line_text.ts";
import { describeFailure, nameOfStep, positionsAfter } from "./script.ts";

const EXAMPLE_LINES = 3;
const MAX_LINE_BYTES = 160;
const MAX_RUNS_NAMED = 8;

/** The counts, the spread of each step's time, and one example of each kind of failure. */
export async function repeatResult(outcome: RepeatOutcome): Promise<Result> {
  const { steps, results, repeat, passed, failed, stopped, ms, times, failures } = outcome;
  const { board } = steps[results.length - 1];
  const spreads = times.flatMap((taken, index) => {
    if (taken.length === 0) return [];
    const spread = Object.entries(spreadOf(taken)).map(([name, ms]) =>
      `${name}: ${Math.round(ms)} ms`
    );
    return [[[nameOfStep(steps, index, true), `×${taken.length}`, ...spread].join("  ")]];
  });
  const examples = await Promise.all(
    failures.toSorted((a, b) => b.runs.length - a.runs.length).map((one) => exampleOf(steps, one)),
  );
  const head = stopped ? [`stopped after ${passed + failed} of ${plural(repeat, "run")}`] : [];
  const cursor = board.log.last;
  return {
    board,
    show: (maxBytes): Body => ({
      facts: [
        stopped && `ended: ${stopped}`,
        `passed: ${passed}`,
        `failed: ${failed}`,
        formatDuration(ms),
        `cursor: ${cursor}`,
      ],
      lines: fitSections(head, [
        { items: spreads, leftOut: (count) => plural(count, "more step") },
        { items: examples, leftOut: (count) => `${plural(count, "more kind")} of failure` },
      ], maxBytes - sizeOf(head)),
      isError: stopped !== undefined,
      alsoRead: positionsAfter(outcome),
    }),
  };
}

async function exampleOf(steps: Step[], { step, result, runs }: Failure): Promise<string[]> {
  const { board } = steps[step];
  const { crash, after, unfinished } = result;
  const end = crash ? Math.min(crash.firstLine, result.line) : result.line;
  const lines = await board.log.read(Math.max(after + 1, end - 4 * EXAMPLE_LINES), end);
  const said = [
    ...lines.filter(({ text }) => text.trim() !== "")
      .map((line) => formatLine(line, { numbers: true })),
    ...unfinished && !crash ? [quoted(unfinished)] : [],
  ];
  const named = runs.slice(0, MAX_RUNS_NAMED).join(", ") +
    (runs.length > MAX_RUNS_NAMED ? ", …" : "");
  const cause = crash ? ` ${crash.number}, ${crash.cause}` : "";
  return [
    `×${runs.length} at ${nameOfStep(steps, step, false)}: ${
      describeFailure(board, result)
    }${cause}` +
    ` (${runs.length > 1 ? "runs" : "run"} ${named}; the first from since=${after})`,
    ...said.slice(-EXAMPLE_LINES).map((line) => shorten(line, MAX_LINE_BYTES)),
  ];
}
