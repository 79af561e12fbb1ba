import { z } from "zod";
import { compilePattern } from "../../common/pattern.ts";
import { awaitResponse } from "../../console/response.ts";
import { describePlan, planCommand, textOf } from "../../console/command_plan.ts";
import { sendCommand } from "../../console/send.ts";
import { formatDuration } from "../../common/time.ts";
import { responseFacts, showResponse, unreadFact } from "../../render/output.ts";
import { portReply } from "../../render/reply.ts";
import { defineTool, msArgument, portArgument, type Tool, WRITES } from "../tool.ts";
import { describeRisk, gatedWrite, type Intent } from "../../session/write_gate.ts";

export const secretArgument: z.ZodOptional<z.ZodType<boolean | string>> = z
  .union([z.boolean(), z.string()]).optional();

export const sendSerialCommand: Tool = defineTool({
  name: "send_serial_command",
  description: "Sends a line and returns the response without echo or prompt. Ends by itself at " +
    "the prompt or an AT result code, and reports a crash with its cause. For several commands " +
    "use run_serial_script.",
  annotations: WRITES,
  schema: z.strictObject({
    command: z.string().describe("Text; \\u0003 is Ctrl-C"),
    port: portArgument,
    eol: z.string().optional().describe("lf, cr, crlf or none; default automatic"),
    wait_ms: msArgument.describe(
      "Upper bound: 10000, or 500 if no end is recognisable; 0 only writes",
    ),
    until: z.string().optional().describe("End only at this regex; allows one reboot"),
    idle_ms: msArgument.describe("End after this much silence"),
    exit_code: z.boolean().optional().describe("Report it (POSIX shell, U-Boot)"),
    secret: secretArgument.describe("true, or the part to mask in all logs"),
  }),
  needs: () => "control",
  async run(args, context) {
    const board = await context.board(args.port);
    const until = args.until ? compilePattern(args.until) : undefined;
    const request = { ...args, exitCode: args.exit_code };
    // Bad arguments are refused before the call waits for its turn.
    planCommand(board, request);

    const prepare = (): Intent => {
      const plan = planCommand(board, request);
      return {
        question: `send ${describePlan(plan)}?`,
        risk: describeRisk(board.sentText.judge([textOf(plan)], context.settings.risky)),
        async run({ signal }) {
          const started = performance.now();
          const sent = await sendCommand(board, plan, signal, args.wait_ms);
          const limitMs = context.remainingMs || undefined;
          const end = { waitMs: args.wait_ms, until, idleMs: args.idle_ms, limitMs };
          const response = await awaitResponse(board, plan, sent, end, signal);
          const took = formatDuration(performance.now() - started);
          const unread = unreadFact(context, board, sent.marker);
          return await portReply(context, board, async (maxBytes) => {
            const { lines, cursor } = await showResponse(board, response, maxBytes);
            const seen = response.match && response.match.line > cursor
              ? response.match.end.seen
              : undefined;
            context.reader.bookmark(board).advance({ line: cursor, seen });
            const facts = [
              `ended: ${response.ended}`,
              ...responseFacts(response),
              took,
              `cursor: ${cursor}`,
              unread,
            ];
            if (response.ended === "running") lines.push("(go on with wait_for_output)");
            return { facts, lines };
          }, response.crash);
        },
      };
    };
    return await gatedWrite(context, board, "command", prepare, {
      interrupts: args.command === "\x03",
    });
  },
});
