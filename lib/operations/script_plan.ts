import { messageOf } from "../common/errors.ts";
import { compilePattern } from "../common/pattern.ts";
import { escapeControls } from "../common/text.ts";
import {
  describeInput,
  describePlan,
  hasInnerTab,
  planCommand,
  textOf,
} from "../console/command_plan.ts";
import { expectsPassword, likelyPasswords, secretsIn } from "../console/typed_secrets.ts";
import type { Board } from "../ports/board.ts";
import { formatHex, parseHex } from "../protocol/hex.ts";
import { checkWriteSize } from "../serial/transmit.ts";
import { describeRisk, type Intent } from "./intent.ts";
import { describeReset, entersBootloader, type ResetMethod } from "./reset.ts";
import type { Step } from "./script.ts";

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

/** Throws for a step that cannot run. `boards` are the steps' own. */
export function compileSteps(texts: readonly StepText[], boards: readonly Board[]): Step[] {
  // Filled in as the steps are read, and whole before any of them is described or run.
  const secrets: string[] = [];
  const passwords = [...Map.groupBy(texts, (_, index) => boards[index])]
    .flatMap(([{ log }, own]) => [...likelyPasswords(own, log)]);
  return texts.map((step, index) => {
    try {
      const before = texts.findLast((_, at) => at < index && boards[at] === boards[index]);
      const isAsked = expectsPassword(before?.expect ?? "") && !/\p{Cc}/u.test(step.send ?? "");
      const secret = step.secret ?? (isAsked || undefined);
      if (step.send !== undefined) secrets.push(...secretsIn(step.send, secret));
      const compiled = compileStep(boards[index], { ...step, secret }, secrets);
      return {
        ...compiled,
        mayBePassword: step.secret === undefined && !!step.send &&
          (isAsked || passwords.includes(step)),
      };
    } catch (error) {
      throw new Error(`Step ${index + 1}: ${messageOf(error)}`);
    }
  });
}

/** The question and the risk of running these steps `repeat` times, as things stand now. */
export function describeScript(
  steps: readonly Step[],
  repeat: number,
  risky: readonly RegExp[],
): Omit<Intent<unknown>, "commit"> {
  const byBoard = Map.groupBy(steps, ({ board }) => board);
  const where = ({ board }: Step): string =>
    byBoard.size > 1 ? `on ${escapeControls(board.label)}: ` : "";
  const risks = [...byBoard].flatMap(([board, own]) => risksOf(board, own, repeat > 1, risky));
  return {
    question: [
      `run this script${repeat > 1 ? ` ${repeat} times` : ""}?`,
      ...steps.map((step, index) =>
        `${index + 1}. ${where(step)}${describeStep(step, byBoard.get(step.board)![0] === step)}`
      ),
    ].join("\n") + [...byBoard.keys()].map((board) => describeInput(board)).join(""),
    risk: [...new Set(risks)].join("; ") || undefined,
    // Each step is planned when its turn comes, so only a new risk or leftover needs a new yes.
    gist: JSON.stringify([...byBoard.keys()].map(({ dialogue }) => dialogue.input.leftover)),
  };
}

function compileStep(board: Board, step: StepText, secrets: readonly string[]): Step {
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
    const request = {
      ...step,
      command: send,
      exitCode: step.exit_code,
      otherSecrets: secrets,
      portWas: { eol: board.eol },
    };
    const { exitTag } = planCommand(board, request);
    plan = (isNow) => planCommand(board, { ...request, isLater: !isNow }, exitTag);
  }
  return {
    board,
    reset,
    plan,
    secrets,
    bytes,
    expect: expect ? compilePattern(expect) : undefined,
    fail: fail ? compilePattern(fail) : undefined,
    timeoutMs: step.timeout_ms,
    delayMs: step.delay_ms,
  };
}

function describeStep(
  { board, reset, plan, bytes, expect, delayMs, mayBePassword }: Step,
  isFirst: boolean,
): string {
  const command = plan?.(isFirst);
  const hidden = command && mayBePassword ? command.command.match(/\P{Cc}+/gu) : null;
  return [
    reset && `reset by ${describeReset(board, reset)}`,
    command &&
    `send ${describePlan({ ...command, secrets: [...command.secrets, ...hidden ?? []] })}`,
    hidden && "only if a password prompt asks for it",
    command && command.lines.length > 1 && !command.paste && "by paste mode at a Python prompt",
    command && !isFirst && hasInnerTab(textOf(command)) && "with its TABs kept from completion",
    bytes && `send bytes ${formatHex(bytes)}`,
    expect && "wait for output",
    delayMs && `wait ${delayMs} ms`,
  ].filter(Boolean).join(", ");
}

function risksOf(
  board: Board,
  steps: Step[],
  repeats: boolean,
  risky: readonly RegExp[],
): string[] {
  const texts = steps.flatMap(({ plan }) => plan ? [textOf(plan())] : []);
  // A run may fail at any step, and the next then goes on with a line that this one left open.
  const openEnds = [...texts.keys()].filter((index) => repeats && !/[\r\n]$/.test(texts[index]));
  const orders = [texts, ...openEnds.map((index) => [...texts.slice(0, index + 1), ...texts])];
  const risks = [
    describeRisk(
      orders.values().map((order) => board.sentText.judge(order, risky)).find(Boolean),
      steps[0].secrets,
    ),
    steps.some(({ bytes }) => bytes) && "binary data cannot be judged",
    steps.some(({ reset }) => reset && entersBootloader(reset)) && "it enters the bootloader",
  ];
  return risks.filter((risk) => typeof risk === "string");
}
