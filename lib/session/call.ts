import type { Bench, Workshop } from "../ports/port_registry.ts";
import type { Board } from "../ports/board.ts";
import { PortPolicy } from "../ports/port_policy.ts";
import type { Settings } from "../config/settings.ts";
import type { Reader } from "./bookmark.ts";

export type Answer = "approved" | "declined" | "unsupported";

/** What the client offers for one call. */
export interface Call {
  /** Aborts when the client cancels. */
  signal: AbortSignal;
  /** Asks the person. Rejects when `signal` aborts. */
  ask(message: string, signal: AbortSignal): Promise<Answer>;
  /** Set by a long call; the client is sent what it returns. */
  progress?: () => string;
}

export interface Surroundings {
  workshop: Workshop;
  /** The caller's own, which for a second server differ from the bench's. */
  settings: Settings;
  reader: Reader;
  /** Undefined when this server does not own the ports. */
  bench: Bench | undefined;
  viewerUrl: string | undefined;
}

/** All that a tool may use during one call. */
export class ToolContext {
  readonly workshop: Workshop;
  readonly settings: Settings;
  readonly reader: Reader;
  readonly ownedBench: Bench | undefined;
  readonly viewerUrl: string | undefined;

  constructor(around: Surroundings, readonly call: Call, private readonly started: number) {
    this.workshop = around.workshop;
    this.settings = around.settings;
    this.reader = around.reader;
    this.ownedBench = around.bench;
    this.viewerUrl = around.viewerUrl;
  }

  get signal(): AbortSignal {
    return this.call.signal;
  }

  /** How much longer this call may block. */
  get remainingMs(): number {
    return Math.max(0, this.started + this.workshop.limits.callMs - performance.now());
  }

  get bench(): Bench {
    if (!this.ownedBench) throw new Error("This server does not hold the ports.");
    return this.ownedBench;
  }

  /** The boards that the caller may see. */
  get boards(): Board[] {
    const { bench, settings } = this;
    if (settings.ports === bench.settings.ports || settings.ports.length === 0) return bench.boards;
    const policy = new PortPolicy(settings, this.workshop.host);
    return bench.boards.filter(({ path }) => policy.specFor(path));
  }

  findBoard(port: string): Board | undefined {
    return this.bench.find(port, this.boards);
  }

  /** The board that a `port` argument means, once its first open has finished. */
  async board(port: string = ""): Promise<Board> {
    const find = (): Board | undefined =>
      port.trim() !== "" ? this.findBoard(port) : this.#onlyBoard();
    let board = find();
    if (!board && this.settings.hotplug > 0) {
      await this.bench.scanner.scan(true);
      board = find();
    }
    if (!board) throw new Error(this.#whyNoBoard(port));
    if (board.state === "opening") await board.settled;
    return board;
  }

  /** The one board that is named, or all of them. */
  async boardOrAll(port: string = ""): Promise<Board[]> {
    if (port.trim() !== "") return [await this.board(port)];
    await Promise.all(
      this.boards.filter(({ state }) => state === "opening").map(({ settled }) => settled),
    );
    return this.boards;
  }

  #onlyBoard(): Board | undefined {
    const present = this.boards.filter(({ displaced }) => !displaced);
    return present.length === 1 ? present[0] : undefined;
  }

  #whyNoBoard(port: string): string {
    const labels = this.boards.map(({ label }) => label).join(", ");
    if (port.trim() === "" && labels) {
      return `There are several ports. Pass port as one of: ${labels}.`;
    }
    const cause = labels
      ? `No watched port is called ${JSON.stringify(port)}. Watched: ${labels}.`
      : `No port is being watched. ${this.bench.scanner.problem ?? ""}`.trim();
    return `${cause} See list_serial_ports, then call open_serial_port.`;
  }
}
