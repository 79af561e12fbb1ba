import { z } from "zod";
import type { Digest } from "../../analysis/digest.ts";
import type { PortLog } from "../../log/port_log.ts";
import { TimeSlicer } from "../../common/time.ts";
import { awaitArrivingCrash } from "../../log/arriving_crash.ts";
import { bootRange, checkedCursor, type LineRange } from "../../log/query/line_range.ts";
import { portReply } from "../../render/reply.ts";
import { countArgument, defineTool, portArgument, READS, type Tool } from "../tool.ts";

/** A digest is meant to be read whole, however much room a reply has. */
const DIGEST_BYTES = 2700;

export const summarizeLogs: Tool = defineTool({
  name: "summarize_logs",
  description: "A digest of the log since the last clear: boots and their causes, crashes, each " +
    "kind of error and warning with its count, the noisiest lines. Start here on an unknown log.",
  annotations: READS,
  schema: z.strictObject({
    port: portArgument,
    since: countArgument,
    boot: z.int().optional(),
    compare_boot: z.int().optional().describe(
      "List lines new, missing or slower than in this boot",
    ),
  }),
  needs: () => "reading",
  async run({ port, since, boot, compare_boot: baseline }, context) {
    const board = await context.board(port);
    const { log } = board;
    await awaitArrivingCrash(log, context.signal);
    if (baseline !== undefined) {
      const [subject, other] = [bootRange(log, boot ?? 0), bootRange(log, baseline)];
      if (subject.number === other.number) {
        throw new Error("compare_boot names the boot itself. Use -1 for the one before.");
      }
      const { compareBoots } = await import("../../render/digest/compare_boots.ts");
      const [first, second] = await Promise.all(
        [subject, other].map(async (range) => ({
          number: range.number,
          ...await digestOf(log, range, context.signal),
        })),
      );
      return await portReply(context, board, (maxBytes) => ({
        facts: [lostFact(first.lost + second.lost), `cursor: ${subject.to}`],
        lines: compareBoots(first, second, maxBytes),
      }));
    }
    const range = boot === undefined
      ? { since: since === undefined ? log.cleared.line : 0, to: log.last }
      : bootRange(log, boot);
    if (since !== undefined) range.since = Math.max(range.since, checkedCursor(log, since));
    const { describeDigest } = await import("../../render/digest/describe_digest.ts");
    const { digest, lost } = await digestOf(log, range, context.signal);
    const { boots, crashes } = log.timeline;
    const symbols = crashes.length > 0 ? await context.registry.symbolsFor(board) : undefined;
    // The digest itself tells of these.
    if (range.to === log.last) context.reader.bookmark(board).markAllTold();
    return await portReply(context, board, (maxBytes) => {
      const [totals, ...lines] = describeDigest(digest, {
        boots,
        crashes,
        symbols,
        maxBytes: Math.min(maxBytes, DIGEST_BYTES),
      });
      return { facts: [totals, lostFact(lost), `cursor: ${range.to}`], lines };
    });
  },
});

function lostFact(lost: number): string | undefined {
  return lost > 0 ? `lost: ${lost}` : undefined;
}

async function digestOf(
  log: PortLog,
  { since, to }: LineRange,
  signal: AbortSignal,
): Promise<{ digest: Digest; lost: number }> {
  const digest = new (await import("../../analysis/digest.ts")).Digest();
  const slicer = new TimeSlicer(signal);
  let lost = to - since;
  let unbroken = 0;
  for await (const block of log.blocks(since + 1, to)) {
    for (const batch of block.batches()) {
      digest.add(batch);
      lost -= batch.count;
      if ((unbroken += batch.count) < 1000) continue;
      unbroken = 0;
      await slicer.yieldIfDue();
    }
  }
  return { digest, lost };
}
