import { escapeControls, plural, shorten, sizeOf } from "../../common/text.ts";
import { formatTimeOfDay } from "../../common/time.ts";
import type { Body, Result } from "../../session/result.ts";
import type { BootSummary, LogSummary } from "../../session/summary.ts";
import { inOrderOfTime, showEach } from "../all_ports.ts";
import { timeUpNote } from "../recent.ts";
import { compareBoots } from "./compare_boots.ts";
import { describeDigest, USUAL_BYTES } from "./describe_digest.ts";

/** With its log's name and span, a digest stays under 3,000 bytes. */
const DIGEST_BYTES = 2700;
const MIN_PORT_BYTES = 800;
const MAX_EVENTS = 6;

export function summaryResult(summary: LogSummary): Result {
  const { digest, lost, since, reached, to, earlier, boots, crashes } = summary;
  const notes = [...timeUpNote(reached, to), ...earlierNote(summary)];
  const lastTold = Math.max(boots.at(-1)?.line ?? 0, crashes.at(-1)?.firstLine ?? 0);
  return {
    covers: { since, to: lastTold },
    show(maxBytes): Body {
      const [totals, ...lines] = describeDigest(digest, {
        ...summary,
        earlierCrashes: earlier?.crashes.length,
        maxBytes: Math.min(maxBytes, DIGEST_BYTES) - sizeOf(notes),
        spentBytes: sizeOf(notes),
      });
      return {
        facts: [
          reached < to && "ended: running",
          totals,
          lost && `lost: ${lost}`,
          `cursor: ${reached}`,
        ],
        lines: [...notes, ...lines],
      };
    },
  };
}

function earlierNote({ earlier, recognisesBoots }: LogSummary): string[] {
  if (!earlier) return [];
  const { lines, boots, crashes } = earlier;
  const latest = crashes.at(-1);
  const counts = [
    plural(lines, "line"),
    boots.length > 0 || recognisesBoots ? plural(boots.length, "boot") : "boots unknown",
    plural(crashes.length, "crash", "crashes"),
  ];
  const last = latest ? `; the last crash, ${latest.number}: ${latest.cause}` : "";
  return [`earlier runs (history=true includes them): ${counts.join(", ")}${last}`];
}

export function comparisonResult([subject, baseline]: BootSummary[]): Result {
  const lost = subject.lost + baseline.lost;
  const notes = [subject, baseline].filter(({ reached, to }) => reached < to)
    .map(({ number, reached }) =>
      `(time ran out: boot ${number} was read only to line ${reached})`
    );
  return {
    show: (maxBytes) => ({
      facts: [lost && `lost: ${lost}`, `cursor: ${subject.reached}`],
      lines: [...notes, ...compareBoots(subject, baseline, maxBytes - sizeOf(notes))],
    }),
  };
}

/** Each port's digest, under the latest boots and crashes of all in order of time. */
export function allDigestsResult(
  ports: readonly { name: string; summary: LogSummary; result: Result }[],
): Result {
  const events = inOrderOfTime(ports.flatMap(({ name, summary: { boots, crashes } }) => [
    ...crashes.slice(-MAX_EVENTS).map(({ time, number, cause }) => ({
      line: { time, text: `${name} crash ${number}: ${cause}` },
    })),
    ...boots.slice(-MAX_EVENTS).map(({ time, number }) => ({
      line: { time, text: `${name} boot ${number}` },
    })),
  ])).slice(-MAX_EVENTS)
    .map(({ line }) => `${formatTimeOfDay(line.time)} ${shorten(escapeControls(line.text), 80)}`);
  const head = events.length > 1 ? ["latest boots and crashes:", ...events] : [];
  return {
    label: plural(ports.length, "port"),
    ports: ports.map(({ name, result }) => ({ ...result, name })),
    async show(maxBytes): Promise<Body> {
      const room = Math.min(maxBytes, Math.max(USUAL_BYTES, ports.length * MIN_PORT_BYTES));
      const digests = await showEach(ports.map(({ result }) => result), room - sizeOf(head));
      return { lines: [...head, ...digests] };
    },
  };
}
