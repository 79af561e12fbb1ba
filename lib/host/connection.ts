import type { PortRegistry, Workshop } from "../ports/port_registry.ts";
import { settlesWithin } from "../common/deadline.ts";
import { messageOf } from "../common/errors.ts";
import { Listeners } from "../common/listeners.ts";
import { delay } from "../common/time.ts";
import type { Custodian, Holding, ToolRunner } from "./tool_runner.ts";
import { requireLockPermission } from "./lock_address.ts";
import type { HostClient } from "./host_client.ts";
import type { HostServer, Owned } from "./host_server.ts";

const RELEASED = "The person released the ports, and may be using them. Ask before you take " +
  "them back with open_serial_port.";
/** The lock can be bound and yet not listen, for a moment or by another program. */
const BIND_TRIES = 5;
const BIND_RETRY_MS = 50;
/** A port that will not close must not keep the lock. */
const CLOSE_PORTS_MS = 1400;

/** One process at a time holds the ports: the one that has bound the port of `SERIAL_WEB`. */
export class Ownership implements Custodian {
  /** The name that other servers and the viewer are given. */
  client = "uartlens";
  readonly #guestId = crypto.randomUUID();
  readonly #releases = new Listeners();
  #held: { server: HostServer; owned: Owned; leaving: AbortController } | undefined;
  #released = false;
  /** The latest release: first of the ports, then of the lock. */
  #lettingGo: { ports: Promise<unknown>; lock: Promise<unknown> } | undefined;

  constructor(private readonly workshop: Workshop, private readonly runner: () => ToolRunner) {}

  get registry(): PortRegistry | undefined {
    return this.#held?.owned.registry;
  }

  get viewerUrl(): string | undefined {
    return this.#held?.server.viewerUrl;
  }

  onRelease(listener: () => void): void {
    this.#releases.add(listener);
  }

  async claim(insist: boolean): Promise<Holding | { owner: HostClient }> {
    if (!this.#held?.owned.registry) {
      const { PortRegistry } = await import("../ports/port_registry.ts");
      const owner = await this.takeLock(insist);
      if (owner) return { owner };
      if (this.#held) this.#held.owned.registry ??= new PortRegistry(this.workshop);
    }
    const { registry, leaving } = this.#held?.owned ?? {};
    await registry?.ready;
    if (!registry || !leaving || leaving.aborted) throw new Error(RELEASED);
    return { registry, leaving };
  }

  /**
   * Takes the lock and opens nothing. Returns the owner instead, if there is one. After a release
   * the lock is taken only if `insist` is set.
   */
  async takeLock(insist: boolean = true): Promise<HostClient | undefined> {
    const { settings } = this.workshop;
    requireLockPermission(settings.web.port);
    const { HostServer } = await import("./host_server.ts");
    for (let tries = 1; tries <= BIND_TRIES; tries++) {
      await this.#lettingGo?.lock;
      const mayBind = insist || !this.#released;
      if (this.#held || (mayBind && this.#bind(HostServer))) return undefined;
      const { HostClient } = await import("./host_client.ts");
      const owner = await HostClient.find(settings, this.#guestId);
      // Another call of this process may have won the lock meanwhile.
      if (this.#held) return undefined;
      if (owner || !mayBind) return owner;
      if (tries > 1) await delay(BIND_RETRY_MS);
    }
    throw cannotBind(settings.web.port, "it is in use");
  }

  /** Frees every port, the page and the lock. */
  async release(): Promise<void> {
    this.#beginRelease();
    await this.#lettingGo?.lock;
  }

  /** Resolves when the ports are free. */
  #beginRelease(): Promise<unknown> {
    const held = this.#held;
    this.#held = undefined;
    this.#released = true;
    if (held) {
      held.leaving.abort(new Error(RELEASED));
      const ports = settlesWithin(CLOSE_PORTS_MS, Promise.resolve(held.owned.registry?.close()));
      const lock = ports.then(() => held.server.close()).finally(() => this.#releases.emit());
      this.#lettingGo = { ports, lock };
    }
    return Promise.resolve(this.#lettingGo?.ports);
  }

  #bind(Server: typeof HostServer): boolean {
    const { settings } = this.workshop;
    const leaving = new AbortController();
    const owned: Owned = {
      client: this.client,
      registry: undefined,
      runner: this.runner(),
      leaving: leaving.signal,
      release: () => this.#beginRelease(),
    };
    try {
      this.#held = { server: new Server(settings, owned), owned, leaving };
    } catch (error) {
      if (error instanceof Deno.errors.AddrInUse) return false;
      throw cannotBind(settings.web.port, messageOf(error));
    }
    this.#released = false;
    return true;
  }
}

function cannotBind(port: number, cause: string): Error {
  return new Error(
    `Port ${port}, the ownership lock, cannot be bound: ${cause}. Set SERIAL_WEB to a free port.`,
  );
}
