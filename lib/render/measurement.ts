import { quoted } from "../analysis/line.ts";
import { plural, shorten } from "../common/text.ts";
import type { Measurement } from "../log/query/measure.ts";
import type { Body } from "../session/result.ts";
import { formatLine, type LineStyle } from "./line_text.ts";
import { hiddenFact, timeUpNote } from "./recent.ts";

const MAX_BOOTS = 5;
/** Below this the readings scatter so widely that their slope says little. */
const MIN_CORRELATION = 0.5;
/** A board's clock that is off makes the two slopes differ. */
const MAX_SLOPE_DIFFERENCE = 0.1;
/** Lines came in a burst if they took this share of the board's time, or this long in seconds. */
const BURST = { shareOfUptime: 0.5, spread: 0.02 };

function rounded(value: number, digits: number): number {
  return Number(value.toPrecision(Math.max(digits, Math.abs(value).toFixed(0).length)));
}

export function showMeasurement(measurement: Measurement, style: LineStyle): Body {
  const { count, spread, stretches, others, reached, to, lost, matches } = measurement;
  const { slope, details } = describeSlopes(measurement);
  const boots = stretches.length < 2 ? [] : stretches.slice(-MAX_BOOTS);
  return {
    facts: [
      reached < to && "ended: running",
      `count: ${count}`,
      ...!spread ? [] : [
        `first: ${stretches[0].first}`,
        `last: ${stretches.at(-1)!.last}`,
        ...Object.entries(spread).map(([name, value]) => `${name}: ${rounded(value, 12)}`),
        `slope: ${slope}`,
      ],
      lost > 0 && `lost: ${lost}`,
      hiddenFact(measurement.hidden),
    ],
    lines: [
      ...timeUpNote(reached, to),
      ...details.length > 0 ? [`(${details.join("; ")})`] : [],
      ...boots.map(({ boot, count, first, last }) => `boot ${boot} ×${count}  ${first}→${last}`),
      ...matches.map((line) => shorten(formatLine(line, style), 200)),
      ...others.example === undefined ? [] : [
        `${plural(others.count, "match", "matches")} held no number, such as`,
        quoted(shorten(others.example, 60)),
      ],
    ],
  };
}

function describeSlopes({ slopes, stretches }: Measurement): { slope: string; details: string[] } {
  const { byTime, byUptime, bySample } = slopes;
  if (bySample.value === undefined) {
    return { slope: "unknown, since no boot has two readings", details: [] };
  }
  const perSample = `${rounded(bySample.value, 4)}/sample`;
  const isBurst = byTime.spread < Math.max(BURST.spread, BURST.shareOfUptime * byUptime.spread);
  const perSecond = isBurst ? byUptime.value : byTime.value;
  const differs = perSecond !== undefined && byUptime.value !== undefined &&
    Math.abs(perSecond - byUptime.value) > MAX_SLOPE_DIFFERENCE * Math.abs(byUptime.value);
  const { correlation } = bySample;
  const details = [
    perSecond === undefined
      ? "the lines came at once, or have no times"
      : `that is ${rounded(perSecond * 3600, 4)}/h, or ${perSample}`,
    isBurst && perSecond !== undefined && "by the board's own clock",
    differs && `${rounded(byUptime.value!, 4)}/s by the board's own clock`,
    stretches.length > 1 && `fitted within each of ${stretches.length} boots`,
    bySample.value !== 0 &&
    `${Math.abs(correlation) < MIN_CORRELATION ? "no clear trend, " : ""}r=${
      correlation.toFixed(2)
    }`,
  ];
  return {
    slope: perSecond === undefined ? perSample : `${rounded(perSecond, 4)}/s`,
    details: details.filter((detail) => detail !== false),
  };
}
