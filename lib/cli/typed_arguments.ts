/** A shell and a YAML file give only text. A tool's schema says what that text means. */
import { parse } from "yaml";
import { messageOf } from "../common/errors.ts";

/** The part of JSON Schema that the tools use. */
export interface Schema {
  type?: string;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
}

const BOOLEANS = new Map([["true", true], ["yes", true], ["false", false], ["no", false]]);

/** `timeout_ms` for `Timeout-MS`. */
export function plainName(name: string): string {
  return name.trim().toLowerCase().replaceAll("-", "_");
}

/** What does not fit the schema is left as it is, for the tool to refuse by name. */
export function typed(value: unknown, schema: Schema = {}): unknown {
  const { type, properties, items } = schema;
  if (Array.isArray(value)) return value.map((item) => typed(item, items));
  if (value && typeof value === "object" && properties) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        plainName(key),
        typed(item, properties[plainName(key)]),
      ]),
    );
  }
  if (typeof value !== "string") return value;
  const word = value.trim().toLowerCase();
  for (const option of schema.anyOf ?? []) {
    const result = typed(value, option);
    if (typeof result !== "string") return result;
  }
  if (type === "boolean") return BOOLEANS.get(word) ?? value;
  if (type === "number" || type === "integer") {
    return /^-?[\d.]/.test(word) && !isNaN(+word) ? +word : value;
  }
  return schema.enum?.find((choice) => String(choice).toLowerCase() === word) ?? value;
}

/** `NAME=VALUE` words. A list is given as JSON, or by naming it once for each item. */
export function argumentsIn(words: readonly string[], schema: Schema): Record<string, unknown> {
  const given = new Map<string, unknown>();
  for (const word of words) {
    const [, key, text] = /^([\w-]+)=(.*)$/s.exec(word) ?? [];
    if (!key) throw new Error(`Expected NAME=VALUE, and got ${JSON.stringify(word)}.`);
    const name = plainName(key);
    const { type, items } = schema.properties?.[name] ?? {};
    if (type === "array") {
      given.set(name, [given.get(name) ?? [], itemsIn(name, text, items)].flat());
    } else if (given.has(name)) throw new Error(`${name} is given twice.`);
    else given.set(name, type === "object" ? structureIn(name, text) : text);
  }
  return typed(Object.fromEntries(given), schema) as Record<string, unknown>;
}

function itemsIn(name: string, text: string, { type }: Schema = {}): unknown {
  // A regex may begin with a bracket too.
  const isList = type === "string" ? /^\s*\[\s*(?:(["']).*\1\s*)?\]\s*$/s.test(text) : true;
  return isList ? structureIn(name, text) : text;
}

function structureIn(name: string, text: string): unknown {
  try {
    return parse(text, { schema: "failsafe", prettyErrors: false });
  } catch (error) {
    throw new Error(`${name} is neither JSON nor YAML: ${messageOf(error)}.`);
  }
}
