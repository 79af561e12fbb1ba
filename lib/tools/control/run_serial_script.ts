import { z } from "zod";
import { RESET_METHODS } from "../../operations/reset.ts";
import { writes } from "../../operations/script.ts";
import { compileSteps, describeScript } from "../../operations/script_plan.ts";
import { runOnce, runRepeatedly } from "../../operations/script_runs.ts";
import type { Board } from "../../ports/board.ts";
import { repeatResult } from "../../render/repeat.ts";
import { scriptResult } from "../../render/script.ts";
import type { Result } from "../../session/result.ts";
import { gatedWrite } from "../../session/write_gate.ts";
import {
  defineTool,
  msArgument,
  portArgument,
  secretArgument,
  type Tool,
  WRITES,
} from "../tool.ts";

const MAX_STEPS = 100;
const MAX_REPEAT = 10_000;

const stepSchema = z.strictObject({
  port: portArgument,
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
    repeat: z.int().min(1).max(MAX_REPEAT, `repeat is limited to ${MAX_REPEAT}`).optional()
      .describe(
        "Run N times, through failures: gives counts, each step's times, each kind of failure",
      ),
  }),
  async run({ port, steps: texts, repeat }, call) {
    const boards: Board[] = [];
    for (const step of texts) boards.push(await call.board(step.port?.trim() || port));
    const steps = compileSteps(texts, boards);
    // A port that is only listened to stays free for other writes.
    const [board = boards[0], ...others] = new Set(steps.filter(writes).map(({ board }) => board));
    return await gatedWrite<Result>(call, board, {
      name: "script",
      others,
      lengthy: (repeat ?? 1) > 1,
      prepare: () => ({
        ...describeScript(steps, repeat ?? 1, call.settings.risky),
        commit: async (operation, wasAsked) => {
          const run = steps.map((step) => ({ ...step, wasHidden: wasAsked && step.mayBePassword }));
          return repeat === undefined
            ? scriptResult(call.session, await runOnce(run, operation))
            : repeatResult(await runRepeatedly(run, repeat, operation));
        },
      }),
      present: (result) => result,
    });
  },
});
