import { Listeners } from "../common/listeners.ts";
import type { Clock } from "../common/time.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { ProjectBoard } from "../config/project.ts";
import type { Settings } from "../config/settings.ts";
import { Secrets } from "../log/capture/secrets.ts";
import { PortLog } from "../log/port_log.ts";
import { History } from "../log/store/history.ts";
import { LogFolder } from "../log/store/log_folder.ts";
import { fileNameFor, TeeFile } from "../log/store/tee_file.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import { autoname } from "./preferences/autoname.ts";
import { Board } from "./board.ts";
import { formerStorageNameOf, storageNameOf } from "./identity.ts";
import { PortLocator } from "./port_locator.ts";
import { isAny } from "./port_policy.ts";
import { PortScanner } from "./port_scanner.ts";
import type { PortUser } from "./port_user.ts";
import { applyEntry, applyGivenRate } from "./preferences/project_boards.ts";
import { usbIdOf } from "./usb_devices.ts";

/** A production line plugs in new boards all day. Past this, the longest gone is forgotten. */
const MAX_VANISHED_BOARDS = 64;
/** A remote port that is still connecting must not hold up a release. */
const CLOSE_LIMIT_MS = 1500;
/** A new rate waits for a write that is under way, and the next call does not. */
const CHANGE_MS = 300;
const LET_GO = "The server let go of its ports.";
const UNWANTED = "The last session that used it has ended.";
const LEFT_PROJECT = "It is no longer in the project file.";
const FRAME = { dataBits: 8, parity: "none", stopBits: 1, flowControl: "none" } as const;

/** Every port that the host watches. Each is open for as long as one of its users wants it. */
export class PortRegistry {
  readonly boards: Board[] = [];
  readonly users: PortUser[] = [];
  readonly secrets: Secrets = new Secrets();
  readonly locator: PortLocator;
  readonly scanner: PortScanner;
  readonly #clock: Clock;
  readonly #logFolders = new Map<string, LogFolder>();
  readonly #changes = new Listeners();
  /** A session's first command must not go out before its rate is set. */
  readonly #rateChanges = new Set<Promise<void>>();
  #closed = false;

  constructor(readonly driver: SerialDriver, clock: Clock) {
    this.#clock = clock;
    this.locator = new PortLocator(this.boards, driver);
    this.scanner = new PortScanner(this, driver);
  }

  /** Called when a board joins or leaves, or changes its state, settings or name. */
  onChange(listener: () => void): () => void {
    return this.#changes.add(listener);
  }

  /** Resolves once the user's ports have their boards. `first` runs before any of them opens. */
  async join(user: PortUser, first: () => Promise<void>): Promise<void> {
    this.users.push(user);
    await first().catch(() => {});
    await this.scanner.scan(user);
    await settlesWithin(CHANGE_MS, Promise.all(this.#rateChanges));
  }

  /** Closes the ports that no other user wants or has used. */
  async leave(user: PortUser): Promise<void> {
    const index = this.users.indexOf(user);
    if (index < 0) return;
    this.users.splice(index, 1);
    for (const [board, isWanted] of user.wants) {
      const heirs = this.users.filter(({ used, wants }) => used.has(board) && !wants.has(board));
      for (const heir of isWanted ? heirs : []) this.want(board, heir);
    }
    await Promise.all(user.wants.keys().map((board) => this.#closeIfUnwanted(board, UNWANTED)));
  }

  /** Puts a new version of a user's project file in force. */
  async setProject(user: PortUser, project: readonly ProjectBoard[]): Promise<void> {
    const { policy, entries, aliases, wants } = user;
    policy.project = project;
    const changes = [...wants.keys()].flatMap((board) => {
      const before = entries.get(board);
      const applying = applyEntry(board, user, this.usersOf(board));
      if (entries.get(board)?.alias !== before?.alias) this.#takeAlias(board, user);
      if (!before || entries.has(board) || policy.restricted || usbIdOf(board.info)) {
        return applying;
      }
      wants.delete(board);
      aliases.delete(board);
      return [applying, this.#closeIfUnwanted(board, LEFT_PROJECT)];
    });
    // Only now, since two boards may have traded names.
    for (const board of wants.keys()) this.#giveAlias(board, user);
    await settlesWithin(CHANGE_MS, Promise.all(changes));
    await this.scanner.scan(user);
  }

  async #closeIfUnwanted(board: Board, reason: string): Promise<void> {
    if (this.usersOf(board).length > 0) return;
    await board.turns.stop();
    const isIdle = board.state !== "closed" && this.usersOf(board).length === 0;
    if (isIdle) await board.close("closed", reason);
  }

  usersOf(board: Board): PortUser[] {
    return this.users.filter(({ wants }) => wants.get(board));
  }

  /** The boards that a user may reach, without those that only ended sessions had. */
  boardsOf(user: PortUser): Board[] {
    return this.boards.filter((board) =>
      user.wants.has(board) ||
      (this.users.some(({ wants }) => wants.has(board)) && user.mayReach(board))
    );
  }

  /** Makes a board that is not open yet, with a user's settings. `listing` shows its twins. */
  add(
    info: SerialPortInfo,
    listing: readonly SerialPortInfo[],
    user: PortUser,
    saved?: PortLog,
  ): Board {
    if (this.#closed) throw new Error(LET_GO);
    const vanished = this.boards.filter((board) => board.vanished);
    if (vanished.length > MAX_VANISHED_BOARDS) {
      this.remove(vanished.reduce((a, b) => a.stateSince <= b.stateSince ? a : b));
    }
    const others = [
      ...listing.filter(({ path }) => path !== info.path),
      ...this.boards.map((board) => board.info),
    ];
    const isFree = (id: string): boolean =>
      this.boards.every((board) => board.id !== id && board.log.history?.name !== id);
    const id = unusedName(fileNameFor(storageNameOf(info, others)), isFree);
    const { settings } = user;
    const folder = this.logFolderFor(settings);
    const former = formerStorageNameOf(info, others, this.driver.resolve(info.path) ?? info.path);
    if (former && isFree(fileNameFor(former))) folder?.rename(fileNameFor(former), id);
    const log = saved ?? new PortLog({
      ...settings,
      clock: this.#clock,
      secrets: this.secrets,
      history: folder && new History(folder, id),
    });
    const options = optionsFor(info, user);
    // A port that was missing at the start shows only then which device's log it goes on with.
    const onOpen = async (found: SerialPortInfo): Promise<void> => {
      if (!folder || usbIdOf(board.info) || !usbIdOf(found)) return;
      const twins = (await this.scanner.list()).filter(({ path }) => path !== found.path);
      const name = fileNameFor(storageNameOf(found, twins));
      if (isFree(name)) await log.moveTo(new History(folder, name));
    };
    const board = new Board({ id, info, options, driver: this.driver, log, onOpen });
    this.want(board, user);
    let wasOpen = false;
    board.onChange(() => {
      const hasOpened = !wasOpen && board.state === "open";
      wasOpen = board.state === "open";
      const users = this.usersOf(board);
      // An entry may go by a serial number or an alias that the board has only now.
      for (const one of users) if (!one.entries.has(board)) applyEntry(board, one, users);
      if (hasOpened) this.#settleIn(board);
      const { path, alias, info: { serialNumber } } = board;
      // Most folders are named after the path, which then says all.
      if (alias || log.history?.name !== fileNameFor(path)) {
        log.history?.callIt({ path, alias, serialNumber });
      }
      this.scanner.schedule();
      this.#changes.emit();
    });
    this.boards.push(board);
    this.#changes.emit();
    return board;
  }

  /** Notes that a user wants a board open, and adds what its settings ask of it. */
  want(board: Board, user: PortUser): void {
    const isNew = !user.wants.has(board);
    user.wants.set(board, true);
    if (!isNew) return;
    const { tee, charDelay, autonames, bufferLines, encoding } = user.settings;
    const { tees, buffer } = board.log;
    if (tee && !tees.some(({ template }) => template === tee)) {
      tees.push(new TeeFile(tee, () => board.alias ?? board.path));
    }
    buffer.capacity = Math.max(buffer.capacity, bufferLines);
    board.prefer({ charDelayMs: board.charDelayMs ?? charDelay });
    board.prefer({ encoding: board.preferences.encoding ?? encoding });
    this.#track(applyEntry(board, user, this.usersOf(board)));
    this.#giveAlias(board, user);
    if (!board.alias && autonames.length > 0) {
      autoname(board, autonames, (name) => this.isFreeName(name));
    }
  }

  /** Has a board for a port that a user's settings ask for, and opens it if it is closed. */
  provide(
    info: SerialPortInfo,
    listing: readonly SerialPortInfo[],
    user: PortUser,
    twins: readonly SerialPortInfo[],
  ): Board {
    const known = this.locator.boardAt(info, listing);
    const board = known ?? this.add(info, twins, user);
    const others = known ? this.usersOf(board) : [];
    this.want(board, user);
    if (others.length === 0) board.open(info, optionsFor(info, user)).catch(() => {});
    else this.#track(applyGivenRate(board, user, others));
    return board;
  }

  /** Drops a board that is not open. Its files stay. */
  remove(board: Board): void {
    const index = this.boards.indexOf(board);
    if (index < 0) return;
    this.boards.splice(index, 1);
    for (const { wants } of this.users) wants.delete(board);
    board.retire(board.problem?.message ?? "It is no longer watched.");
    this.#changes.emit();
  }

  isFreeName(name: string): boolean {
    return !isAny(this.boards.map(({ alias }) => alias), name);
  }

  /** Frees every port. A running operation is stopped first, so that it can tell the board. */
  async close(): Promise<void> {
    this.#closed = true;
    this.scanner.stop();
    const closing = this.boards.map(async (board) => {
      await board.turns.stop();
      await board.retire(LET_GO);
      await board.log.close();
    });
    await settlesWithin(CLOSE_LIMIT_MS, Promise.all(closing));
  }

  logFolderFor({ logDir, logMaxMb }: Settings): LogFolder | undefined {
    if (!logDir) return undefined;
    return this.#logFolders.getOrInsertComputed(logDir, () => new LogFolder(logDir, logMaxMb));
  }

  #track(change: Promise<void>): void {
    this.#rateChanges.add(change);
    change.finally(() => this.#rateChanges.delete(change));
  }

  #giveAlias(board: Board, { policy, entries, aliases }: PortUser): void {
    const alias = aliases.get(board) ?? policy.aliasFor(board.info, entries.get(board));
    if (!alias) return;
    aliases.set(board, alias);
    if (!board.alias) board.prefer({ alias: unusedName(alias, (name) => this.isFreeName(name)) });
  }

  /** Makes way for the name that a user's project file now gives, unless a setting names it. */
  #takeAlias(board: Board, user: PortUser): void {
    if (user.policy.aliasFor(board.info, user.entries.get(board)) === user.aliases.get(board)) {
      return;
    }
    user.aliases.delete(board);
    const isInUse = this.users.some(({ aliases }) => aliases.get(board) === board.alias);
    if (!isInUse) board.prefer({ alias: null });
  }

  #settleIn(board: Board): void {
    // A port that was missing at the start shows its serial number only now.
    for (const user of this.usersOf(board)) this.#giveAlias(board, user);
    for (const other of this.boards) {
      if (other.state !== "open" && other.path === board.path) other.markDisplaced();
    }
  }
}

function optionsFor(info: SerialPortInfo, user: PortUser): Board["options"] {
  return { baudRate: user.rateFor(info), ...FRAME };
}

function unusedName(name: string, isFree: (name: string) => boolean): string {
  let candidate = name;
  for (let count = 2; !isFree(candidate); count++) candidate = `${name}.${count}`;
  return candidate;
}
