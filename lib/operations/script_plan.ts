import { messageOf } from "../common/errors.ts";
import { compilePattern } from "../common/pattern.ts";
import { describePlan, planCommand, textOf } from "../console/command_plan.ts";
import type { Board } from "../ports/board.ts";
import { formatHex, parseHex } from "../protocol/hex.ts";
import { checkWriteSize } from "../serial/transmit.ts";
import { describeRisk, type Intent } from "./intent.ts";
import { describeReset, entersBootloader, type ResetMethod } from "./reset.ts";
import { runScript, type Step, type StepResult } from "./script.ts";

/** A step as it is written. */
export interface StepText {
  reset?: ResetMethod;
  send?: string;
  eol?: string;
  secret?: boolean | string;
  exit_code?: boolean;
  hex?: string;
  expect?: string;
  timeout_ms?: number;
  fail?: string;
  delay_ms?: number;
}

export interface ScriptOutcome {
  steps: Step[];
  /** Up to the step that failed. */
  results: StepResult[];
  ms: number;
}

/** Throws at once for a step that cannot run. The question is made anew at each turn. */
export function scriptIntent(
  board: Board,
  texts: readonly StepText[],
  risky: readonly RegExp[],
): () => Intent<ScriptOutcome> {
  const steps = texts.map((step, index) => {
    try {
      return compileStep(board, step);
    } catch (error) {
      throw new Error(`Step ${index + 1}: ${messageOf(error)}`);
    }
  });
  return () => ({
    question: [
      "run this script?",
      ...steps.map((step, index) => `${index + 1}. ${describeStep(board, step)}`),
    ].join("\n"),
    risk: riskOf(board, steps, risky),
    // Each step is planned when its turn comes, so only a new risk needs a new yes.
    gist: "script",
    async commit(operation): Promise<ScriptOutcome> {
      const started = performance.now();
      const results = await runScript(board, steps, operation);
      return { steps, results, ms: performance.now() - started };
    },
  });
}

function compileStep(board: Board, step: StepText): Step {
  const { send, hex, expect, fail, reset } = step;
  if (send !== undefined && hex !== undefined) {
    throw new Error("it has both send and hex. Make two steps.");
  }
  if ([send, hex, expect, reset, step.delay_ms].every((part) => part === undefined)) {
    throw new Error("it does nothing. Give it reset, send, hex, expect or delay_ms.");
  }
  if (fail && !expect && send === undefined) throw new Error("fail needs expect or send.");
  if (step.exit_code && (expect || send === undefined)) {
    throw new Error("exit_code needs a send without expect. Make two steps.");
  }
  const bytes = hex === undefined ? undefined : parseHex(hex);
  checkWriteSize(bytes?.length ?? 0);
  let plan: Step["plan"];
  if (send !== undefined) {
    const request = { ...step, command: send, exitCode: step.exit_code };
    const { exitTag } = planCommand(board, request);
    plan = () => planCommand(board, request, exitTag);
  }
  return {
    reset,
    plan,
    bytes,
    expect: expect ? compilePattern(expect) : undefined,
    fail: fail ? compilePattern(fail) : undefined,
    timeoutMs: step.timeout_ms,
    delayMs: step.delay_ms,
  };
}

function describeStep(board: Board, { reset, plan, bytes, expect, delayMs }: Step): string {
  const command = plan?.();
  return [
    reset && `reset by ${describeReset(board, reset)}`,
    command && `send ${describePlan(command)}`,
    command && command.lines.length > 1 && !command.paste && "by paste mode at a Python prompt",
    bytes && `send bytes ${formatHex(bytes)}`,
    expect && "wait for output",
    delayMs && `wait ${delayMs} ms`,
  ].filter(Boolean).join(", ");
}

function riskOf(board: Board, steps: Step[], risky: readonly RegExp[]): string | undefined {
  const texts = steps.flatMap(({ plan }) => plan ? [textOf(plan())] : []);
  const risks = [
    describeRisk(board.sentText.judge(texts, risky)),
    steps.some(({ bytes }) => bytes) && "binary data cannot be judged",
    steps.some(({ reset }) => reset && entersBootloader(reset)) && "it enters the bootloader",
  ];
  return risks.filter(Boolean).join("; ") || undefined;
}
