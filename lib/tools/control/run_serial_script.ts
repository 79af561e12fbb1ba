import { z } from "zod";
import { RESET_METHODS } from "../../operations/reset.ts";
import { scriptIntent } from "../../operations/script_plan.ts";
import { scriptResult } from "../../render/script.ts";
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
  async run({ port, steps }, call) {
    const board = await call.board(port);
    return await gatedWrite(call, board, {
      name: "script",
      prepare: scriptIntent(board, steps, call.settings.risky),
      present: (outcome) => scriptResult(board, call.bookmark(board), outcome),
    });
  },
});
