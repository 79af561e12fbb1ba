import type { TimeBound } from "../common/waiting.ts";
import type { Settings } from "../config/settings.ts";
import { type Board, labelsOf } from "../ports/board.ts";
import type { PortRegistry } from "../ports/port_registry.ts";
import type { Bookmark } from "./bookmark.ts";
import { openProjectBoard } from "./port_admission.ts";
import type { Session } from "./session.ts";

/** One tool call of a session: all that a tool may use. */
export class Call implements TimeBound {
  /** What a long call tells its client meanwhile. */
  progress = (): string => "waiting";
  readonly #deadline: number;

  /** `signal` aborts when the client cancels. It has run for `earlierMs` under an earlier host. */
  constructor(
    readonly session: Session,
    readonly signal: AbortSignal,
    remainingMs: number,
    readonly earlierMs: number = 0,
  ) {
    this.#deadline = performance.now() + remainingMs;
  }

  get settings(): Settings {
    return this.session.settings;
  }

  /** How much longer this call may block. */
  get remainingMs(): number {
    return Math.max(0, this.#deadline - performance.now());
  }

  /** The time of day, as the logs have it. */
  get now(): number {
    return this.session.environment.clock();
  }

  get registry(): PortRegistry {
    if (!this.session.hosting) throw new Error("No process holds the ports.");
    return this.session.hosting.registry;
  }

  get boards(): Board[] {
    return this.session.boards;
  }

  bookmark(board: Board): Bookmark {
    return this.session.bookmark(board);
  }

  findBoard(port: string): Board | undefined {
    return this.session.find(port, this.boards);
  }

  /** The board that a `port` argument means, once its first open has finished. */
  async board(port: string = ""): Promise<Board> {
    const find = (): Board | undefined =>
      port.trim() !== "" ? this.findBoard(port) : this.onlyBoard;
    let board = find();
    if (!board && this.settings.hotplug > 0) {
      await this.registry.scanner.scan(this.session);
      board = find();
    }
    if (!board && port.trim() !== "") {
      await this.registry.scanner.openNamed(this.session, port);
      board = find();
    }
    board ??= await openProjectBoard(this, port);
    if (!board) {
      const unnamed = await this.registry.scanner.describeUnnamed(this.session);
      throw new Error(`${this.#whyNoBoard(port)} ${unnamed ?? ""}`.trim());
    }
    if (!this.session.passive) this.session.used.add(board);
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

  /** The board that is meant where none is named. Its own come before those of other sessions. */
  get onlyBoard(): Board | undefined {
    const own = this.boards.filter((board) => this.session.wants.has(board));
    const present = (own.length > 0 ? own : this.boards).filter(({ displaced }) => !displaced);
    return present.length === 1 ? present[0] : undefined;
  }

  #whyNoBoard(port: string): string {
    const labels = labelsOf(this.boards);
    if (port.trim() === "" && labels) {
      return `There are several ports. Pass port as one of: ${labels}.`;
    }
    const cause = labels
      ? `No watched port is called ${JSON.stringify(port)}. Watched: ${labels}.`
      : `No port is being watched. ${this.registry.scanner.problem ?? ""}`.trim();
    return `${cause} See list_serial_ports, then call open_serial_port.`;
  }
}
