import type { Symbols } from "../analysis/crashes/crash_report.ts";
import type { Firmware } from "../firmware/firmware.ts";
import type { TopologySnapshot } from "../mesh/snapshot.ts";
import { History } from "../log/store/history.ts";
import { LogFolder } from "../log/store/log_folder.ts";
import { PortLog } from "../log/port_log.ts";
import { fileNameFor, TeeFile } from "../log/store/tee_file.ts";
import { settlesWithin } from "../common/deadline.ts";
import { Listeners } from "../common/listeners.ts";
import type { Clock } from "../common/time.ts";
import type { Settings } from "../config/settings.ts";
import type { TimeLimits } from "../config/time_limits.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import { autoname } from "./autoname.ts";
import { Board } from "./board.ts";
import type { FirmwareFiles } from "../firmware/firmware_files.ts";
import { storageNameOf } from "./identity.ts";
import type { MeshWatch } from "../mesh/mesh_watch.ts";
import { PortLocator } from "./port_locator.ts";
import { isAny, PortPolicy, spellingsOf } from "./port_policy.ts";
import { PortScanner } from "./port_scanner.ts";

/** A production line plugs in new boards all day. Past this, the longest gone is forgotten. */
const MAX_VANISHED_BOARDS = 64;
/** A remote port that is still connecting must not hold up a release. */
const CLOSE_LIMIT_MS = 1500;
const LET_GO = "The server let go of its ports.";

/** What a server has before it owns any port. */
export interface Workshop {
  settings: Settings;
  driver: SerialDriver;
  clock: Clock;
  limits: TimeLimits;
  firmwareFiles: FirmwareFiles;
  mesh: MeshWatch;
  /** The simulated boards that `--demo` adds. */
  demoPorts: readonly { path: string; alias: string }[];
  simulatedSymbols(path: string): Promise<Firmware | undefined>;
}

/** Every port that this server watches. */
export class PortRegistry {
  readonly boards: Board[] = [];
  readonly settings: Settings;
  readonly policy: PortPolicy;
  readonly locator: PortLocator;
  readonly scanner: PortScanner;
  /** Resolves once the ports that were there at the start have their boards. */
  readonly ready: Promise<void>;
  readonly #workshop: Workshop;
  readonly #logFolder: LogFolder | undefined;
  readonly #changes = new Listeners();
  #closed = false;

  constructor(workshop: Workshop) {
    const { settings, driver } = this.#workshop = workshop;
    this.settings = settings;
    this.policy = new PortPolicy(settings, driver);
    this.locator = new PortLocator(this.boards, this.policy, driver);
    this.scanner = new PortScanner(this, driver, settings.hotplug * 1000);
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

  /** Makes a board that is not open yet. `listing` shows whether it has a twin. */
  add(info: SerialPortInfo, listing: readonly SerialPortInfo[]): Board {
    if (this.#closed) throw new Error(LET_GO);
    const { settings, driver, clock, mesh } = this.#workshop;
    const vanished = this.boards.filter((board) => board.vanished);
    if (vanished.length > MAX_VANISHED_BOARDS) {
      this.remove(vanished.reduce((a, b) => a.stateSince <= b.stateSince ? a : b));
    }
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
    const board: Board = new Board({ id, info, options, driver, log });
    board.charDelayMs = settings.charDelay;
    this.#giveAlias(board);
    if (!board.alias && settings.autonames.length > 0) {
      autoname(board, settings.autonames, (name) => this.isFreeName(name));
    }

    log.subscribe(({ batch }) => batch && !batch.marker && mesh.feed(id, batch));
    let capturing = false;
    board.onChange(() => {
      if (capturing !== (board.state === "open")) mesh.setCapturing(id, capturing = !capturing);
      if (capturing) this.#settleIn(board);
      this.scanner.schedule();
      this.#changes.emit();
    });
    this.boards.push(board);
    this.#changes.emit();
    return board;
  }

  #giveAlias(board: Board): void {
    if (board.alias) return;
    const alias = this.policy.aliasFor(board.info);
    if (alias) board.alias = unusedName(alias, (name) => this.isFreeName(name));
  }

  #settleIn(board: Board): void {
    // A port that was missing at the start shows its serial number only now.
    this.#giveAlias(board);
    for (const other of this.boards) {
      if (other.state !== "open" && other.path === board.path) other.displaced = true;
    }
  }

  /** Drops a board that is not open. Its files stay. */
  remove(board: Board): void {
    const index = this.boards.indexOf(board);
    if (index < 0) return;
    this.boards.splice(index, 1);
    board.retire(board.problem?.message ?? "It is no longer watched.");
    this.#changes.emit();
  }

  isFreeName(name: string): boolean {
    return !isAny(this.boards.map(({ alias }) => alias), name);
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
    // Following links takes system calls, so the names that are known come first.
    let named = among.filter((board) => isKnownAs(board, name));
    if (named.length === 0) named = among.filter((board) => this.#isCalled(board, name));
    const present = named.filter(({ displaced }) => !displaced);
    return present.find(({ alias, path }) => alias === name || path === name) ?? present[0] ??
      named.at(-1);
  }

  #isCalled(board: Board, name: string): boolean {
    return isKnownAs(board, name) ||
      (!/[*?]/.test(name) && this.policy.names(name.trim(), board.path));
  }

  topology(chains: number, boards: readonly Board[] = this.boards): Promise<TopologySnapshot> {
    const names = new Map(boards.map(({ id, alias, path }) => [id, alias ?? path]));
    return this.#workshop.mesh.snapshot({ chains, names });
  }

  /** Frees every port. A running operation is stopped first, so that it can tell the board. */
  async close(): Promise<void> {
    this.#closed = true;
    this.scanner.stop();
    const closing = this.boards.map(async (board) => {
      await board.turns.stop();
      await board.retire(LET_GO);
    });
    await settlesWithin(CLOSE_LIMIT_MS, Promise.all(closing));
  }
}

/** Whether a name is a board's path, alias or label, in any letter case. */
function isKnownAs({ alias, info, label }: Board, name: string): boolean {
  return isAny([alias, label, ...spellingsOf(info)], name);
}

function unusedName(name: string, isFree: (name: string) => boolean): string {
  let candidate = name;
  for (let count = 2; !isFree(candidate); count++) candidate = `${name}.${count}`;
  return candidate;
}
