import { isNode, LineCounter, parseDocument } from "yaml";
import type { z } from "zod";
import { byteLength } from "./text.ts";

export const MAX_YAML_BYTES = 1024 * 1024;

export interface YamlDocument<Value> {
  value: Value;
  /** An error that names the line of the entry at `path`, for mistakes that no schema can see. */
  errorAt(path: readonly PropertyKey[], message: string): Error;
}

/** Parses a file that a user wrote. Every mistake is reported as `NAME line N: …`. */
export function parseYamlDocument<Value>(
  text: string,
  name: string,
  schema: z.ZodType<Value>,
): YamlDocument<Value> {
  if (byteLength(text) > MAX_YAML_BYTES) throw new Error(`${name} is over the limit of 1 MiB`);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const errorAtOffset = (offset: number, message: string): Error =>
    new Error(`${name} line ${Math.max(1, lineCounter.linePos(offset).line)}: ${message}`);
  const errorAt = (path: readonly PropertyKey[], message: string): Error => {
    for (let depth = path.length; depth >= 0; depth--) {
      const node = document.getIn(path.slice(0, depth), true);
      if (isNode(node) && node.range) return errorAtOffset(node.range[0], message);
    }
    return errorAtOffset(0, message);
  };

  const [syntaxError] = document.errors;
  if (syntaxError) throw errorAtOffset(syntaxError.pos[0], syntaxError.message);
  const result = schema.safeParse(document.toJS());
  if (result.success) return { value: result.data, errorAt };
  const [issue] = result.error.issues;
  const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : issue.path;
  const key = issue.path.findLast((part) => typeof part === "string");
  throw errorAt(path, key ? `${key}: ${issue.message}` : issue.message);
}
