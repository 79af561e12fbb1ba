import type { Range } from "../../lib/analysis/line_details.ts";

/** Colours are CSS values. The first sixteen are the theme's, so they suit light and dark. */
export interface AnsiStyle {
  foreground?: string;
  background?: string;
  bold?: boolean;
  dim?: boolean;
  italic?: boolean;
  underline?: boolean;
  inverse?: boolean;
}

export interface AnsiRun extends Range {
  style: AnsiStyle;
}

const SWITCHES: Record<number, AnsiStyle> = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  39: { foreground: undefined },
  49: { background: undefined },
};

const SEQUENCE = /\x1b\[([\d;:]*)m/;

/** The styled stretches of `text`. There are none if `styled` is not that text plus colours. */
export function ansiRuns(styled: string, text: string, style: AnsiStyle = {}): AnsiRun[] {
  const runs: AnsiRun[] = [];
  let start = 0;
  for (const [index, part] of styled.split(SEQUENCE).entries()) {
    if (index % 2 === 1) {
      style = applyCodes(style, part);
      continue;
    }
    if (!text.startsWith(part, start)) return [];
    const end = start + part.length;
    if (part && Object.values(style).some(Boolean)) runs.push({ start, end, style });
    start = end;
  }
  return runs;
}

/** The style that is still on at the end of a line, and so colours the next. */
export function styleAfter(styled: string | undefined, before?: AnsiStyle): AnsiStyle | undefined {
  if (styled === undefined) return before;
  if (styled.endsWith("\x1b[0m")) return undefined;
  const style = styled.split(SEQUENCE).filter((_, index) => index % 2 === 1)
    .reduce(applyCodes, before ?? {});
  return Object.values(style).some(Boolean) ? style : undefined;
}

function applyCodes(before: AnsiStyle, parameters: string): AnsiStyle {
  let style = { ...before };
  const codes = parameters.split(";");
  while (codes.length > 0) {
    const [head, ...inner] = codes.shift()!.split(":");
    const code = Number(head);
    const layer = code >= 100 || code >= 40 && code < 50 ? "background" : "foreground";
    if (code === 0) style = {};
    else if (code in SWITCHES) Object.assign(style, SWITCHES[code]);
    else if (code === 38 || code === 48) {
      // The colon form may name a colour space before the three values.
      if (inner.length === 5) inner.splice(1, 1);
      style[layer] = takeColour(inner.length > 0 ? inner : codes);
    } else if (code >= 30 && code < 50) style[layer] = paletteColour(code % 10);
    else if (code >= 90 && code < 108 && code % 10 < 8) style[layer] = paletteColour(code % 10 + 8);
  }
  return style;
}

function takeColour(codes: string[]): string | undefined {
  const size = codes.shift() === "2" ? 3 : 1;
  const values = codes.splice(0, size).map(Number);
  if (values.length < size || !values.every((value) => value <= 255)) return undefined;
  return size === 3 ? `rgb(${values.join(" ")})` : paletteColour(values[0]);
}

function paletteColour(index: number): string {
  if (index < 16) return `var(--ansi-${index})`;
  const levels = [36, 6, 1].map((weight) => {
    if (index >= 232) return 8 + (index - 232) * 10;
    const step = Math.floor((index - 16) / weight) % 6;
    return step === 0 ? 0 : 55 + step * 40;
  });
  return `rgb(${levels.join(" ")})`;
}
