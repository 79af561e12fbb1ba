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

/** Some clients never show the server's instructions, so each tool has to say these itself. */
const SHARED_ARGUMENTS: Record<string, string> = {
  port: "Path or alias",
  since: "A reply's cursor",
  from: "Local time: 03:10, or 10m ago",
  file: "A saved log, in place of port",
};

export function inputSchemaOf(tool: Tool): { type: "object" } & Record<string, unknown> {
  const schema = z.toJSONSchema(tool.schema, { io: "input" });
  return JSON.parse(JSON.stringify(schema, published));
}

/** Gemini's schema dialect has no lists of types, and rejects a whole request for a numeric enum. */
function published(key: string, value: z.core.JSONSchema.JSONSchema): unknown {
  if (UNPUBLISHED.includes(key)) return undefined;
  if (!value?.type) return value;
  const { type, enum: choices, ...rest } = value;
  if (Array.isArray(type)) return { ...rest, anyOf: type.map((type) => ({ type })) };
  if (choices?.every(Number.isInteger)) {
    return { description: choices.join(", "), ...rest, type: "integer" };
  }
  return Object.hasOwn(SHARED_ARGUMENTS, key)
    ? { description: SHARED_ARGUMENTS[key], ...value }
    : value;
}

/** Some models fill every optional argument with null, also in a script's steps. */
function withoutNulls(value: unknown, isStep: boolean = false): unknown {
  if (!value || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value).filter(([, item]) => item !== null).map(([key, item]) => [
      key,
      Array.isArray(item) && !isStep ? item.map((step) => withoutNulls(step, true)) : item,
    ]),
  );
}

/** Throws an error that names each bad argument, and the valid ones if one is unknown. */
export function parseArguments(
  tool: Tool,
  given: Record<string, unknown> = {},
): Record<string, unknown> {
  const result = tool.schema.safeParse(withoutNulls(given));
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
