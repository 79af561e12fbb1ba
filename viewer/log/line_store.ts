import type {
  StreamMessage,
  WireBatch,
  WireBoot,
  WireCrash,
  WireEntry,
  WirePort,
} from "../../lib/web/wire.ts";

export interface Port extends WirePort {
  /** The alias, or else the end of the path. */
  name: string;
  /** By the order of joining, so that few ports get colours that are far apart. */
  hue: string;
  /** Whether the present server knows it. */
  listed: boolean;
  unfinished: string;
  /** Totals since the page was loaded. */
  received: number;
  errors: number;
  /** What the store holds of it, as counted by `weightOf`. */
  weight: number;
  /** Its lines with a lower `order` are gone. */
  floor: number;
  /** The number of the line that should come next from this server. */
  next?: number;
}

export interface HeldLine extends WireEntry {
  port: Port;
  /** The place on the time line of all ports. Only ever rises. */
  order: number;
  /** Lines before this one that never reached the tab. */
  missed?: number;
  /** The first line of its port from a new server. */
  restart?: boolean;
  crash?: WireCrash;
}

const PORT_HUES = [255, 155, 315, 200, 75, 285, 350, 120];
const LINE_WEIGHT = 120;
/** Over 100,000 lines of usual length; fewer when they are very long. */
const MAX_WEIGHT = 30_000_000;
const TRIM_TO = 0.9 * MAX_WEIGHT;
const MAX_CRASHES = 200;

function weightOf(line: HeldLine): number {
  return LINE_WEIGHT + line.text.length + (line.styled?.length ?? 0);
}

/** What the tab holds: the lines of all ports in the order of their arrival, in bounded memory. */
export class LineStore {
  readonly ports = new Map<string, Port>();
  lines: HeldLine[] = [];
  /** Oldest first, of the present server. */
  crashes: WireCrash[] = [];
  nextOrder = 0;
  #run?: string;
  /** Line numbers are only comparable from this order on. */
  #runStart = 0;

  /** Says what happened besides new lines: old ones left, or one gained a boot or a crash. */
  apply(message: StreamMessage): { trimmed: boolean; revised: boolean } {
    const firstNew = this.nextOrder;
    if (message.owner && message.owner.run !== this.#run) this.#startRun(message.owner.run);
    if (message.ports) this.#setPorts(message.ports);
    for (const batch of message.batches ?? []) this.#append(batch);
    for (const [id, text] of Object.entries(message.unfinished ?? {})) {
      this.ports.get(id)!.unfinished = text;
    }
    let revised = false;
    const attach = ({ port, line: number }: WireBoot | WireCrash, to: Partial<HeldLine>): void => {
      const line = this.find(port, number);
      if (!line) return;
      revised ||= line.order < firstNew;
      Object.assign(line, to);
    };
    for (const boot of message.boots ?? []) attach(boot, { boot });
    for (const crash of message.crashes ?? []) {
      const others = this.crashes.filter(({ port, index }) =>
        port !== crash.port || index !== crash.index
      );
      this.crashes = [...others, crash].sort((a, b) => a.time - b.time).slice(-MAX_CRASHES);
      attach(crash, { crash });
    }
    return { trimmed: this.#trim(), revised };
  }

  find(portId: string, number: number): HeldLine | undefined {
    for (let at = this.lines.length - 1; at >= 0; at--) {
      const line = this.lines[at];
      if (line.order < this.#runStart) break;
      if (line.port.id === portId && line.number <= number) {
        return line.number === number ? line : undefined;
      }
    }
  }

  clear(ports: Port[]): void {
    for (const port of ports) Object.assign(port, { floor: this.nextOrder, weight: 0 });
    this.lines = this.lines.filter(isHeld);
  }

  #startRun(run: string): void {
    this.#run = run;
    this.#runStart = this.nextOrder;
    this.crashes = [];
    for (const port of this.ports.values()) port.next = undefined;
  }

  #setPorts(listed: WirePort[]): void {
    for (const port of this.ports.values()) port.listed = false;
    for (const wire of listed) {
      const hue = String(PORT_HUES[this.ports.size % PORT_HUES.length]);
      const known = this.ports.get(wire.id) ??
        { hue, unfinished: "", received: 0, errors: 0, weight: 0, floor: 0 };
      const name = wire.alias ?? wire.path.split("/").slice(-1)[0];
      this.ports.set(
        wire.id,
        Object.assign(known, { alias: undefined }, wire, { name, listed: true }),
      );
    }
    for (const port of this.ports.values()) {
      if (port.listed) continue;
      if (port.weight === 0) this.ports.delete(port.id);
      else Object.assign(port, { state: "gone", unfinished: "" });
    }
  }

  #append({ port: id, first, time, marker, lines }: WireBatch): void {
    const port = this.ports.get(id)!;
    // After a break the server sends its buffer again, of which the tab may have a part.
    for (let at = Math.max(0, (port.next ?? 0) - first); at < lines.length; at++) {
      const { text, styled, level, tag, success, shape } = lines[at];
      const number = first + at;
      const order = this.nextOrder++;
      const line: HeldLine = {
        port,
        order,
        number,
        time,
        marker,
        text,
        styled,
        level,
        tag,
        success,
        shape,
      };
      if (port.next === undefined) line.restart = port.weight > 0;
      else if (number > port.next) line.missed = number - port.next;
      port.next = number + 1;
      port.received++;
      port.weight += weightOf(line);
      if (level === "error") port.errors++;
      this.lines.push(line);
    }
  }

  /** Takes from the largest port, so that a flood on one does not push out a quiet one's lines. */
  #trim(): boolean {
    const ports = [...this.ports.values()];
    const total = ports.reduce((sum, port) => sum + port.weight, 0);
    if (total <= MAX_WEIGHT) return false;
    const largest = ports.reduce((a, b) => b.weight > a.weight ? b : a);
    const target = Math.max(largest.weight / 2, largest.weight - (total - TRIM_TO));
    for (const line of this.lines) {
      if (largest.weight <= target) break;
      if (line.port !== largest) continue;
      largest.weight -= weightOf(line);
      largest.floor = line.order + 1;
    }
    this.lines = this.lines.filter(isHeld);
    this.#trim();
    return true;
  }
}

export function isHeld(line: HeldLine): boolean {
  return line.order >= line.port.floor;
}
