import { levelDependsOnNumbers, levelOf } from "../analysis/levels.ts";
import type { Line } from "../analysis/line.ts";
import { SimilarLines, splitValues } from "../analysis/similar_lines.ts";
import { byteLength, shorten, sizeOf } from "../common/text.ts";
import type { FoldedLine } from "../log/query/repeats.ts";
import { Budget } from "./budget.ts";
import { formatFolded, type LineStyle } from "./line_text.ts";

/** The share of the reply that the newest lines get as they are. */
const NEWEST_SHARE = 0.3;
const MAX_FOLDED_LINE_BYTES = 400;
const MAX_GROUPS = 20_000;

/** What is kept first when not everything fits. A crash's headline goes with the markers. */
const RANK = { marker: 0, crash: 1, error: 2, warning: 3, other: 4 };

interface Group extends FoldedLine {
  rank: number;
  similar?: SimilarLines;
  /** Its numbers decide its level, as in `errors=0`. */
  levelVaries?: boolean;
}

export interface Condensed {
  lines: string[];
  /** When each of them came. */
  times: number[];
  folded: boolean;
  leftOut: number;
  /** How many of those left out are errors, warnings or part of a crash. */
  problems?: number;
}

/** For output that led up to what the caller waited for: its end, trouble, floods and a count. */
const BRIEF = { wholeBytes: 1200, maxBytes: 1600, newestBytes: 300, repeats: 20, floodBytes: 450 };

/** Shows entries as they are if they fit. Otherwise it folds similar ones and keeps what matters. */
export class Condenser {
  /** The newest entries, which are not folded while they might all fit. */
  #recent: FoldedLine[] = [];
  #recentLength = 0;
  #groups: Group[] = [];
  /** The groups since the last marker, since folding never crosses one. */
  #open = new Map<string, Group>();
  #leftOut = 0;
  #problems = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly style: LineStyle,
    private readonly isInCrash: (line: number) => boolean,
    private readonly isBrief: boolean = false,
  ) {}

  /** Entries come oldest first. */
  add(entries: readonly FoldedLine[]): void {
    for (const entry of entries) {
      this.#recent.push(entry);
      this.#recentLength += entry.line.text.length + 3;
    }
    let older = 0;
    while (older < this.#recent.length - 1 && this.#recentLength > this.maxBytes) {
      this.#recentLength -= this.#recent[older].line.text.length + 3;
      this.#fold(this.#recent[older++]);
    }
    this.#recent = this.#recent.slice(older);
  }

  finish(): Condensed {
    const exact = this.#recent.map((entry) => formatFolded(entry, this.style));
    const untouched = this.#groups.length === 0 && this.#leftOut === 0;
    const size = byteLength(exact.join("\n"));
    const times = this.#recent.map(({ line }) => line.time);
    const { isBrief, maxBytes } = this;
    if (untouched && size <= Math.min(maxBytes, isBrief ? BRIEF.wholeBytes : Infinity)) {
      return { lines: exact, times, folded: false, leftOut: 0 };
    }
    const share = maxBytes * NEWEST_SHARE;
    const cut = exact.map((text) => shorten(text, share));
    const briefShare = Math.max(BRIEF.newestBytes, sizeOf(cut.slice(-1)));
    const newest = new Budget(Math.min(share + 1, isBrief ? briefShare : Infinity)).last(cut);
    const budget = new Budget(maxBytes);
    budget.spend(...newest);
    if (isBrief) budget.left = Math.min(budget.left, BRIEF.maxBytes - BRIEF.newestBytes);
    const older = exact.length - newest.length;
    for (const entry of this.#recent.slice(0, older)) this.#fold(entry);
    const chosen = this.#choose(budget);
    return {
      lines: [...chosen.map(({ text }) => text), ...newest],
      times: [...chosen.map(({ line }) => line.time), ...times.slice(older)],
      folded: true,
      leftOut: this.#leftOut,
      problems: this.#problems,
    };
  }

  #fold({ line, count }: FoldedLine): void {
    if (line.marker) this.#open = new Map();
    if (line.marker || this.isInCrash(line.number)) {
      const isHeadline = !line.marker && levelOf(line.text) === "error";
      return this.#addGroup({
        line,
        count,
        rank: line.marker || isHeadline ? RANK.marker : RANK.crash,
      });
    }
    const { template, values } = splitValues(line.text);
    let key = template;
    let group = this.#open.get(key);
    if (group?.levelVaries && rankOf(line) !== group.rank) {
      group = this.#open.get(key += rankOf(line));
    }
    if (group) {
      group.similar ??= new SimilarLines(group.line.text);
      group.similar.add(line.text, values);
      group.count += count;
      group.line = line;
    } else {
      group = { line, count, rank: rankOf(line), levelVaries: levelDependsOnNumbers(line.text) };
      this.#open.set(key, group);
      this.#addGroup(group);
    }
  }

  #addGroup(group: Group): void {
    if (this.#groups.push(group) < MAX_GROUPS) return;
    const dropped = new Set(this.#byImportance().slice(MAX_GROUPS / 4));
    for (const group of dropped) this.#leaveOut(group);
    this.#groups = this.#groups.filter((kept) => !dropped.has(kept));
    for (const [key, open] of this.#open) if (dropped.has(open)) this.#open.delete(key);
  }

  #leaveOut({ count, rank, line }: Group): void {
    this.#leftOut += count;
    if (rank < RANK.other && !line.marker) this.#problems += count;
  }

  #byImportance(): Group[] {
    return this.#groups.toSorted((a, b) => a.rank - b.rank || b.line.number - a.line.number);
  }

  /** Each group stands where its newest line stood, so the latest state reads last. */
  #choose(budget: Budget): { line: Line; text: string }[] {
    const chosen: { line: Line; text: string }[] = [];
    // Neither markers nor a long dump may crowd out the errors.
    const caps = [budget.left * 0.3, budget.left * 0.5];
    const spent = Object.values(RANK).map(() => 0);
    for (const group of this.#byImportance()) {
      const { line, count, similar, rank } = group;
      const isFiller = rank === RANK.other &&
        (count < BRIEF.repeats || spent[rank] > BRIEF.floodBytes);
      const full = budget.left < 8 || (isFiller && this.isBrief) ||
        spent[rank] > (caps[rank] ?? Infinity);
      const shown = full ? "" : shorten(similar?.describe() ?? line.text, MAX_FOLDED_LINE_BYTES);
      const text = formatFolded({ line: { ...line, text: shown }, count }, this.style);
      if (full || !budget.take(text)) this.#leaveOut(group);
      else {
        chosen.push({ line, text });
        spent[rank] += byteLength(text) + 1;
      }
    }
    return chosen.sort((a, b) => a.line.number - b.line.number);
  }
}

function rankOf({ text }: Line): number {
  const level = levelOf(text);
  return level === "error" || level === "warning" ? RANK[level] : RANK.other;
}

/** The line that says what was folded or left out, and how to get it. */
export function condensedNote({ folded, leftOut, problems }: Condensed, since: number): string[] {
  if (!folded && leftOut === 0) return [];
  const what = leftOut > 0 ? `similar lines folded, ${leftOut} left out` : "similar lines folded";
  const among = problems ? `, ${problems} of them errors or warnings` : "";
  return [`(${what}${among}; get_recent_logs since=${since} pages them all)`];
}

/** Room for that note. */
export const NOTE_BYTES = 140;
