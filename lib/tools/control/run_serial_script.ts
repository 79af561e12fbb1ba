import { z } from "zod";
import { compilePattern } from "../../common/pattern.ts";
import type { Board } from "../../ports/board.ts";
import { describePlan, planCommand, textOf } from "../../console/command_plan.ts";
import { describeReset, entersBootloader, RESET_METHODS } from "../../operations/reset.ts";
import { runScript, type Step } from "../../operations/script.ts";
import { checkWriteSize } from "../../serial/transmit.ts";
import { messageOf } from "../../common/errors.ts";
import { formatHex, parseHex } from "../../protocol/hex.ts";
import { scriptReply } from "../../render/script.ts";
import { secretArgument } from "./send_serial_command.ts";
import { defineTool, msArgument, portArgument, type Tool, WRITES } from "../tool.ts";
import type { ToolContext } from "../../session/call.ts";
import { describeRisk, gatedWrite, type Intent } from "../../session/write_gate.ts";

const MAX_STEPS = 100;

const stepSchema = z.strictObject({
  reset: z.enum(RESET_METHODS).optional(),
  send: z.string().optional(),
  eol: z.string().optional(),
  secret: secretArgument,
  exit_code: z.boolean().optional(),
  hex: z.string().optional(),
  expect: z.string().optional().describe("Regex"),
  timeout_ms: msArgument,
  fail: z.string().optional().describe("Regex that fails the step"),
  delay_ms: msArgument,
});

export const runSerialScript: Tool = defineTool({
  name: "run_serial_script",
  description: "Runs up to 100 steps in one call under one approval, fast enough to catch a boot " +
    "countdown; stops at the first that fails. A step does, in order: reset, send or hex, " +
    "expect, delay_ms. A send without expect ends like send_serial_command. Example: " +
    '[{"reset":"auto","expect":"Hit any key"},{"send":" ","eol":"none","expect":"=> "},' +
    '{"send":"printenv"}]',
  annotations: WRITES,
  schema: z.strictObject({
    port: portArgument,
    steps: z.array(stepSchema).min(1).max(MAX_STEPS, `a script is limited to ${MAX_STEPS} steps`),
  }),
  needs: () => "control",
  async run(args, context) {
    const board = await context.board(args.port);
    const steps = args.steps.map((step, index) => {
      try {
        return compileStep(board, step);
      } catch (error) {
        throw new Error(`Step ${index + 1}: ${messageOf(error)}`);
      }
    });
    const prepare = (): Intent => ({
      question: [
        "run this script?",
        ...steps.map((step, index) => `${index + 1}. ${describeStep(board, step)}`),
      ].join("\n"),
      risk: riskOf(context, board, steps),
      async run(operation) {
        const started = performance.now();
        const results = await runScript(board, steps, operation);
        return await scriptReply(context, board, steps, results, performance.now() - started);
      },
    });
    return await gatedWrite(context, board, "script", prepare);
  },
});

function compileStep(board: Board, step: z.output<typeof stepSchema>): Step {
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

function riskOf(context: ToolContext, board: Board, steps: Step[]): string | undefined {
  const texts = steps.flatMap(({ plan }) => plan ? [textOf(plan())] : []);
  const risks = [
    describeRisk(board.sentText.judge(texts, context.settings.risky)),
    steps.some(({ bytes }) => bytes) && "binary data cannot be judged",
    steps.some(({ reset }) => reset && entersBootloader(reset)) && "it enters the bootloader",
  ];
  return risks.filter(Boolean).join("; ") || undefined;
}
