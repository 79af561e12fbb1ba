import { messageOf } from "../common/errors.ts";
import { limitGarbage } from "../common/garbage.ts";
import { shorten } from "../common/text.ts";
import { isUrl } from "../serial/port_url.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import type { PortRegistry } from "./port_registry.ts";
import type { Board } from "./board.ts";
import { looksAlike } from "./identity.ts";
import { isKnownByPath } from "./port_locator.ts";
import type { PortUser } from "./port_user.ts";
import { Reconnector } from "./reconnector.ts";
import { SETTLE_MS } from "./unasked_ports.ts";

/** A port that a user's settings ask for. */
interface Wish {
  user: PortUser;
  info: SerialPortInfo;
}

/** Keeps the registry in step with the machine: new ports join, lost ones come back, dead ones close. */
export class PortScanner {
  /** Why the last listing failed. */
  problem: string | undefined;
  readonly #reconnector: Reconnector;
  /** Since when each new port has been there, and each open board's port has not. */
  #arrivals = new Map<string, number>();
  #departures = new Map<Board, number>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #scanning: Promise<void> = Promise.resolve();
  #nextDiscovery = 0;
  #stopped = false;
  #pauses = 0;

  constructor(
    private readonly registry: PortRegistry,
    private readonly driver: SerialDriver,
  ) {
    this.#reconnector = new Reconnector(registry, () => this.schedule());
  }

  /** The ports of a user that asks `now` are added without waiting for them to settle. */
  scan(now?: PortUser): Promise<void> {
    return this.#scanning = this.#scanning.then(async () => {
      if (this.#stopped) return;
      await this.#scan(now).catch((error) => this.problem = messageOf(error));
      limitGarbage();
      this.schedule();
    });
  }

  /** Opens the port that a name means, if it was only waiting to be named. */
  async openNamed(user: PortUser, name: string): Promise<void> {
    const found = user.passive ? undefined : await this.findUnopened(user, name);
    if (!found) return;
    user.unasked.noteNamed(found.info, found.listing);
    await this.scan(user);
  }

  /** The port that a name means, if it waits for a call to name it. */
  async findUnopened(
    user: PortUser,
    name: string,
  ): Promise<{ info: SerialPortInfo; listing: SerialPortInfo[] } | undefined> {
    const listing = await this.list();
    const info = await user.policy.lookUp(name, listing) ??
      listing.find(({ path }) => !/[*?]/.test(name) && user.policy.names(name.trim(), path));
    return info && user.waitsForItsName(info, listing) ? { info, listing } : undefined;
  }

  /** Says which ports wait for a user to name them, if any do. */
  async describeUnnamed(user: PortUser): Promise<string | undefined> {
    if (user.passive || user.settings.ports.length > 0) return undefined;
    const listing = await this.list();
    const labels = listing.filter((info) =>
      user.waitsForItsName(info, listing) && !this.registry.locator.boardAt(info, listing)
    ).map((info) => user.policy.aliasFor(info) ?? info.path);
    if (labels.length === 0) return undefined;
    return `Not opened, since opening can reset a device: ${shorten(labels.join(", "), 400)}. ` +
      "Each opens when a call names it as port.";
  }

  /** Resolves once a `waiting` board has been looked for and, if it is there, tried. */
  async bringBack(board: Board): Promise<void> {
    this.#reconnector.hurry(board);
    await this.scan();
    await board.settled;
  }

  /** Called when a board's state changes, since a lost one is looked for more often. */
  schedule(): void {
    clearTimeout(this.#timer);
    const gap = Math.min(this.#nextDiscovery, this.#reconnector.nextDue) - performance.now();
    if (gap < Infinity && !this.#stopped) {
      this.#timer = setTimeout(() => this.scan(), Math.max(1, gap));
    }
  }

  /** Keeps new ports from opening while one that has no board is lent. Returns the way to go on. */
  pause(): () => void {
    this.#pauses++;
    return () => this.#pauses--;
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  /** Never rejects: ports that are named in the settings work without a listing. */
  async list(): Promise<SerialPortInfo[]> {
    const hasOnlyUrls = ({ settings: { ports }, passive }: PortUser): boolean =>
      passive || (ports.length > 0 && ports.every(({ path }) => isUrl(path)));
    if (this.registry.users.every(hasOnlyUrls)) return [];
    try {
      const listing = await this.driver.list();
      this.problem = undefined;
      for (const { unasked } of this.registry.users) unasked.see(listing);
      return listing;
    } catch (error) {
      this.problem = messageOf(error);
      return [];
    }
  }

  async #scan(now: PortUser | undefined): Promise<void> {
    const discover = now || performance.now() >= this.#nextDiscovery - 2;
    const users = this.registry.users.filter(({ passive }) => !passive);
    const interval = Math.min(...users.map(({ settings }) => settings.hotplug * 1000 || Infinity));
    if (discover) this.#nextDiscovery = performance.now() + interval;
    const due = this.#reconnector.due();
    const listing = discover || due.some((board) => this.#needsListing(board))
      ? await this.list()
      : [];
    if (this.#stopped) return;
    for (const board of due) this.#reconnector.lookFor(board, listing);
    if (!discover) return;
    this.#closeDeadHandles(this.problem === undefined ? listing : undefined);
    if (users.some(({ unasked }) => unasked.isUnsure)) {
      this.#nextDiscovery = Math.min(this.#nextDiscovery, performance.now() + SETTLE_MS);
    }
    const seekers = users.filter((user) => user === now || user.settings.hotplug > 0);
    const wishes = await Promise.all(
      seekers.map(async (user) =>
        (await user.policy.wanted(listing)).map((info) => ({ user, info }))
      ),
    );
    this.#addNewPorts(wishes.flat(), listing, now);
  }

  /** A path that leads nowhere is cheaper to see than a listing. */
  #needsListing(board: Board): boolean {
    if (isUrl(board.path)) return false;
    return !isKnownByPath(board) || this.driver.resolve(board.path) !== undefined;
  }

  #closeDeadHandles(listing: SerialPortInfo[] | undefined): void {
    const { boards, locator } = this.registry;
    const gone = boards.filter((board) =>
      board.state === "open" && !locator.isInPlace(board, listing)
    );
    // What was seen of an earlier connection says nothing about this one.
    for (const [board, since] of this.#departures) {
      if (board.stateSince > since) this.#departures.delete(board);
    }
    this.#departures = sinceWhen(gone, this.#departures);
    // One listing may be wrong while a hub enumerates.
    for (const board of this.#settled(this.#departures)) {
      board.close("waiting", `${board.path} left the port listing.`, "lost");
    }
  }

  #addNewPorts(wishes: Wish[], listing: SerialPortInfo[], now: PortUser | undefined): void {
    const { boards, locator, users } = this.registry;
    // A flasher may be waiting for the very port that appears during its loan.
    const paused = this.#pauses > 0 || boards.some(({ state }) => state === "lent");
    const isUnmet = ({ user, info }: Wish): boolean => {
      const board = locator.boardAt(info, listing);
      if (board ? user.wants.has(board) : paused || this.#isInFlux(info)) return false;
      if (board?.state !== "open" && user.waitsForItsName(info, listing)) return false;
      return !this.#stopped && users.includes(user) && !user.policy.reasonToLeave(info);
    };
    const unmet = wishes.filter(isUnmet);
    const arriving = unmet.filter(({ user }) => user !== now).map(({ info }) => info.path);
    this.#arrivals = sinceWhen(arriving, this.#arrivals);
    const settled = this.#settled(this.#arrivals);
    for (const wish of unmet) {
      // Two links may lead to one port.
      if ((wish.user === now || settled.includes(wish.info.path)) && isUnmet(wish)) {
        this.registry.provide(wish.info, listing, wish.user, wishes.map(({ info }) => info));
      }
    }
  }

  /** Its node has not come yet, or it may be a board whose dead handle is still to be closed. */
  #isInFlux(info: SerialPortInfo): boolean {
    if (info.usbVendorId === undefined) return false;
    return this.driver.resolve(info.path) === undefined ||
      this.#departures.keys().some((board) => looksAlike(board.info, info));
  }

  /** Those that have been so for long enough. For the others it brings the next scan forward. */
  #settled<Key>(since: Map<Key, number>): Key[] {
    return [...since].flatMap(([key, time]) => {
      if (performance.now() >= time + SETTLE_MS - 5) return [key];
      this.#nextDiscovery = Math.min(this.#nextDiscovery, time + SETTLE_MS);
      return [];
    });
  }
}

function sinceWhen<Key>(keys: Key[], earlier: Map<Key, number>): Map<Key, number> {
  return new Map(keys.map((key) => [key, earlier.get(key) ?? performance.now()]));
}
