import type { PortRegistry, Workshop } from "../ports/port_registry.ts";
import type { Board } from "../ports/board.ts";
import { PortPolicy } from "../ports/port_policy.ts";
import type { Settings } from "../config/settings.ts";
import type { Reader } from "./bookmark.ts";

export type Approval = "approved" | "declined" | "unsupported";

/** What the client offers for one call. */
export interface Call {
  /** Aborts when the client cancels. */
  signal: AbortSignal;
  /** Asks the person. Rejects when `signal` aborts. */
  ask(message: string, signal: AbortSignal): Promise<Approval>;
  /** Set by a long call; the client is sent what it returns. */
  progress?: () => string;
}

export interface Overrides {
  workshop: Workshop;
  /** The caller's own, which for a second server differ from the bench's. */
  settings: Settings;
  reader: Reader;
  /** Undefined when this server does not own the ports. */
  registry: PortRegistry | undefined;
  viewerUrl: string | undefined;
}

/** All that a tool may use during one call. */
export class ToolContext {
  readonly workshop: Workshop;
  readonly settings: Settings;
  readonly reader: Reader;
  readonly ownedRegistry: PortRegistry | undefined;
  readonly viewerUrl: string | undefined;

  constructor(around: Overrides, readonly call: Call, private readonly started: number) {
    this.workshop = around.workshop;
    this.settings = around.settings;
    this.reader = around.reader;
    this.ownedRegistry = around.registry;
    this.viewerUrl = around.viewerUrl;
  }

  get signal(): AbortSignal {
    return this.call.signal;
  }

  /** How much longer this call may block. */
  get remainingMs(): number {
    return Math.max(0, this.started + this.workshop.limits.callMs - performance.now());
  }

  get registry(): PortRegistry {
    if (!this.ownedRegistry) throw new Error("This server does not hold the ports.");
    return this.ownedRegistry;
  }

  /** The boards that the caller may see. */
  get boards(): Board[] {
    const { registry, settings } = this;
    if (settings.ports === registry.settings.ports || settings.ports.length === 0) {
      return registry.boards;
    }
    const policy = new PortPolicy(settings, this.workshop.driver);
    return registry.boards.filter(({ path }) => policy.specFor(path));
  }

  findBoard(port: string): Board | undefined {
    return this.registry.find(port, this.boards);
  }

  /** The board that a `port` argument means, once its first open has finished. */
  async board(port: string = ""): Promise<Board> {
    const find = (): Board | undefined =>
      port.trim() !== "" ? this.findBoard(port) : this.#onlyBoard();
    let board = find();
    if (!board && this.settings.hotplug > 0) {
      await this.registry.scanner.scan(true);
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
      : `No port is being watched. ${this.registry.scanner.problem ?? ""}`.trim();
    return `${cause} See list_serial_ports, then call open_serial_port.`;
  }
}
