import { firstIndex } from "../../lib/common/sorted.ts";
import { savedTextAfter } from "../../lib/analysis/saved_text.ts";
import type {
  CrashDetails,
  StreamMessage,
  WireBatch,
  WireBoot,
  WireCrash,
  WireEntry,
  WireExtent,
  WirePort,
} from "../../lib/web/wire.ts";
import { type AnsiStyle, styleAfter } from "../log/ansi.ts";
import { shortNames } from "./port_names.ts";

export interface LogLine extends WireEntry {
  port: Port;
  /**
   * Its place in its port, which is its number. If a later server gives that number to another
   * line, this one moves to a fraction just before that server's first.
   */
  position: number;
  /** The colour that an earlier line left on. */
  carried?: AnsiStyle;
  /** It is the tab's own marker for this many lines, up to `position`, that cannot be had. */
  missed?: number;
}

/** What begins at a line. */
export interface Note {
  boot?: WireBoot;
  crash?: WireCrash;
  details?: CrashDetails;
  /** The `crash` that `details` were last asked for, and the answer while that is on its way. */
  asked?: WireCrash;
  answer?: Promise<boolean>;
  /** Why capture began again here, in words. */
  resumed?: string;
  /** Rises when it must be drawn again. */
  version: number;
}

/** How far a port has come. */
export interface Progress {
  /** The newest lines, which came with the stream. Others are asked for. */
  lines: LogLine[];
  last: number;
  unfinished?: LogLine;
}

export interface Port extends WirePort, Progress {
  name: string;
  /** By the order of joining, so that few ports get colours that are far apart. */
  hue: string;
  /** The oldest line that the server has. Infinity when it has none of this port. */
  oldest: number;
  /** The last line that was stored before the present server's first. */
  runStart: number;
  /** Clear hides the lines up to here. */
  cleared: number;
  /** What the view sees while it is paused. */
  paused?: Progress;
  /** `lines` is all there is, whatever holes their numbers have. */
  sparse?: boolean;
  /** By position. */
  notes: Map<number, Note>;
  /** Rises when a line that may have been read and counted turns out to begin a boot or a crash. */
  revision: number;
  /** Rises each time that a server tells of it anew. */
  connections: number;
  /** Totals since the page was loaded. */
  received: number;
  errors: number;
}

/** What the store alone needs to know of a port. */
interface Intake {
  /** About how many bytes its lines take. */
  weight: number;
  style?: AnsiStyle;
  /** The server whose numbers the port's lines follow. */
  run?: string;
  isNewStream?: boolean;
}

const PORT_HUES = [255, 155, 315, 200, 75, 285, 350, 120];
const LINE_WEIGHT = 120;
/** Over 100,000 lines of usual length; fewer when they are very long. */
const MAX_WEIGHT = 30_000_000;
const TRIM_TO = 0.9 * MAX_WEIGHT;

function weightOf(line: LogLine): number {
  return LINE_WEIGHT + line.text.length + (line.styled?.length ?? 0);
}

export function progressOf(port: Port): Progress {
  return port.paused ?? port;
}

/** The index of the first line after a position. */
export function indexAfter(lines: LogLine[], position: number): number {
  return firstIndex(lines.length, (index) => lines[index].position > position);
}

/** The position just before a line. */
export function positionBefore(
  { port, position, missed = 1 }: Pick<LogLine, "port" | "position" | "missed">,
): number {
  const { lines } = progressOf(port);
  const previous = lines[firstIndex(lines.length, (at) => lines[at].position >= position) - 1];
  return Math.max(Math.ceil(position) - missed, previous?.position ?? 0);
}

/** The position after which a port's lines are shown and can still be had. */
export function availableAfter(port: Port): number {
  const { lines, last } = progressOf(port);
  const oldest = Math.min(port.oldest, Math.ceil(lines[0]?.position ?? Infinity));
  return Math.max(port.cleared, Math.min(oldest - 1, last));
}

export function noteOf({ port, position, missed = 1 }: LogLine): Note | undefined {
  return port.notes.get(position - (missed - 1));
}

/** What the stream has told the tab: the ports, their events, and their newest lines. */
export class LineStore {
  readonly ports = new Map<string, Port>();
  readonly #intakes = new Map<Port, Intake>();
  #run?: string;
  #wasReleased = false;
  #resumed = "";

  apply(message: StreamMessage): void {
    if (message.owner && message.owner.run !== this.#run) this.#startRun(message.owner.run);
    if (message.owner) { for (const intake of this.#intakes.values()) intake.isNewStream = true; }
    if (message.ports) this.#setPorts(message.ports);
    const extents = Object.entries(message.extents ?? {});
    const before = new Map(this.ports.values().map((port) => [port, port.last]));
    for (const [id, extent] of extents) this.#setExtent(this.ports.get(id)!, extent);
    for (const batch of message.batches ?? []) this.#append(batch);
    for (const [id, begun] of Object.entries(message.unfinished ?? {})) {
      const port = this.ports.get(id)!;
      if (this.#intakes.get(port)!.run !== this.#run) continue;
      const number = Math.floor(port.last) + 1;
      const line = { ...begun, port, number, position: number, marker: false };
      port.unfinished = line.text === "" ? undefined : line;
    }
    for (const boot of message.boots ?? []) this.#note(boot, { boot }, before);
    for (const crash of message.crashes ?? []) this.#note(crash, { crash }, before);
    if (message.end) this.#wasReleased = message.end === "released";
    this.#trim();
  }

  #startRun(run: string): void {
    this.#resumed = !this.#run
      ? "Capture began again"
      : this.#wasReleased
      ? "The ports were taken back"
      : "The server started again";
    this.#run = run;
    this.#wasReleased = false;
    for (const port of this.ports.values()) port.oldest = Infinity;
  }

  #setPorts(listed: WirePort[]): void {
    for (const wire of listed) {
      const port = this.ports.get(wire.id) ?? this.#addPort(wire);
      Object.assign(port, { alias: undefined, problem: undefined }, wire);
    }
    for (const port of this.ports.values()) {
      if (listed.some(({ id }) => id === port.id)) continue;
      Object.assign(port, { state: "gone", problem: "It is not watched now.", oldest: Infinity });
      // If it comes back, its numbers may begin again.
      this.#intakes.get(port)!.run = undefined;
      if (port.lines.length > 0 || port.unfinished) continue;
      this.ports.delete(port.id);
      this.#intakes.delete(port);
    }
    const unnamed = [...this.ports.values()].filter(({ alias }) => !alias);
    const names = shortNames(unnamed.map(({ path }) => path));
    for (const port of this.ports.values()) port.name = port.alias ?? names[unnamed.indexOf(port)];
  }

  #addPort(wire: WirePort): Port {
    const hue = String(PORT_HUES[this.ports.size % PORT_HUES.length]);
    const places = { last: 0, cleared: 0, runStart: 0, oldest: Infinity };
    const counts = { revision: 0, connections: 0, received: 0, errors: 0 };
    const port: Port = {
      ...wire,
      ...places,
      ...counts,
      name: "",
      hue,
      lines: [],
      notes: new Map(),
    };
    this.ports.set(wire.id, port);
    this.#intakes.set(port, { weight: 0 });
    return port;
  }

  #setExtent(port: Port, { oldest, last, runStart }: WireExtent): void {
    const intake = this.#intakes.get(port)!;
    if (intake.isNewStream || intake.run !== this.#run) port.connections++;
    intake.isNewStream = false;
    if (intake.run === this.#run) port.received += Math.max(0, last - Math.floor(port.last));
    else {
      this.#renumberAfter(port, runStart);
      Object.assign(intake, { run: this.#run, style: undefined });
      if (port.last > 0) port.notes.set(runStart + 1, { resumed: this.#resumed, version: 0 });
    }
    Object.assign(port, { oldest, runStart, last: Math.max(port.last, last) });
  }

  /** Keeps what the last server said and did not store, out of the way of the new one's numbers. */
  #renumberAfter(port: Port, runStart: number): void {
    const { lines, notes, unfinished } = port;
    const unstored = [
      ...lines.splice(indexAfter(lines, runStart)),
      ...unfinished ? [unfinished] : [],
    ];
    const moved = unstored.map((line, index) => ({
      line: { ...line, position: runStart + (index + 1) / (unstored.length + 1) },
      note: line === unfinished ? undefined : notes.get(line.position),
      wasCleared: line !== unfinished && line.position <= port.cleared,
    }));
    for (const position of notes.keys()) if (position > runStart) notes.delete(position);
    port.cleared = Math.min(port.cleared, runStart);
    for (const { line, note, wasCleared } of moved) {
      lines.push(line);
      if (note) notes.set(line.position, note);
      if (wasCleared) port.cleared = line.position;
    }
    port.last = Math.max(runStart, lines.at(-1)?.position ?? 0);
    port.unfinished = undefined;
    if (port.paused && moved.length > 0) port.paused = { lines: [...lines], last: port.last };
  }

  #append({ port: id, first, time, marker, lines }: WireBatch): void {
    const port = this.ports.get(id)!;
    const intake = this.#intakes.get(port)!;
    const held = Math.floor(port.lines.at(-1)?.position ?? 0);
    if (first > held + 1 || marker && lines[0].text.startsWith("[GAP]")) intake.style = undefined;
    // After a break the server sends its buffer again, of which the tab may have a part.
    for (let at = Math.max(0, held + 1 - first); at < lines.length; at++) {
      const { text, styled, level, tag, success, shape } = lines[at];
      const number = first + at;
      const carried = marker ? undefined : intake.style;
      const line = {
        port,
        position: number,
        number,
        time,
        marker,
        text,
        styled,
        carried,
        level,
        tag,
        success,
        shape,
      };
      intake.style = styleAfter(styled, intake.style);
      intake.weight += weightOf(line);
      if (level === "error") port.errors++;
      port.lines.push(line);
      if (marker && text.startsWith("[PORT] ")) this.#takeBackSavedText(line);
    }
  }

  /** The crashes and boots in a saved log that the board printed did not happen now. */
  #takeBackSavedText({ port, position: end, text }: LogLine): void {
    const after = savedTextAfter(text.slice("[PORT] ".length)) ?? end;
    for (const position of port.notes.keys()) {
      if (position > after && position < end && port.notes.delete(position)) port.revision++;
    }
  }

  #note(event: WireBoot | WireCrash, news: Partial<Note>, lastBefore: Map<Port, number>): void {
    const port = this.ports.get(event.port)!;
    const note = port.notes.get(event.line) ?? { version: 0 };
    const line = port.lines[indexAfter(port.lines, event.line) - 1];
    const isError = line?.position === event.line && line.level === "error";
    const changesKind = news.boot ? !note.boot : !note.crash && !isError;
    if (changesKind && event.line <= lastBefore.get(port)!) port.revision++;
    port.notes.set(event.line, Object.assign(note, news, { version: note.version + 1 }));
  }

  /** Takes from the largest port, so that a flood on one does not push out a quiet one's lines. */
  #trim(): void {
    const total = this.#intakes.values().reduce((sum, { weight }) => sum + weight, 0);
    if (total <= MAX_WEIGHT) return;
    const [port, intake] = [...this.#intakes].reduce((a, b) => b[1].weight > a[1].weight ? b : a);
    const target = Math.max(intake.weight / 2, intake.weight - (total - TRIM_TO));
    let count = 0;
    while (intake.weight > target && count < port.lines.length) {
      intake.weight -= weightOf(port.lines[count++]);
    }
    port.lines.splice(0, count);
    if (count > 0) this.#trim();
  }
}
