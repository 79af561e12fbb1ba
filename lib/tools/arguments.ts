import { z } from "zod";
import { shorten } from "../common/text.ts";
import type { Tool } from "./tool.ts";

/** Keywords that cost bytes in every conversation and tell a model nothing that an error would not. */
const UNPUBLISHED = [
  "$schema",
  "minimum",
  "maximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
];

export function inputSchemaOf(tool: Tool): { type: "object" } & Record<string, unknown> {
  const schema = z.toJSONSchema(tool.schema, { io: "input" });
  return JSON.parse(
    JSON.stringify(schema, (key, value) => UNPUBLISHED.includes(key) ? undefined : value),
  );
}

/** Throws an error that names each bad argument, and the valid ones if one is unknown. */
export function parseArguments(
  tool: Tool,
  given: Record<string, unknown> = {},
): Record<string, unknown> {
  // Some models fill every optional argument with null.
  const present = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  const result = tool.schema.safeParse(present);
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, 5).map((issue) => {
    const path = issue.path.map((part) =>
      typeof part === "number" ? `[${part}]` : `.${String(part)}`
    ).join("").slice(1);
    if (issue.code !== "unrecognized_keys") return `${path}: ${issue.message}`;
    const unknown = `unknown argument ${shorten(issue.keys.join(", "), 100)}`;
    return path
      ? `${path}: ${unknown}`
      : `${unknown} (it takes ${Object.keys(tool.schema.shape).join(", ") || "none"})`;
  });
  throw new Error(
    `Bad arguments for ${tool.name}: ${problems.join("; ")}. Correct them and call again.`,
  );
}
