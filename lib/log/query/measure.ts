/** A number that the log prints again and again, such as free memory. */
import type { Line } from "../../analysis/line.ts";
import { Slope, type Spread, spreadOf } from "../../analysis/statistics.ts";
import { uptimeIn } from "../../analysis/uptime.ts";
import { PatternGuard } from "../../common/pattern.ts";
import type { Log } from "../log.ts";
import { find, type Findings, type FindRequest } from "./find.ts";

/** The readings of one boot. */
export interface Stretch {
  boot: number;
  count: number;
  first: number;
  last: number;
}

export interface Measurement extends Findings {
  count: number;
  spread?: Spread;
  stretches: Stretch[];
  /** Each is shared by the stretches. The first two are per second. */
  slopes: Record<"byTime" | "byUptime" | "bySample", Slope>;
  /** What the group matched that is no number. */
  others: { count: number; example?: string };
}

export function checkValuePattern(value: RegExp): void {
  const groups = new RegExp(`${value.source}|`).exec("")!.length - 1;
  if (groups === 1) return;
  throw new Error(
    `value needs one group around the number, as in heap=(\\d+), and has ${groups}. ` +
      "Write other groups as (?:…).",
  );
}

function numberIn(text: string): number {
  const plain = text.trim();
  if (/^-?\d{1,3}(?:,\d{3})+(?:\.\d+)?$/.test(plain)) return Number(plain.replaceAll(",", ""));
  return plain === "" ? NaN : Number(plain);
}

export async function measure(log: Log, request: FindRequest, value: RegExp): Promise<Measurement> {
  const { boots } = await log.eventsIn(request, request.time);
  const guard = new PatternGuard([value]);
  const values: number[] = [];
  const stretches: Stretch[] = [];
  const slopes = { byTime: new Slope(), byUptime: new Slope(), bySample: new Slope() };
  const others: Measurement["others"] = { count: 0 };
  let [passed, lastUptime] = [0, -Infinity];

  const add = ({ number, time, text }: Line, reading: number): void => {
    while (number >= boots[passed]?.line) passed++;
    const boot = boots[passed - 1]?.number ?? (boots[0]?.number ?? 1) - 1;
    const uptime = uptimeIn(text)?.ms;
    // A clock that starts again shows a boot that printed no banner.
    if (stretches.at(-1)?.boot !== boot || (uptime ?? Infinity) < lastUptime / 2) {
      stretches.push({ boot, count: 0, first: reading, last: reading });
      for (const slope of Object.values(slopes)) slope.startStretch();
    }
    const stretch = stretches.at(-1)!;
    stretch.last = reading;
    slopes.bySample.add(stretch.count++, reading);
    slopes.byTime.add(time / 1000, reading);
    if (uptime !== undefined) slopes.byUptime.add(uptime / 1000, reading);
    lastUptime = uptime ?? lastUptime;
    values.push(reading);
  };

  const findings = await find(log, {
    ...request,
    maxResults: 1,
    visit(lines): Line[] {
      const texts = guard.run(() => lines.map(({ text }) => value.exec(text)?.[1]));
      return lines.filter((line, index) => {
        const text = line.marker ? undefined : texts[index];
        const reading = numberIn(text ?? "");
        if (Number.isFinite(reading)) add(line, reading);
        else if (text !== undefined) [others.count, others.example] = [others.count + 1, text];
        return Number.isFinite(reading);
      });
    },
  });
  const spread = values.length > 0 ? spreadOf(values) : undefined;
  return { ...findings, count: values.length, spread, stretches, slopes, others };
}
