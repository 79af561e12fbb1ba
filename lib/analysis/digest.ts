import { detached } from "../common/detached.ts";
import { type Level, levelDependsOnNumbers, levelOf, messageIn } from "./levels.ts";
import type { LineRun } from "./line.ts";
import { LineSplitter } from "./line_splitter.ts";
import { SimilarLines, type SplitLine, splitValues } from "./similar_lines.ts";
import { type End, type Sample, TrendSamples } from "./trend.ts";

/** Lines are told apart by their start only, which bounds the size of a kind. */
const LINE_START = 400;
const TEMPLATE_START = 200;
const MAX_ORDINARY_KINDS = 4000;
const MAX_FAMILIES = 500;
const MAX_KINDS_IN_FAMILY = 16;
/** The first words of a template, which usually name the level, the module and the subject. */
const FAMILY = /^(?:[^A-Za-z]*[A-Za-z]+){1,3}/;

export type Problem = "error" | "warning";

/** Lines of one template and one level. */
export interface Kind {
  similar: SimilarLines;
  firstLine: number;
  lastLine: number;
  firstTime: number;
  /** It stands for lines that only begin like its first, because there were too many kinds. */
  mixed: boolean;
  /** From its second line on. */
  course?: TrendSamples;
}

/** The digest of some lines, as plain data that another digest can take in without them. */
export interface DigestSnapshot
  extends Pick<Digest, "firstLine" | "lastLine" | "firstTime" | "gaps"> {
  blankLines: number;
  /** In the order of their first lines. */
  kinds: (Pick<Kind, "firstLine" | "lastLine" | "firstTime"> & {
    text: string;
    count: number;
    extremes: string[][];
    course?: { samples: readonly Sample[]; end: End };
  })[];
}

interface TrackedKind extends Kind {
  table: KindTable;
  levelVaries: boolean;
}

/** Errors or warnings that begin alike. Past a number of kinds, they are counted under `key`. */
interface Family {
  size: number;
  key: string;
}

/** What is known of the lines of one level, or of all ordinary lines. */
export interface KindTable {
  lines: number;
  kinds: Map<string, Kind>;
  /** Lines that are in no kind, because the table was full. */
  unlisted: number;
  firstUnlisted?: number;
}

function emptyTable(): KindTable {
  return { lines: 0, kinds: new Map(), unlisted: 0 };
}

/** Counts lines by kind, in bounded memory. A flood of one sort of line cannot push out another. */
export class Digest {
  readonly error: KindTable = emptyTable();
  readonly warning: KindTable = emptyTable();
  readonly ordinary: KindTable = emptyTable();
  /** The numbers of the first and last line, markers included. */
  firstLine = Infinity;
  lastLine = -Infinity;
  firstTime = 0;
  gaps = 0;
  /** The latest kind of each template, which saves working out the level of every line. */
  readonly #byTemplate = new Map<string, TrackedKind>();
  readonly #families = { error: new Map<string, Family>(), warning: new Map<string, Family>() };
  readonly #splitter = new LineSplitter();
  #pruneAt = 0;
  /** How many of `bootLines` have passed. */
  #boot = 0;

  /** `bootLines` are the numbers of the lines at which boots begin, in order. */
  constructor(private readonly bootLines: readonly number[] = []) {}

  get lines(): number {
    return this.error.lines + this.warning.lines + this.ordinary.lines;
  }

  add(run: LineRun): void {
    const { text, first, count, time, marker } = run;
    if (first < this.firstLine) [this.firstLine, this.firstTime] = [first, time];
    this.lastLine = first + count - 1;
    if (marker) {
      if (marker === "GAP") this.gaps += count;
      return;
    }
    let number = first;
    this.#splitter.begin(text);
    for (let from = 0, end; (end = text.indexOf("\n", from)) >= 0; from = end + 1, number++) {
      const line = text.slice(from, end);
      const split = this.#splitter.next(line, LINE_START);
      if (end === from) this.ordinary.lines++;
      else this.#addLine(line, number, run, split);
    }
  }

  /** Undefined if it has had to lump lines together, or has seen only the start of some. */
  snapshot(): DigestSnapshot | undefined {
    const tables = [this.error, this.warning, this.ordinary];
    const kinds = tables.flatMap(({ kinds }) => [...kinds.values()]);
    const isLossy = tables.some(({ unlisted }) => unlisted > 0) ||
      kinds.some(({ mixed, similar }) => mixed || similar.first.length >= LINE_START);
    if (isLossy) return undefined;
    const { firstLine, lastLine, firstTime, gaps } = this;
    return {
      ...{ firstLine, lastLine, firstTime, gaps },
      blankLines: kinds.reduce((left, { similar }) => left - similar.count, this.lines),
      kinds: kinds.sort((a, b) => a.firstLine - b.firstLine)
        .map((
          { similar: { first: text, count, extremes }, course, firstLine, lastLine, firstTime },
        ) => (
          { text, count, extremes, course: course?.latest, firstLine, lastLine, firstTime }
        )),
    };
  }

  /** Takes in the lines that follow those it has. No boot may begin after the first of them. */
  merge({ firstLine, lastLine, firstTime, gaps, blankLines, kinds }: DigestSnapshot): void {
    if (firstLine < this.firstLine) [this.firstLine, this.firstTime] = [firstLine, firstTime];
    this.lastLine = lastLine;
    this.gaps += gaps;
    this.ordinary.lines += blankLines;
    for (const { text, count, extremes, course: added, ...lines } of kinds) {
      const kind = this.#addLine(text, lines.firstLine, { time: lines.firstTime });
      const table = kind?.table ?? this.#tableOf(levelOf(text));
      table.lines += count - 1;
      if (!kind) {
        table.unlisted += count - 1;
        continue;
      }
      for (const values of extremes) kind.similar.add(text, kind.mixed ? [] : values);
      kind.similar.count += count - 1 - extremes.length;
      kind.lastLine = Math.max(kind.lastLine, lines.lastLine);
      if (kind.mixed || !added) continue;
      const { samples, end } = added;
      const course = this.#courseOf(kind);
      course.skip(samples[1].place - 1);
      samples.slice(1).forEach(({ text, number, place }, index) => {
        course.add(text, number, this.#boot);
        course.skip((samples[index + 2]?.place ?? count) - place - 1);
      });
      course.endWith(end);
    }
  }

  #bootAt(number: number): number {
    return this.bootLines.findLastIndex((line) => line <= number) + 1;
  }

  #courseOf(kind: Kind): TrendSamples {
    if (kind.course) return kind.course;
    kind.course = new TrendSamples();
    kind.course.add(kind.similar.first, kind.firstLine, this.#bootAt(kind.firstLine));
    return kind.course;
  }

  /** Returns its kind, unless there was no room for one. */
  #addLine(
    text: string,
    number: number,
    run: Pick<LineRun, "time" | "timeOf">,
    split: SplitLine = splitValues(text.slice(0, LINE_START)),
  ): TrackedKind | undefined {
    while (number >= this.bootLines[this.#boot]) this.#boot++;
    const isLong = text.length > LINE_START;
    const start = isLong ? text.slice(0, LINE_START) : text;
    const template = isLong ? split.template.slice(0, TEMPLATE_START) : split.template;
    const known = this.#byTemplate.get(template);
    const table = known && !known.levelVaries ? known.table : this.#tableOf(levelOf(text));
    const message = known || table === this.ordinary ? text : messageIn(text);
    if (message !== text) return this.#addLine(message, number, run);
    table.lines++;
    let kind = known?.table === table ? known : undefined;
    if (!kind) {
      const key = known && table.kinds.has(template) ? template : this.#keyFor(table, template);
      if (key === undefined) {
        table.unlisted++;
        table.firstUnlisted ??= number;
        return;
      }
      kind = table.kinds.get(key) as TrackedKind | undefined;
      if (!kind) {
        const entry: TrackedKind = {
          similar: new SimilarLines(start),
          firstLine: number,
          lastLine: number,
          firstTime: run.timeOf?.(number) ?? run.time,
          mixed: key !== template,
          table,
          levelVaries: isLong || levelDependsOnNumbers(text),
        };
        const kept = detached(key);
        table.kinds.set(kept, entry);
        // Ordinary kinds may be pruned, so they never take the place of an error or a warning.
        if (!entry.mixed && !(known && table === this.ordinary)) this.#byTemplate.set(kept, entry);
        return entry;
      }
    }
    kind.similar.add(start, kind.mixed ? [] : split.values);
    if (!kind.mixed && split.values.length > 0) {
      const course = this.#courseOf(kind);
      course.add(start, number, this.#boot);
      course.endWith({ number, values: split.values });
    }
    kind.lastLine = number;
    return kind;
  }

  #tableOf(level: Level | undefined): KindTable {
    return level === "error" || level === "warning" ? this[level] : this.ordinary;
  }

  /** Where a template that is new to `table` is counted, or undefined if there is no room. */
  #keyFor(table: KindTable, template: string): string | undefined {
    if (table === this.ordinary) {
      if (table.kinds.size >= MAX_ORDINARY_KINDS && table.lines >= this.#pruneAt) this.#prune();
      return table.kinds.size < MAX_ORDINARY_KINDS ? template : undefined;
    }
    const families = this.#families[table === this.error ? "error" : "warning"];
    const name = FAMILY.exec(template)?.[0] ?? "";
    let family = families.get(name);
    if (!family) {
      if (families.size >= MAX_FAMILIES) return undefined;
      // No template holds a newline, so this key is the family's alone.
      families.set(detached(name), family = { size: 0, key: detached(`${name}\n`) });
    }
    return family.size++ < MAX_KINDS_IN_FAMILY ? template : family.key;
  }

  /** Drops the rarest ordinary kinds now and then, so that a line that turns noisy later is seen. */
  #prune(): void {
    const table = this.ordinary;
    const rarest = [...table.kinds].reverse().sort((a, b) =>
      a[1].similar.count - b[1].similar.count
    );
    for (const [template, kind] of rarest.slice(0, MAX_ORDINARY_KINDS / 8)) {
      table.kinds.delete(template);
      if (this.#byTemplate.get(template) === kind) this.#byTemplate.delete(template);
      table.unlisted += kind.similar.count;
    }
    this.#pruneAt = table.lines + MAX_ORDINARY_KINDS * 4;
  }
}
