// Numbers worth plotting. The viewer's page loads this file, so it imports nothing.

export interface PlotValue {
  name: string;
  value: number;
}

const MAX_VALUES = 16;
const MAX_LINE_LENGTH = 1000;
// An exponent needs a point or a sign, because `9e37` is far more often hex.
const NUMBER = "[-+]?(?:\\d*\\.\\d+(?:[eE][-+]?\\d+)?|\\d+(?:[eE][-+]\\d+)?)";
const COLUMN = new RegExp(`^${NUMBER}$`);
// A unit may follow the number. More digits may not: that is an address, a time or a version.
const NAMED = new RegExp(
  `(?<![\\w.:/-])([a-z_][\\w.]{0,31})"? ?[=:] {0,8}(${NUMBER})` +
    "(?![.:-]?\\d|[a-z]+\\d|x[a-f]|:[\\da-f]{2}\\b)",
  "gi",
);

/** `temp=21.5`, `temp: 21.5`, `"temp":21.5`, or bare columns, named as Arduino's plotter does. */
export function plotValuesOf(text: string): PlotValue[] {
  if (text.length > MAX_LINE_LENGTH) return [];
  const values = /^[\d\s,.eE+-]+$/.test(text)
    ? columnsOf(text)
    : [...text.matchAll(NAMED)].map(([, name, value]) => ({ name, value: Number(value) }));
  return values.filter(({ value }) => Number.isFinite(value)).slice(0, MAX_VALUES);
}

function columnsOf(text: string): PlotValue[] {
  const columns = text.split(/[\s,]+/).filter((column) => column !== "");
  if (!columns.every((column) => COLUMN.test(column))) return [];
  return columns.map((column, index) => ({ name: `value ${index + 1}`, value: Number(column) }));
}

/** Whether a name stands for a label or a packet's detail, which nobody wants drawn unasked. */
export function isBookkeeping(name: string): boolean {
  return /(?:^|_)(?:id|idx|seq|crc|ch(?:ec)?ksum|len|size|addr|port|hops|channel|code)$/i.test(
    name,
  );
}
