import { join } from "node:path";
import { requireFileAccess } from "../config/file_access.ts";
import type { Settings } from "../config/settings.ts";
import { Secrets } from "../log/capture/secrets.ts";
import type { SavedPort } from "../session/saved_state.ts";
import type { Hello, SessionEnd } from "./link.ts";

/** What a session's process keeps from one host for the next. */
export class HandOver {
  /** When its host ended, for as long as it has still to get its ports back. */
  lostAt: number | undefined;
  #ports: SavedPort[] = [];
  readonly #secrets = new Secrets();
  #knownRelease: string | undefined;

  /** How the host keeps it up to date. */
  readonly methods: Pick<SessionEnd, "remember" | "keepSecrets"> = {
    remember: (ports) => Promise.resolve(void (this.#ports = ports)),
    keepSecrets: (secrets) => Promise.resolve(this.#secrets.add(...secrets)),
  };

  constructor(private readonly settings: Settings) {}

  get hello(): Pick<Hello, "secrets" | "saved"> {
    const since = this.lostAt;
    const saved = since === undefined ? undefined : { ports: this.#ports, since };
    return { secrets: this.#secrets.all, saved };
  }

  get hasLentPort(): boolean {
    return this.#ports.some(({ state }) => state === "lent");
  }

  /** Called at each join. Whether the person has released the ports while it had no host. */
  hasMissedRelease(): boolean {
    const known = this.#knownRelease;
    try {
      this.#knownRelease = Deno.readTextFileSync(releaseFile(this.settings, "read"));
    } catch {
      // There has been no release.
    }
    return this.lostAt !== undefined && this.#knownRelease !== known;
  }
}

/** A session between two hosts has no link to be told over, so a release also changes a file. */
export function recordRelease(settings: Settings): void {
  try {
    Deno.writeTextFileSync(releaseFile(settings, "write"), crypto.randomUUID(), { mode: 0o600 });
  } catch {
    // Without the state folder there are no sessions in other processes.
  }
}

function releaseFile({ stateFolder, web }: Settings, access: "read" | "write"): string {
  requireFileAccess("A release", stateFolder, access);
  return join(stateFolder, `released-${web.port}`);
}
