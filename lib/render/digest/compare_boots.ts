import { plural } from "../../common/text.ts";
import { formatDuration } from "../../common/time.ts";
import type { Digest, Kind } from "../../analysis/digest.ts";
import { uptimeIn } from "../../analysis/uptime.ts";
import { describeKind, fitSections, type Section } from "./sections.ts";

/** A step is slower when it takes both this much longer and this many times as long. */
const SLOWER_BY_MS = 200;
const SLOWER_BY_FACTOR = 1.5;
const MAX_SLOWER_STEPS = 5;

/** The digest of one boot's lines. */
export interface BootDigest {
  number: number;
  digest: Digest;
}

/** By level and template, errors first. */
function kindsOf({ error, warning, ordinary }: Digest): Map<string, Kind> {
  return new Map(
    [error, warning, ordinary].flatMap((table, rank) =>
      [...table.kinds].map(([template, kind]) => [`${rank}${template}`, kind] as const)
    ),
  );
}

function onlyIn(kinds: Map<string, Kind>, others: Map<string, Kind>): string[][] {
  return [...kinds].filter(([key]) => !others.has(key)).map(([, kind]) => [describeKind(kind)]);
}

type Moment = readonly [now: number, before: number];

/** A delay makes every later line late, so only the line at which it arose is named. */
function slowerSteps(pairs: readonly (readonly [Kind, Kind])[], start: Moment): string[][] {
  const steps: { kind: Kind; took: number; tookBefore: number }[] = [];
  let lastOnHost = start;
  let lastOnBoard: Moment = [0, 0];
  for (const [kind, earlier] of pairs) {
    const [uptime, uptimeBefore] = [kind, earlier].map(({ similar }) =>
      uptimeIn(similar.first)?.ms
    );
    // The board's own clock is not disturbed by USB or by the host's load.
    const onHost: Moment = [kind.firstTime, earlier.firstTime];
    const onBoard = uptime === undefined || uptimeBefore === undefined
      ? undefined
      : [uptime, uptimeBefore] as const;
    const [moment, last] = onBoard ? [onBoard, lastOnBoard] : [onHost, lastOnHost];
    const [took, tookBefore] = [moment[0] - last[0], moment[1] - last[1]];
    // The two boots printed this line in a different order, so it marks no step.
    if (tookBefore < 0 && took >= 0) continue;
    if (took - tookBefore >= SLOWER_BY_MS && took >= tookBefore * SLOWER_BY_FACTOR) {
      steps.push({ kind, took, tookBefore });
    }
    lastOnHost = onHost;
    lastOnBoard = onBoard ?? lastOnBoard;
  }
  return steps.sort((a, b) => (b.took - b.tookBefore) - (a.took - a.tookBefore))
    .slice(0, MAX_SLOWER_STEPS)
    .map(({ kind, took, tookBefore }) => [
      `${formatDuration(took)} instead of ${formatDuration(tookBefore)} to reach:`,
      describeKind(kind),
    ]);
}

/** Reply lines: what `boot` printed that `baseline` did not, the reverse, and what came later. */
export function compareBoots(boot: BootDigest, baseline: BootDigest, maxBytes: number): string[] {
  const [kinds, earlier] = [kindsOf(boot.digest), kindsOf(baseline.digest)];
  const shared = [...kinds].flatMap(([key, kind]) => {
    const other = earlier.get(key);
    return other ? [[kind, other] as const] : [];
  }).sort((a, b) => a[0].firstLine - b[0].firstLine);
  const leftOut = (count: number): string => plural(count, "more kind");
  const start = [boot.digest.firstTime, baseline.digest.firstTime] as const;
  const sections: Section[] = [
    { heading: `new in boot ${boot.number}:`, items: onlyIn(kinds, earlier), leftOut },
    { heading: `missing from boot ${boot.number}:`, items: onlyIn(earlier, kinds), leftOut },
    { heading: `slower in boot ${boot.number}:`, items: slowerSteps(shared, start), leftOut },
  ];
  const [added, missing, slower] = sections.map((section) => section.items.length);
  const head = [
    `boot ${boot.number} (${plural(boot.digest.lines, "line")}) against boot ${baseline.number} ` +
    `(${
      plural(baseline.digest.lines, "line")
    })  new: ${added}  missing: ${missing}  slower: ${slower}`,
  ];
  const overflowed = [boot, baseline].some(({ digest: { error, warning, ordinary } }) =>
    error.unlisted + warning.unlisted + ordinary.unlisted > 0
  );
  if (overflowed) {
    head.push("There were too many kinds of line to keep, so these lists may be wrong.");
  }
  return fitSections(head, sections, maxBytes);
}
