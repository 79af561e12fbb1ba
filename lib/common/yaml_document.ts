import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { messageOf } from "./errors.ts";
import { byteLength } from "./text.ts";

export const MAX_YAML_BYTES = 1024 * 1024;

export interface YamlDocument<Value> {
  value: Value;
  /** The line of the entry at `path`, or of the nearest one around it. */
  lineAt(path: readonly PropertyKey[]): number;
  /** An error that names the line of the entry at `path`, for mistakes that no schema can see. */
  errorAt(path: readonly PropertyKey[], message: string): Error;
}

/**
 * Parses a file that a user wrote. Every mistake is reported as `NAME line N: …`.
 * With `asText`, no value is read as a number or a boolean.
 */
export function parseYamlDocument<Value>(
  text: string,
  name: string,
  schema: z.ZodType<Value>,
  { asText = false }: { asText?: boolean } = {},
): YamlDocument<Value> {
  if (byteLength(text) > MAX_YAML_BYTES) throw new Error(`${name} is over the limit of 1 MiB`);
  const lineCounter = new LineCounter();
  const document = parseDocument(asTyped(text), {
    lineCounter,
    prettyErrors: false,
    merge: true,
    // The library compares each key with every other, which takes seconds for a long enum.
    uniqueKeys: false,
    schema: asText ? "failsafe" : "core",
  });
  const lineOf = (offset: number = 0): number => Math.max(1, lineCounter.linePos(offset).line);
  const errorOn = (line: number, message: string): Error =>
    new Error(`${name} line ${line}: ${message}`);
  const lineAt = (path: readonly PropertyKey[]): number => {
    let node = document.contents;
    for (const key of path) {
      const child = childOf(isAlias(node) ? node.resolve(document) : node, key);
      if (!isNode(child)) break;
      node = child as typeof node;
    }
    return lineOf(node?.range[0]);
  };
  const errorAt = (path: readonly PropertyKey[], message: string): Error =>
    errorOn(lineAt(path), message);

  const [syntaxError] = document.errors;
  if (syntaxError) throw errorOn(lineOf(syntaxError.pos[0]), syntaxError.message);
  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_key, node): void {
      const keys = new Set<unknown>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (!isScalar(key)) continue;
        if (keys.has(key.value)) throw errorOn(lineOf(key.range?.[0]), "Map keys must be unique");
        keys.add(key.value);
      }
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) {
        throw errorOn(lineOf(node.range?.[0]), `*${node.source} needs &${node.source} before it`);
      }
    },
  });
  let result: z.ZodSafeParseResult<Value>;
  try {
    result = schema.safeParse(document.toJS());
  } catch (error) {
    const endless = error instanceof RangeError;
    throw errorAt([], endless ? "nested too deep, or an alias refers to itself" : messageOf(error));
  }
  if (result.success) return { value: result.data, lineAt, errorAt };
  const { issues } = result.error;
  // A misspelt key also makes the right one look missing.
  const [first] = issues;
  const issue =
    issues.find(({ code, path }) =>
      code === "unrecognized_keys" && path.join() === first.path.slice(0, -1).join()
    ) ?? first;
  const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : issue.path;
  const key = path.findLast((part) => typeof part === "string");
  throw errorAt(path, key ? `${key}: ${issue.message}` : issue.message);
}

/** Undoes what a web page, a chat or an old editor adds. Every line keeps its number. */
function asTyped(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/[\u00a0\u202f]/g, " ")
    .replace(/^\ufeff?```\w* *$/gm, "");
}

/** A schema may have changed the letter case of a key. */
function childOf(parent: unknown, key: PropertyKey): unknown {
  if (isSeq(parent)) return parent.items[Number(key)];
  if (!isMap(parent)) return undefined;
  const wanted = String(key).toLowerCase();
  return parent.get(key, true) ??
    parent.items.find((pair) => String(pair.key).toLowerCase() === wanted)?.value;
}
