import { z } from "zod";
import type { Level } from "../analysis/levels.ts";
import type { Call } from "../session/call.ts";
import type { Result } from "../session/result.ts";

export interface Annotations {
  readOnlyHint: boolean;
  destructiveHint: boolean;
  idempotentHint: boolean;
  openWorldHint: boolean;
}

export interface Tool<Schema extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  annotations: Annotations;
  schema: Schema;
  /**
   * A call takes the ports, or joins the host that has them, and fails without. One that says
   * `unneeded` does neither, `optional` runs on regardless, and `reopens` also ends a release.
   * One that says `none` runs in its own process, also where it has joined a host.
   */
  ports?(args: z.output<Schema>): "none" | "unneeded" | "optional" | "reopens" | undefined;
  /** It runs in the host. What it throws becomes an error reply. */
  run(args: z.output<Schema>, call: Call): Promise<Result>;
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

/** Arguments that many tools share. `inputSchemaOf` describes some of them by their names. */
export const portArgument: z.ZodOptional<z.ZodString> = z.string().optional();
/** What chooses a log and a span of time in it. */
export const logArguments:
  & {
    [Name in "port" | "file" | "from" | "to"]: z.ZodOptional<z.ZodString>;
  }
  & { history: z.ZodOptional<z.ZodBoolean> } = {
    port: portArgument,
    file: z.string().optional(),
    from: z.string().optional(),
    to: z.string().optional(),
    history: z.boolean().optional(),
  };
export const countArgument: z.ZodOptional<z.ZodInt> = z.int().min(0).optional();
/** A day at most, because `setTimeout` overflows after 24 days. */
export const msArgument: z.ZodOptional<z.ZodNumber> = z.number().min(0).max(86_400_000).optional();
export const levelArgument: z.ZodOptional<z.ZodEnum<{ [Name in Level]: Name }>> = z
  .enum(["error", "warning", "info", "debug"]).optional();
export const secretArgument: z.ZodOptional<z.ZodType<boolean | string>> = z
  .union([z.boolean(), z.string()]).optional();
