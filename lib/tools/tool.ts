import { z } from "zod";
import type { ToolContext } from "../session/call.ts";

export interface Reply {
  text: string;
  isError?: boolean;
}

export interface Annotations {
  readOnlyHint: boolean;
  destructiveHint: boolean;
  idempotentHint: boolean;
  openWorldHint: boolean;
}

/**
 * What a call needs of the ports. `reading` can be answered by another server that owns them.
 * `optional` reads if it can. `opening` takes them back even after a release.
 */
export type Need = "nothing" | "optional" | "reading" | "control" | "opening";

export interface Tool<Schema extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  annotations: Annotations;
  schema: Schema;
  needs(args: z.output<Schema>): Need;
  /** What it throws becomes an error reply. */
  run(args: z.output<Schema>, context: ToolContext): Promise<Reply>;
  /** For a call that the owner cannot answer alone, because it names a file. */
  runThroughOwner?(
    args: z.output<Schema>,
    context: ToolContext,
    askOwner: (args: z.input<Schema>, replyBytes?: number) => Promise<Reply>,
  ): Promise<Reply>;
}

/** Only there to infer the arguments' type from the schema. */
export function defineTool<Schema extends z.ZodObject>(tool: Tool<Schema>): Tool<Schema> {
  return tool;
}

export const READS: Annotations = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

/** Changes what the server does, and sends nothing. */
export const MANAGES: Annotations = { ...READS, readOnlyHint: false };

export const WRITES: Annotations = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
};

/** Arguments that many tools share. The server's instructions explain them once. */
export const portArgument: z.ZodOptional<z.ZodString> = z.string().optional();
export const countArgument: z.ZodOptional<z.ZodInt> = z.int().min(0).optional();
/** Timers cannot hold much more than this day. */
export const msArgument: z.ZodOptional<z.ZodNumber> = z.number().min(0).max(86_400_000).optional();
