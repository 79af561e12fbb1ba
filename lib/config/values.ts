/** Parsers for the values that people type into settings. Each throws what it expected. */
import { resolve } from "node:path";
import { compilePattern } from "../common/pattern.ts";

export interface PortSpec {
  path: string;
  baud?: number;
}

export const MAX_BAUD = 100_000_000;

export function isOn(text: string): boolean {
  return /^(1|true|yes|on)$/i.test(text);
}

export function isOff(text: string): boolean {
  return /^(0|false|no|off)$/i.test(text);
}

export function parseSwitch(text: string): boolean {
  if (!isOn(text) && !isOff(text)) throw new Error("expected on or off");
  return isOn(text);
}

export function parseNumber(text: string, min: number, max: number): number {
  const value = /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : NaN;
  if (!(value >= min && value <= max)) throw new Error(`expected a number from ${min} to ${max}`);
  return value;
}

export function parseInteger(text: string, min: number, max: number): number {
  const value = /^\d+$/.test(text) ? Number(text) : NaN;
  if (value >= min && value <= max) return value;
  throw new Error(`expected a whole number from ${min} to ${max}`);
}

/** A whole number of bytes, or one with a unit: `64K`, `1 MiB`. */
export function parseBytes(text: string, min: number, max: number): number {
  const [, digits, unit] = /^(\d+) *([km])i?b?$/i.exec(text) ?? [];
  const bytes = unit && Number(digits) * (unit.toLowerCase() === "k" ? 2 ** 10 : 2 ** 20);
  return parseInteger(bytes ? String(bytes) : text, min, max);
}

export function parseList(text: string, separator: RegExp = /[,\n]/): string[] {
  return text.split(separator).map((item) => item.trim()).filter((item) => item !== "");
}

export function parsePair(item: string, form: string): [string, string] {
  const [, key, value] = /^([^=]*)=(.*)$/s.exec(item)?.map((part) => part.trim()) ?? [];
  if (!key || !value) throw new Error(`expected ${form}, not "${item}"`);
  return [key, value];
}

/** An alias stands in the server's own sentences, where a bar would begin device text. */
export function parseAlias(alias: string): string {
  if (/[\p{Cc}|]/u.test(alias)) throw new Error("a name may hold no control character or bar");
  return alias;
}

export function parsePortSpec(item: string): PortSpec {
  const [, path, baud] = /^(.*?)\s*(?:@\s*([^@/]*))?$/s.exec(item) ?? [];
  if (path === "") throw new Error("expected a port before the @");
  const scheme = /^(\w+):\/\//.exec(path)?.[1].toLowerCase();
  if (scheme && !["tcp", "socket", "rfc2217", "sim"].includes(scheme)) {
    throw new Error(`expected tcp://, socket://, rfc2217:// or sim://, not ${scheme}://`);
  }
  if (scheme && scheme !== "sim") {
    const port = Number(/^\w+:\/\/[^/?]+:(\d+)\/?(?:\?|$)/.exec(path)?.[1]);
    if (!(port >= 1 && port <= 65535)) throw new Error(`expected ${scheme}://host:port`);
  }
  return baud === undefined ? { path } : { path, baud: parseInteger(baud, 1, MAX_BAUD) };
}

/** Client configurations are not read by a shell, so `~` arrives as it was typed. */
export function withHome(text: string, home: string): string {
  return text.replace(/^~(?=$|[\\/])/, () => home);
}

export function parsePath(text: string, home: string): string {
  return resolve(withHome(text, home));
}

/** Without the quotes that a shell would have taken off, and those that an editor has curled. */
export function unquoted(text: string): string {
  return text.replace(/^[\s"'`\p{Pi}\p{Pf}„「]+|[\s"'`\p{Pi}\p{Pf}」]+$/gu, "");
}

/**
 * Commas and semicolons separate the items, except inside `{1,3}`, `[a,b]` and `(a;b)`. Each counts
 * as a regex and also as it is written, since the regex `AT+NUKE` does not match that command.
 */
export function parsePatternList(text: string): RegExp[] {
  const plain = text.replace(/\p{Cf}/gu, "").replace(/[‘’]/g, "'").replace(/[“”]/g, '"')
    .replace(/[\u2010-\u2015]/g, "-").replace(/\p{Zs}+/gu, " ");
  const items = parseList(plain, /[\n，；、]|(?<!\\)[,;](?![^{]*\}|[^[]*\]|[^(]*\))/).flatMap(
    (item) => {
      const bare = unquoted(item);
      // It may be a JSON list, or a regex between slashes.
      const listed = /^\[\s*["'](.*)\]$/.exec(bare)?.[1].split(",").map(unquoted);
      return listed ?? [bare, /^\/(.+)\/[gimu]*$/.exec(bare)?.[1] ?? bare];
    },
  );
  return [...new Set(items)].filter((source) => source !== "").flatMap((source) =>
    [false, true].map((literal) => compilePattern(source, { literal, ignoreCase: true }))
  );
}

/** Splits at spaces outside quotes. Backslashes stay, since Windows paths are full of them. */
export function parseCommandLine(text: string): string[] {
  const quotedPart = /"([^"]*)"|'([^']*)'/g;
  if (/["']/.test(text.replace(quotedPart, ""))) throw new Error("a quote is not closed");
  const words = text.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? [];
  const operator = words.find((word) => /^(&&|\|\|?|;|[<>]+)$/.test(word));
  if (operator) throw new Error(`it runs without a shell, so put "${operator}" in a script`);
  return words.map((word) => word.replace(quotedPart, "$1$2"));
}
