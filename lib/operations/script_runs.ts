import { setImmediate } from "node:timers/promises";
import { splitValues } from "../analysis/similar_lines.ts";
import { nextEvent } from "../common/waiting.ts";
import type { Board } from "../ports/board.ts";
import type { Operation } from "../ports/turns.ts";
import { Script, type Step, type StepResult } from "./script.ts";

/** How long the next run waits for a board that has left the bus. */
const RETURN_MS = 10_000;
const MAX_KINDS = 100;

export interface ScriptOutcome {
  steps: Step[];
  /** Up to the step that failed. */
  results: StepResult[];
  ms: number;
}

export interface Failure {
  /** The index of the step, and its result in the first run that failed in this way. */
  step: number;
  result: StepResult;
  runs: number[];
}

export interface RepeatOutcome extends ScriptOutcome {
  repeat: number;
  passed: number;
  failed: number;
  /** For each step, how long it took whenever it passed. */
  times: number[][];
  failures: Failure[];
  /** Why it ended before its last run. */
  stopped?: "cancelled" | "disconnect";
}

export async function runOnce(steps: Step[], operation: Operation): Promise<ScriptOutcome> {
  const started = performance.now();
  const results = await new Script(steps, operation.signal)
    .run((index) => operation.progress = `step ${index + 1} of ${steps.length}`);
  return { steps, results, ms: performance.now() - started };
}

/** Runs the steps again and again, through failures. `results` are those of the last run. */
export async function runRepeatedly(
  steps: Step[],
  repeat: number,
  operation: Operation,
): Promise<RepeatOutcome> {
  const { signal } = operation;
  const started = performance.now();
  const script = new Script(steps, signal);
  const times = steps.map((): number[] => []);
  const failures = new Map<string, Failure>();
  let [passed, failed] = [0, 0];
  let results: StepResult[] = [];
  let stopped: RepeatOutcome["stopped"];
  for (let run = 1; run <= repeat && !stopped; run++) {
    const progress = `run ${run} of ${repeat}, ${passed} passed, ${failed} failed`;
    results = await script.run(() => operation.progress = progress);
    if (signal.aborted) stopped = "cancelled";
    if (stopped) break;
    results.forEach(({ failure, ms }, index) => failure || times[index].push(ms));
    const [step, result] = [results.length - 1, results.at(-1)!];
    if (result.failure) {
      failed++;
      const key = failures.size < MAX_KINDS ? await kindOf(steps[step].board, result) : "";
      failures.getOrInsert(`${step} ${key}`, { step, result, runs: [] }).runs.push(run);
    } else passed++;
    if (run < repeat && !await areBack(steps, signal)) {
      stopped = signal.aborted ? "cancelled" : "disconnect";
    }
  }
  const ms = performance.now() - started;
  return {
    steps,
    results,
    ms,
    repeat,
    passed,
    failed,
    times,
    failures: [...failures.values()],
    stopped,
  };
}

/** Failures are alike if their crashes are, or the lines that `fail` matched but for numbers. */
async function kindOf({ log }: Board, { failure, crash, match }: StepResult): Promise<string> {
  const [line] = match ? await log.read(match.line, match.line) : [];
  return [failure, crash?.signature, line && splitValues(line.text).template].join("\n");
}

async function areBack(steps: readonly Step[], signal: AbortSignal): Promise<boolean> {
  // Steps that never wait would otherwise keep every other call out.
  await setImmediate();
  const deadline = performance.now() + RETURN_MS;
  for (const { board } of steps) {
    while (board.state === "waiting" && performance.now() < deadline && !signal.aborted) {
      const ms = deadline - performance.now();
      await nextEvent((wake) => board.onChange(wake), { ms, signals: [signal] });
    }
  }
  return steps.every(({ board }) => board.state === "open");
}
