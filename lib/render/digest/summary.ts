import { plural, sizeOf } from "../../common/text.ts";
import type { Board } from "../../ports/board.ts";
import type { Body, Result } from "../../session/result.ts";
import type { BootSummary, LogSummary } from "../../session/summary.ts";
import { timeUpNote } from "../recent.ts";
import { compareBoots } from "./compare_boots.ts";
import { describeDigest } from "./describe_digest.ts";

/** A digest is meant to be read whole, however much room a reply has. */
const DIGEST_BYTES = 2700;

export function summaryResult(board: Board, summary: LogSummary): Result {
  const { digest, lost, since, reached, to, earlier, boots, crashes } = summary;
  const notes = [...timeUpNote(reached, to), ...earlierNote(summary)];
  const lastTold = Math.max(boots.at(-1)?.line ?? 0, crashes.at(-1)?.firstLine ?? 0);
  return {
    board,
    covers: { since, to: lastTold },
    show(maxBytes): Body {
      const [totals, ...lines] = describeDigest(digest, {
        ...summary,
        earlierCrashes: earlier?.crashes.length,
        maxBytes: Math.min(maxBytes, DIGEST_BYTES) - sizeOf(notes),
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

function earlierNote({ earlier }: LogSummary): string[] {
  if (!earlier) return [];
  const { lines, boots, crashes } = earlier;
  const latest = crashes.at(-1);
  const counts = [
    plural(lines, "line"),
    plural(boots.length, "boot"),
    plural(crashes.length, "crash", "crashes"),
  ];
  const last = latest ? `; the last crash, ${latest.number}: ${latest.cause}` : "";
  return [`earlier runs (history=true includes them): ${counts.join(", ")}${last}`];
}

export function comparisonResult(board: Board, [subject, baseline]: BootSummary[]): Result {
  const lost = subject.lost + baseline.lost;
  const notes = [subject, baseline].filter(({ reached, to }) => reached < to)
    .map(({ number, reached }) =>
      `(time ran out: boot ${number} was read only to line ${reached})`
    );
  return {
    board,
    show: (maxBytes) => ({
      facts: [lost && `lost: ${lost}`, `cursor: ${subject.reached}`],
      lines: [...notes, ...compareBoots(subject, baseline, maxBytes - sizeOf(notes))],
    }),
  };
}
