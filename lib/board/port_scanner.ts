import { messageOf } from "../common/errors.ts";
import type { SerialHost } from "../serial/serial_host.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import type { Bench } from "./bench.ts";
import type { Board } from "./board.ts";
import { findAgain } from "./identity.ts";
import { isBarePseudoTerminal, isUrl } from "./port_policy.ts";

/** A new node may vanish again or lack its permissions until its driver has settled. */
const SETTLE_MS = 250;

/** How long to wait before the next try at a port that has been away for so long. */
function retryGapMs({ problem, stateSince, path }: Board): number {
  const away = performance.now() - stateSince;
  if (isUrl(path)) return Math.min(2000, Math.max(50, away / 10));
  if (problem?.fault === "lost" || problem?.fault === "missing") return away < 60_000 ? 25 : 100;
  return away < 5000 ? 100 : 1000;
}

/** Keeps the bench in step with the machine: new ports join, lost ones come back, dead ones close. */
export class PortScanner {
  /** Why the last listing failed. */
  problem: string | undefined;
  readonly #firstSeen = new Map<string, number>();
  readonly #lastTry = new WeakMap<Board, number>();
  /** For boards that were in the listing, in how many scans since they have not been. */
  readonly #absences = new WeakMap<Board, number>();
  readonly #retrying = new WeakSet<Board>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #scanning: Promise<void> = Promise.resolve();
  #nextDiscovery = 0;
  #stopped = false;

  constructor(
    private readonly bench: Bench,
    private readonly host: SerialHost,
    private readonly intervalMs: number,
  ) {}

  /** `now` adds new ports without waiting for them to settle. */
  scan(now: boolean = false): Promise<void> {
    return this.#scanning = this.#scanning.then(async () => {
      if (this.#stopped) return;
      await this.#scan(now).catch((error) => this.problem = messageOf(error));
      this.schedule();
    });
  }

  /** Called when a board's state changes, since a lost one is looked for more often. */
  schedule(): void {
    clearTimeout(this.#timer);
    const gaps = this.#awaited().map(retryGapMs);
    const gap = Math.min(this.#nextDiscovery - performance.now(), ...gaps);
    if (gap < Infinity && !this.#stopped) {
      this.#timer = setTimeout(() => this.scan(), Math.max(0, gap));
    }
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    await this.#scanning;
  }

  /** Never rejects: ports that are named in the settings work without a listing. */
  async list(): Promise<SerialPortInfo[]> {
    try {
      const listing = await this.host.list();
      this.problem = undefined;
      return listing;
    } catch (error) {
      this.problem = messageOf(error);
      return [];
    }
  }

  #awaited(): Board[] {
    return this.bench.boards.filter(({ state, path, gaps }) =>
      state === "waiting" && !(gaps.count > 0 && isBarePseudoTerminal(path))
    );
  }

  async #scan(now: boolean): Promise<void> {
    const discover = now || performance.now() >= this.#nextDiscovery - 1;
    const { settings, policy } = this.bench;
    const onlyUrls = policy.restricted && settings.ports.every(({ path }) => isUrl(path));
    const needsListing = discover ||
      this.#awaited().some(({ info }) => info.usbVendorId !== undefined);
    const listing = needsListing && !onlyUrls ? await this.list() : [];
    const spokenFor = this.#reconnect(listing);
    if (!discover) return;
    this.#nextDiscovery = performance.now() + (this.intervalMs || Infinity);
    if (this.problem === undefined) this.#closeDeadHandles(listing);
    if (this.bench.boards.some(({ state }) => state === "lent")) return;
    this.#addNewPorts(
      (await policy.wanted(listing)).filter(({ path }) => !spokenFor.has(path)),
      now,
    );
  }

  /** Returns the paths that belong, or may belong, to boards that are away. */
  #reconnect(listing: SerialPortInfo[]): Set<string> {
    const spokenFor = new Set<string>();
    for (const board of this.#awaited()) {
      const info = this.locate(board, listing.filter(({ path }) => !spokenFor.has(path)));
      if (!info) continue;
      spokenFor.add(info.path);
      const sinceLastTry = performance.now() - (this.#lastTry.get(board) ?? -Infinity);
      if (this.#retrying.has(board) || sinceLastTry < retryGapMs(board) - 5) continue;
      this.#retrying.add(board);
      board.retry(info).then(() => {
        this.#lastTry.set(board, performance.now());
        this.#retrying.delete(board);
      });
    }
    return spokenFor;
  }

  /** Where a board that is not open can be found now. */
  locate(board: Board, listing: SerialPortInfo[]): SerialPortInfo | undefined {
    const others = this.bench.boards.filter((other) => other !== board);
    const node = this.host.resolve(board.path);
    // A link, an address or a plain UART is its own identity.
    if (board.info.usbVendorId === undefined || board.isLink) {
      const there = node !== undefined || board.gaps.count === 0;
      return there ? this.bench.policy.describe(board.path, listing) ?? board.info : undefined;
    }
    const held = others.filter(({ state }) => state === "open").map(({ path }) =>
      this.host.resolve(path)
    );
    const unclaimed = listing.filter(({ path }) => !held.includes(this.host.resolve(path) ?? path));
    const found = findAgain(board.info, unclaimed, others.map(({ info }) => info));
    if (found !== "ambiguous") return found;
    const message = "It cannot be told from its twin, so that one joins as a new port.";
    board.problem = { fault: "missing", message };
  }

  #closeDeadHandles(listing: SerialPortInfo[]): void {
    for (const board of this.bench.boards) {
      const absences = this.#absences.get(board);
      const listed = listing.find(({ path }) => path === board.path);
      if (board.state !== "open" || (absences === undefined && !listed)) continue;
      this.#absences.set(board, listed ? 0 : absences! + 1);
      // One listing may be wrong while a hub enumerates.
      if (!listed && absences! > 0) {
        board.close("waiting", `${board.path} left the port listing.`, "lost");
      }
    }
  }

  #addNewPorts(wanted: SerialPortInfo[], now: boolean): void {
    const candidates = wanted.filter((info) =>
      !this.bench.boardAt(info) && !this.bench.policy.reasonToLeave(info)
    );
    for (const path of this.#firstSeen.keys()) {
      if (!candidates.some((info) => info.path === path)) this.#firstSeen.delete(path);
    }
    for (const info of candidates) {
      const firstSeen = this.#firstSeen.get(info.path) ?? performance.now();
      if (now || performance.now() - firstSeen >= SETTLE_MS - 5) {
        if (!this.bench.boardAt(info)) this.bench.add(info, wanted).open().catch(() => {});
      } else {
        this.#firstSeen.set(info.path, firstSeen);
        this.#nextDiscovery = Math.min(this.#nextDiscovery, firstSeen + SETTLE_MS);
      }
    }
  }
}
