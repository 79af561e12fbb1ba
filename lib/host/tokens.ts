import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import { join } from "node:path";
import { messageOf } from "../common/errors.ts";
import { requireFileAccess } from "../config/file_access.ts";
import { isGranted } from "../serial/permissions.ts";

export function randomToken(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(24))).toString("base64url");
}

/** A token that only a holder of `secret` can make, and that does not give `secret` away. */
export function derivedToken(secret: string, purpose: string): string {
  return createHmac("sha256", secret).update(purpose).digest("base64url");
}

export function isSameToken(given: string, wanted: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(wanted)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/** The user's lasting token, if there is one. Throws if it cannot be read. */
export function readLastingToken(stateFolder: string): string | undefined {
  requireFileAccess("Reading the host's token", stateFolder, "read");
  try {
    return Deno.readTextFileSync(join(stateFolder, "token")).trim() || undefined;
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

/** The host's hold on the lasting token. Deleting the file makes a new one at once. */
export class LastingToken {
  /** Where no file can be kept the host still works, and only other processes cannot reach it. */
  #unstored: string | undefined;

  constructor(private readonly stateFolder: string) {
    this.current();
    // A file that was copied or restored may have become readable by others.
    if (Deno.build.os !== "windows" && isGranted({ name: "write", path: stateFolder })) {
      Deno.chmod(join(stateFolder, "token"), 0o600).catch(() => {});
    }
  }

  /** Read each time, since a host on another port shares the file and may have made it anew. */
  current(): string {
    try {
      return this.#unstored ?? readLastingToken(this.stateFolder) ?? this.#create();
    } catch (error) {
      console.error(`uartlens: no other process can reach this server. ${messageOf(error)}`);
      return this.#unstored = randomToken();
    }
  }

  #create(): string {
    requireFileAccess("Storing the token", this.stateFolder, "write");
    const token = randomToken();
    Deno.mkdirSync(this.stateFolder, { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(join(this.stateFolder, "token"), `${token}\n`, { mode: 0o600 });
    return token;
  }
}
