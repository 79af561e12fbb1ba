import { Bench, type Workshop } from "../board/bench.ts";
import { messageOf } from "../common/errors.ts";
import { Listeners } from "../common/listeners.ts";
import { delay } from "../common/time.ts";
import { isGranted, permissionError } from "../serial/permissions.ts";
import type { Custodian } from "../tools/tool_runner.ts";
import type { GuestCalls } from "./guest_calls.ts";
import { OwnerClient } from "./owner_client.ts";
import { HOSTNAME, type Owned, OwnerServer } from "./owner_server.ts";

const RELEASED = "The person released the ports, and may be using them. Ask before you take " +
  "them back with open_serial_port.";
/** An owner may be letting go just as it is asked. */
const TRIES = 5;

/** One process at a time holds the ports: the one that has bound the port of `SERIAL_WEB`. */
export class Ownership implements Custodian {
  /** The name that other servers and the viewer are given. */
  client = "uartlens";
  readonly #guestId = crypto.randomUUID();
  readonly #releases = new Listeners();
  #held: { server: OwnerServer; owned: Owned } | undefined;
  #released = false;
  /** The release that is under way: first of the ports, then of the lock. */
  #leaving: { ports: Promise<unknown>; lock: Promise<unknown> } | undefined;

  constructor(private readonly workshop: Workshop, private readonly guests: GuestCalls) {}

  get bench(): Bench | undefined {
    return this.#held?.owned.bench;
  }

  get viewerUrl(): string | undefined {
    return this.#held?.server.viewerUrl;
  }

  onRelease(listener: () => void): void {
    this.#releases.add(listener);
  }

  async claim(
    insist: boolean,
  ): Promise<{ bench: Bench } | { owner: OwnerClient } | { released: string }> {
    if (this.#released && !insist) {
      await this.#leaving?.lock;
      const owner = await OwnerClient.find(this.workshop.settings, this.#guestId);
      return owner ? { owner } : { released: RELEASED };
    }
    const owner = await this.takeLock();
    if (owner) return { owner };
    const bench = this.#held!.owned.bench ??= new Bench(this.workshop);
    await bench.ready;
    return { bench };
  }

  /** Takes the lock and opens nothing. Returns the owner instead, if there is one. */
  async takeLock(): Promise<OwnerClient | undefined> {
    const { settings } = this.workshop;
    for (let tries = 1; !this.#held; tries++) {
      await this.#leaving?.lock;
      if (this.#held || this.#bind()) break;
      const owner = await OwnerClient.find(settings, this.#guestId).catch((error) => {
        if (tries > 1 || /suspended/.test(error.message)) throw error;
      });
      if (owner) return owner;
      if (tries === TRIES) {
        throw new Error(
          `Port ${settings.web.port} cannot be bound. Set SERIAL_WEB to a free port.`,
        );
      }
      await delay(50);
    }
  }

  /** Frees every port, the page and the lock. */
  async release(): Promise<void> {
    await this.#beginRelease();
    await this.#leaving?.lock;
  }

  #beginRelease(): Promise<unknown> | undefined {
    const held = this.#held;
    if (held) {
      this.#held = undefined;
      this.#released = true;
      const ports = Promise.resolve(held.owned.bench?.close());
      const lock = ports.finally(() => held.server.close()).finally(() => this.#releases.emit());
      this.#leaving = { ports, lock };
    }
    return this.#leaving?.ports;
  }

  #bind(): boolean {
    const { settings } = this.workshop;
    if (!isGranted({ name: "net", host: `${HOSTNAME}:${settings.web.port}` })) {
      throw permissionError("The ownership lock", `--allow-net=${HOSTNAME}`);
    }
    const release = async (): Promise<void> => void await this.#beginRelease();
    const owned: Owned = { client: this.client, bench: undefined, guests: this.guests, release };
    try {
      this.#held = { server: new OwnerServer(settings, owned), owned };
    } catch (error) {
      if (error instanceof Deno.errors.AddrInUse) return false;
      throw new Error(
        `Cannot bind port ${settings.web.port}: ${
          messageOf(error)
        }. Set SERIAL_WEB to another port.`,
      );
    }
    this.#released = false;
    return true;
  }
}
