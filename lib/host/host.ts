import { resolve } from "node:path";
import { PERSON } from "../analysis/line.ts";
import { NO_CONTEXT } from "../common/rpc.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { Settings } from "../config/settings.ts";
import { MeshWatch } from "../mesh/mesh_watch.ts";
import type { Board } from "../ports/board.ts";
import { PortRegistry } from "../ports/port_registry.ts";
import type { Person } from "../session/person/person.ts";
import type { Environment, Session } from "../session/session.ts";
import { HostedSession } from "./hosted_session.ts";
import type { SessionEnd } from "./link.ts";
import { feedMesh } from "./mesh_feed.ts";

/** A port that will not close must not keep the lock. */
const CLOSE_PORTS_MS = 1400;
/** How long the sessions' calls get to end, once the ports are closed. */
const LAST_CALLS_MS = 150;

/** The ports and their sessions, in the one process that holds the lock. */
export class Host {
  readonly registry: PortRegistry;
  readonly sessions: Set<HostedSession> = new Set();
  readonly #leaving = new AbortController();
  readonly #portsClosed = new AbortController();
  readonly #meshes = new Map<string, Promise<MeshWatch>>();

  constructor(
    readonly environment: Environment,
    readonly viewerUrl: string | undefined,
    readonly person: Person,
  ) {
    this.registry = new PortRegistry(environment.driver, environment.clock);
  }

  /** Aborts when it begins to let go of the ports. */
  get leaving(): AbortSignal {
    return this.#leaving.signal;
  }

  get portsClosed(): AbortSignal {
    return this.#portsClosed.signal;
  }

  accept(end: SessionEnd, inOtherProcess: boolean): HostedSession {
    const hosted = new HostedSession(this, end, inOtherProcess);
    this.sessions.add(hosted);
    return hosted;
  }

  /** Two windows of one client have one name, and the person must tell them apart. */
  authorFor(name: string): string {
    const taken = new Set([PERSON, ...this.sessionsFor().map(({ author }) => author)]);
    let author = name;
    for (let count = 2; taken.has(author); count++) author = `${name} #${count}`;
    return author;
  }

  /** The board that any session knows by this name. */
  find(name: string): Board | undefined {
    const { users, boards } = this.registry;
    return users.values().map((user) => user.find(name, boards)).find(Boolean);
  }

  /** The sessions, those that want this board first, and then by their latest call. */
  sessionsFor(board?: Board): Session[] {
    const wants = (session: Session): number => Number(board && session.wants.has(board)) || 0;
    return [...this.sessions].flatMap(({ session }) => session ?? [])
      .sort((a, b) => wants(b) - wants(a) || b.lastCall - a.lastCall);
  }

  /** Sessions with the same rules share one watch, and one of them reads the file. */
  meshFor(settings: Settings): Promise<MeshWatch> {
    const setting = rulesOf(settings);
    const read = async (path: string): Promise<string> => {
      // The session that asks is among them only after this call.
      await Promise.resolve();
      const reader = this.sessionsFor().find((session) => rulesOf(session.settings) === setting);
      if (!reader) throw new Error("The session has ended.");
      return await reader.client.readRules(path, NO_CONTEXT);
    };
    return this.#meshes.getOrInsertComputed(setting, async () => {
      const mesh = await MeshWatch.create(setting, this.environment.clock, read).catch((error) => {
        this.#meshes.delete(setting);
        throw error;
      });
      feedMesh(this.registry, mesh);
      return mesh;
    });
  }

  /** Resolves when the ports are free. */
  async closePorts(released: boolean): Promise<void> {
    for (const hosted of this.sessions) hosted.remember();
    this.#leaving.abort();
    for (const { end } of this.sessions) end.hostEnds({ released }, NO_CONTEXT).catch(() => {});
    await settlesWithin(CLOSE_PORTS_MS, this.registry.close());
    this.#portsClosed.abort();
  }

  /** Gives the calls that the closing has ended a moment to reply. */
  async finishCalls(): Promise<void> {
    await settlesWithin(LAST_CALLS_MS, Promise.all([...this.sessions].map((one) => one.idle())));
  }
}

function rulesOf({ topology = "detect", workingFolder }: Settings): string {
  const isElsewhere = /[./\\]/.test(topology) && workingFolder !== Deno.cwd();
  return isElsewhere ? resolve(workingFolder, topology) : topology;
}
