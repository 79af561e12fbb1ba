// Numbers worth plotting. The viewer's page loads this file, so it imports nothing.

export interface PlotValue {
  name: string;
  value: number;
  /** As it was printed. Empty if there is none. */
  unit: string;
  /** When the board measured it, in milliseconds of its own clock. */
  stamp?: number;
}

const MAX_VALUES = 64;
const MAX_LINE_LENGTH = 2000;
// An exponent needs a point or a sign, because `9e37` is far more often hex.
const NUMBER = String.raw`[-+]?(?:\d*\.\d+(?:[eE][-+]?\d+)?|\d+(?:[eE][-+]\d+)?)`;
const COLUMN = /^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?$/;
/** What Arduino's `print` and C's `printf` write for a value that is no number. */
const NO_NUMBER = /^[-+]?(?:nan|inf|ovf)$/i;

const PREFIXES: Record<string, number> = { n: -9, u: -6, µ: -6, μ: -6, m: -3, k: 3, M: 6, G: 9 };
const SCALED_UNITS = "s|V|A|W|Wh|Ah|Hz|Pa|m|g|bps|Ω|ohm";
const SCALED_UNIT = new RegExp(`^([${Object.keys(PREFIXES).join("")}]?)(${SCALED_UNITS})$`);
const OTHER_UNITS = "dBm|dB|hPa|rpm|ppm|lux|°?[CF]|%|[kKM]i?B|B";
/** Any letters that touch the number, or a well-known unit after a blank. */
const UNIT = String.raw`[\p{L}°%][\p{L}°%/]{0,7}(?![\p{L}\d]|[=:])| ` +
  String.raw`(?:[${Object.keys(PREFIXES).join("")}]?(?:${SCALED_UNITS})|${OTHER_UNITS})` +
  String.raw`(?![\p{L}\d_(\[-]| ?[=:])`;
// More digits may not follow the number: that is an address, a time or a version.
const NAMED = new RegExp(
  String.raw`"? ?[=:] {0,8}(${NUMBER})` +
    String.raw`(?![.:-]?\d|[a-zA-Z]+\d|[xX][a-fA-F]|:[\da-fA-F]{2}\b)(${UNIT})?`,
  "gu",
);
const WORD = String.raw`[\p{L}\p{N}_°%#](?:[\p{L}\p{M}\p{N}_°%#./-]|\([^()]*\)|\[[^\[\]]*\])*`;
/** Up to three words, of which the last may be a unit in brackets. */
const NAME = new RegExp(
  String.raw`(?<![^\s,;|"'>{(\[\]:=])((?:${WORD} ){0,2})(${WORD}(?: \([^()]*\)| \[[^\[\]]*\])?)$`,
  "u",
);
const MAX_NAME_LENGTH = 64;
const ADDRESS_NAME = /addr(?:ess)?$|^(?:pc|lr|sp|epc\d?|ps|crc\d*|r\d+)$/i;

/** Named numbers, JSON, Teleplot's `>name:value`, or bare columns, named as Arduino's plotter does. */
export function plotValuesOf(text: string): PlotValue[] {
  if (text.length > MAX_LINE_LENGTH) return [];
  const values = teleplotValues(text) ??
    (columnsOf(text) ?? valuesAroundJson(text)).slice(0, MAX_VALUES);
  return values.filter(({ value }) => Number.isFinite(value));
}

/** The names in a line that holds only labels, as Arduino's plotter takes: `Left:,Right:`. */
export function columnNamesOf(text: string): string[] | undefined {
  if (!/^(?:[^\s:,]+:[\s,]*){2,}$/.test(text)) return undefined;
  return text.split(/:[\s,]*/).slice(0, -1);
}

/** A unit without its prefix, and the power of ten that the prefix stands for. */
export function scaleOf(unit: string): { base: string; power: number } {
  const [, prefix = "", base = unit] = SCALED_UNIT.exec(unit) ?? [];
  return { base, power: PREFIXES[prefix] ?? 0 };
}

/** Whether a name stands for a label or a packet's detail, which nobody wants drawn unasked. */
export function isBookkeeping(name: string): boolean {
  return /(?:^|[_. ])(?:id|idx|seq|crc|ch(?:ec)?ksum|len|size|addr|port|hops|channel|code)$/i
    .test(name);
}

/** `>name:value`, with `time:value` or `x:y:time` points joined by `;`, then `§unit` and `|flags`. */
function teleplotValues(text: string): PlotValue[] | undefined {
  const match = /^>([^:]+):([^§|]*)(?:§([^|]*))?(?:\|(.*))?$/.exec(text);
  if (!match) return undefined;
  const [, label, body, unit = "", flagList = ""] = match;
  const flags = flagList.split(",");
  // Text, and values that are not to be plotted.
  if (flags.includes("t") || flags.includes("np")) return [];
  const points = body.split(";").filter(Boolean).map((point) => point.trim().split(":"));
  if (!points.flat().every((part) => part !== "" && !Number.isNaN(Number(part)))) return undefined;
  // What follows a comma is the name of Teleplot's widget.
  const [name] = label.split(",");
  return points.map((parts) => parts.map(Number)).flatMap((parts) =>
    flags.includes("xy")
      ? ["x", "y"].map((axis, at) => (
        { name: `${name}.${axis}`, value: parts[at], unit, stamp: parts[2] }
      ))
      : { name, value: parts.at(-1)!, unit, stamp: parts.at(-2) }
  );
}

function columnsOf(text: string): PlotValue[] | undefined {
  const columns = text.split(/[\s,]+/).filter((column) => column !== "");
  if (!columns.every((column) => COLUMN.test(column) || NO_NUMBER.test(column))) return undefined;
  return columns.map((column, at) => ({ name: `value ${at + 1}`, value: +column, unit: "" }));
}

function valuesAroundJson(text: string): PlotValue[] {
  const [start, end] = [text.search(/\{\s*"/), text.lastIndexOf("}") + 1];
  try {
    if (start < 0) return namedValues(text);
    const inside = jsonValues(JSON.parse(text.slice(start, end)), "");
    return [...namedValues(text.slice(0, start)), ...inside, ...namedValues(text.slice(end))];
  } catch {
    return namedValues(text);
  }
}

function jsonValues(value: unknown, name: string): PlotValue[] {
  if (typeof value === "number") return [{ name, value, unit: "" }];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    jsonValues(inner, Array.isArray(value) ? `${name}[${key}]` : name ? `${name}.${key}` : key)
  );
}

function namedValues(text: string): PlotValue[] {
  const values: PlotValue[] = [];
  let from = 0;
  for (const { index, 0: whole, 1: digits, 2: unit = "" } of text.matchAll(NAMED)) {
    const before = text.slice(Math.max(from, index - MAX_NAME_LENGTH), index);
    from = index + whole.length;
    const name = nameAtEndOf(before, whole.includes("="), text);
    const isTime = /(?:^| )[012]?\d$/.test(before) && /^:[0-5]\d$/.test(whole) &&
      /\b(?:time|at)\b/i.test(before);
    if (name && !isTime && !isHex(name, digits + unit)) {
      values.push({ name, value: Number(digits), unit: unit.trim() });
    }
  }
  return values;
}

function nameAtEndOf(before: string, isAssigned: boolean, text: string): string | undefined {
  const match = NAME.exec(before);
  if (!match) return undefined;
  const [, words, last] = match;
  const lead = before.slice(0, match.index);
  // A word that touches a sign is the value of the name before, and a leading number is a time.
  const own = /[=:]$/.test(lead) ? words.replace(/^\S+ /, "") : words;
  const label = own.replace(/^(?:[\d.]+ )+/, "");
  // In `step 12 temp=4` the other words are a sentence. In `Left speed=4` they tell two apart.
  const tellsApart = /^\p{Lu}\p{Ll}/u.test(label) ||
    text.split(/[\s=:,;|]/).filter((word) => word === last).length > 1;
  const isSentence = /\d{3}/.test(label) || (isAssigned || /\d/.test(label)) && !tellsApart;
  const name = isSentence && /\p{L}/u.test(last) ? last : label + last;
  const isInAddress = words === "" && /(?:\d|\b[\da-f]{2})[:-]$/i.test(lead);
  return /\p{L}/u.test(name) && !isInAddress ? name : undefined;
}

/** Firmware pads hex to a word, and often leaves out the `0x`. */
function isHex(name: string, printed: string): boolean {
  return /^(?:0[\da-f]{7,}|[\da-f]{4,}h|(?=.*[a-f])[\da-f]{6,})$/.test(printed) ||
    ADDRESS_NAME.test(name) && /^[\da-f]{8}$/i.test(printed);
}
