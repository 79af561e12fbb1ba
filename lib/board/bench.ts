import type { Symbols } from "../analysis/crashes/crash_report.ts";
import type { Firmware } from "../analysis/elf/firmware.ts";
import type { TopologySnapshot } from "../analysis/topology/snapshot.ts";
import { History } from "../capture/history.ts";
import { LogFolder } from "../capture/log_folder.ts";
import { PortLog } from "../capture/port_log.ts";
import { fileNameFor, TeeFile } from "../capture/tee_file.ts";
import { Listeners } from "../common/listeners.ts";
import type { Clock } from "../common/time.ts";
import type { Settings } from "../config/settings.ts";
import type { SerialHost } from "../serial/serial_host.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import { autoname } from "./autoname.ts";
import { Board } from "./board.ts";
import type { FirmwareFiles } from "./firmware_files.ts";
import { findAgain, storageNameOf } from "./identity.ts";
import type { MeshWatch } from "./mesh_watch.ts";
import { PortPolicy } from "./port_policy.ts";
import { PortScanner } from "./port_scanner.ts";

/** What a server has before it owns any port. */
export interface Workshop {
  settings: Settings;
  host: SerialHost;
  clock: Clock;
  firmwareFiles: FirmwareFiles;
  mesh: MeshWatch;
  /** The simulated boards that `--demo` adds. */
  demoPorts: readonly { path: string; alias: string }[];
  simulatedSymbols(path: string): Promise<Firmware | undefined>;
}

/** Every port that this server watches. */
export class Bench {
  readonly boards: Board[] = [];
  readonly settings: Settings;
  readonly policy: PortPolicy;
  readonly scanner: PortScanner;
  /** Resolves once the ports that were there at the start have their boards. */
  readonly ready: Promise<void>;
  readonly #workshop: Workshop;
  readonly #logFolder: LogFolder | undefined;
  readonly #changes = new Listeners();

  constructor(workshop: Workshop) {
    const { settings, host } = this.#workshop = workshop;
    this.settings = settings;
    this.policy = new PortPolicy(settings, host);
    this.scanner = new PortScanner(this, host, settings.hotplug * 1000);
    if (settings.logDir) this.#logFolder = new LogFolder(settings.logDir, settings.logMaxMb);
    for (const { path, alias } of workshop.demoPorts) {
      const board = this.add({ path }, []);
      board.alias ??= alias;
      board.open().catch(() => {});
    }
    this.ready = this.scanner.scan(true);
  }

  /** Called when a board joins, or changes its state or name. */
  onChange(listener: () => void): () => void {
    return this.#changes.add(listener);
  }

  /** The board that is this port now. Another device may have had its path before. */
  boardAt(info: SerialPortInfo): Board | undefined {
    return this.boards.find((board) => {
      const byPath = board.state === "open" || board.state === "opening" || board.isLink ||
        board.info.usbVendorId === undefined;
      if (byPath) return this.policy.names(board.path, info.path);
      const others = this.boards.filter((other) => other !== board).map((other) => other.info);
      return findAgain(board.info, [info], others) === info;
    });
  }

  /** Makes a board that is not open yet. `listing` shows whether it has a twin. */
  add(info: SerialPortInfo, listing: readonly SerialPortInfo[]): Board {
    const { settings, host, clock, mesh } = this.#workshop;
    const others = [
      ...listing.filter(({ path }) => path !== info.path),
      ...this.boards.map((board) => board.info),
    ];
    const id = unusedName(
      fileNameFor(storageNameOf(info, others)),
      (id) => this.boards.every((board) => board.id !== id),
    );
    const log = new PortLog({
      clock,
      bufferLines: settings.bufferLines,
      bufferBytes: settings.bufferBytes,
      history: this.#logFolder && new History(this.#logFolder, id),
      tee: settings.tee ? new TeeFile(settings.tee, () => board.alias ?? board.path) : undefined,
    });
    const baudRate = this.policy.specFor(info.path)?.baud ?? settings.baud;
    const options = {
      baudRate,
      dataBits: 8,
      parity: "none",
      stopBits: 1,
      flowControl: "none",
    } as const;
    const board: Board = new Board({ id, info, options, host, log });
    board.charDelayMs = settings.charDelay;
    const alias = this.policy.aliasFor(info);
    if (alias) board.alias = unusedName(alias, (name) => this.isFreeName(name));
    else if (settings.autonames.length > 0) {
      autoname(board, settings.autonames, (name) => this.isFreeName(name));
    }

    log.subscribe(({ batch }) => batch && !batch.marker && mesh.feed(id, batch));
    let capturing = false;
    board.onChange(() => {
      if (capturing !== (board.state === "open")) mesh.setCapturing(id, capturing = !capturing);
      this.scanner.schedule();
      this.#changes.emit();
    });
    this.boards.push(board);
    this.#changes.emit();
    return board;
  }

  /** Drops a board that never opened. */
  remove(board: Board): void {
    this.boards.splice(this.boards.indexOf(board), 1);
    this.#changes.emit();
  }

  isFreeName(name: string): boolean {
    return !this.boards.some(({ alias }) => alias?.toLowerCase() === name.toLowerCase());
  }

  /** The firmware that `SERIAL_ELF` gives for a board, or why it cannot be read. */
  async symbolsFor(board: Board): Promise<Symbols> {
    const firmware = await this.#workshop.simulatedSymbols(board.path);
    if (firmware) return { firmware };
    const { elf } = this.settings;
    const entry = elf.find(({ port }) => port !== undefined && this.#isCalled(board, port)) ??
      elf.find(({ port }) => port === undefined);
    return entry && await this.#workshop.firmwareFiles.load(entry.path);
  }

  /** Where several boards have had one path, that means the one that has it now. */
  find(name: string, among: readonly Board[] = this.boards): Board | undefined {
    const named = among.filter((board) => this.#isCalled(board, name));
    return named.find(({ state }) => state === "open") ?? named.at(-1);
  }

  /** Whether a name is a board's path, alias or label, in any letter case. */
  #isCalled(board: Board, name: string): boolean {
    const wanted = name.trim().toLowerCase();
    const names = [board.alias, board.path, board.label, board.path.replace(/^\/dev\//, "")];
    return names.some((known) => known?.toLowerCase() === wanted) ||
      (!/[*?]/.test(name) && this.policy.names(name.trim(), board.path));
  }

  topology(chains: number, boards: readonly Board[] = this.boards): Promise<TopologySnapshot> {
    const names = new Map(boards.map(({ id, alias, path }) => [id, alias ?? path]));
    return this.#workshop.mesh.snapshot({ chains, names });
  }

  /** Frees every port. A running operation is stopped first, so that it can tell the board. */
  async close(): Promise<void> {
    await this.scanner.stop();
    await Promise.all(this.boards.map(async (board) => {
      await board.turns.stop();
      await board.close("closed", "The server let go of its ports.");
    }));
  }
}

function unusedName(name: string, isFree: (name: string) => boolean): string {
  let candidate = name;
  for (let count = 2; !isFree(candidate); count++) candidate = `${name}.${count}`;
  return candidate;
}
