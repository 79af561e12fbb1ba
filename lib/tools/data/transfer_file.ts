import { z } from "zod";
import { defineTool, msArgument, portArgument, type Tool, WRITES } from "../tool.ts";

const schema = z.strictObject({
  path: z.string().min(1).describe("On this computer; never overwritten"),
  port: portArgument,
  direction: z.enum(["send", "receive"]).default("send"),
  protocol: z.enum(["raw", "base64", "shell", "xmodem", "ymodem"]).default("raw"),
  command: z.string().optional().describe("Typed first: loady, rb, sb FILE"),
  remote_path: z.string().optional().describe("For shell"),
  estimate: z.boolean().optional().describe("Only tell how long it would take"),
  chunk_bytes: z.int().min(1).optional().describe("xmodem: 128, or 1024 for 1K"),
  gap_ms: msArgument,
  max_duration_ms: msArgument,
});

export type TransferArguments = z.output<typeof schema>;

export const transferFile: Tool = defineTool({
  name: "transfer_file",
  description: "Moves a file. shell needs a Linux prompt with busybox, and verifies a hash. " +
    "raw and base64 only send, unverified.",
  annotations: WRITES,
  schema,
  needs: ({ estimate }) => estimate ? "nothing" : "control",
  async run(args, context) {
    const { estimateTransfer, startTransfer } = await import("../../operations/transfer_plan.ts");
    return await (args.estimate ? estimateTransfer : startTransfer)(args, context);
  },
});
