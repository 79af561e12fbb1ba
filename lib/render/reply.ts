import { formatMarker } from "../analysis/line.ts";
import { messageOf } from "../common/errors.ts";
import { escapeControls, shorten, sizeOf } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import type { News } from "../session/news.ts";
import type { Body, Fact, Reply, Result } from "../session/result.ts";
import { Budget, fitLines } from "./budget.ts";
import { describeCrash, USUAL_CRASH_BYTES } from "./crash.ts";

/** Kept free for the facts of the first line, which are known only after the body. */
const FACTS_BYTES = 150;
/** The share of a reply that the news may take. */
const NEWS_SHARE = 0.4;
const MIN_CRASH_BYTES = 100;
/** A crash that ends a call shows the most of these frames that leave its reply under 1,000 bytes. */
const FRAME_COUNTS = [12, 10, 8, 6, 4];

export function factLine(facts: Fact[]): string {
  return facts.filter(Boolean).join("  ");
}

/** The port's name and the facts, the news, the body in the room that is left, and the notes. */
export async function renderReply(
  result: Result,
  { news, notes, maxBytes }: { news?: News; notes: readonly string[]; maxBytes: number },
): Promise<{ reply: Reply; body: Body }> {
  const label = escapeControls(result.board?.label ?? result.label ?? "");
  const told = news ? newsLines(news, maxBytes * NEWS_SHARE) : [];
  const room = maxBytes - sizeOf(notes);
  const body = await result.show(label ? room - FACTS_BYTES - sizeOf([label, ...told]) : room);
  const [first, ...rest] = body.facts ?? [];
  const head = factLine([
    label,
    first,
    news?.crash &&
    `crash: ${news.crash.crash.number}${news.earlierMs?.crash === undefined ? "" : " (earlier)"}`,
    news?.exit?.earlier === false && `exit: ${news.exit.code}`,
    ...rest,
  ]);
  const repeatsGap = news?.gap &&
    body.lines.at(-1) === formatMarker("GAP", escapeControls(news.gap.text));
  const lines = [
    ...head ? [head] : [],
    ...told,
    ...body.lines.slice(0, repeatsGap ? -1 : undefined),
  ];
  const text = [...fitLines(lines, room), ...notes].join("\n");
  return { reply: { text, isError: body.isError }, body };
}

export function errorReply(error: unknown, maxBytes: number): Reply {
  const lines = messageOf(error).split("\n").map(escapeControls);
  return { text: fitLines(lines, maxBytes).join("\n"), isError: true };
}

/** The news of several ports, and which of them it had room to tell. */
export function portNewsLines<Port extends { name: string; news: News }>(
  ports: readonly Port[],
  maxBytes: number,
): { lines: string[]; told: Port[] } {
  const budget = new Budget(maxBytes * NEWS_SHARE);
  const lines: string[] = [];
  const told = ports.filter(({ name, news }) => {
    const own = newsLines(news, maxBytes * NEWS_SHARE / 2)
      .map((line) => /^[| ]/.test(line) ? line : `${escapeControls(name)} ${line}`);
    if (!budget.take(...own)) return false;
    lines.push(...own);
    return true;
  });
  return { lines, told };
}

/** Each kind of news keeps at least its first line, however small the reply. */
function newsLines(news: News, maxBytes: number): string[] {
  const { crash, boot, gap, problem, withheld, earlierMs, exit, overruled } = news;
  const others = [
    crash && crash.count > 1 && `${crash.count} crashes since the last call; see summarize_logs`,
    boot && describeBoot(boot) + describeAge(earlierMs?.boot),
    exit?.earlier && `an earlier command has ended with exit: ${exit.code}`,
    withheld && "A boot or crash is told once the stored logs have been read. Call again.",
    gap && `gap${gap.count > 1 ? ` (latest of ${gap.count})` : ""}: ${escapeControls(gap.text)}`,
    problem && escapeControls(problem),
    ...overruled.map((line) => shorten(escapeControls(line), maxBytes / overruled.length)),
  ].flatMap((line) => line ? fitLines([line], maxBytes * (crash || boot ? 0.5 : 1)) : []);
  if (!crash) return others;
  const counts = crash.ended ? FRAME_COUNTS : [2];
  const forms = counts.map((maxFrames) => describeCrash(crash.crash, { maxFrames }));
  const room = Math.min(USUAL_CRASH_BYTES, maxBytes - sizeOf(others));
  const lines = forms.find((form) => sizeOf(form) <= room) ?? forms.at(-1)!;
  lines[0] += describeAge(earlierMs?.crash);
  return [...fitLines(lines, Math.max(MIN_CRASH_BYTES, maxBytes - sizeOf(others))), ...others];
}

function describeAge(ms: number | undefined): string {
  return ms === undefined ? "" : `  (earlier: ${formatDuration(ms)} before this was sent)`;
}

function describeBoot({ boot, count, first, loop }: NonNullable<News["boot"]>): string {
  return factLine([
    `${first ? "booted" : "rebooted"}: boot ${boot.number} at line ${boot.line}`,
    boot.cause && `cause: ${boot.cause}`,
    boot.downloadMode && "in download mode (reset_board starts the firmware)",
    count > 1 && (loop ?? `${count} boots since the last call`),
  ]);
}
