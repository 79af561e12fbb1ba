import { createHmac, timingSafeEqual } from "node:crypto";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { messageOf } from "../common/errors.ts";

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

/** The user's lasting token, if there is one that can be read. */
export function readLastingToken(stateFolder: string): Promise<string | undefined> {
  return Deno.readTextFile(join(stateFolder, "token")).then(
    (text) => text.trim() || undefined,
    () => undefined,
  );
}

/** Where it cannot be stored, the owner still works, and only other processes cannot reach it. */
export async function ensureLastingToken(stateFolder: string): Promise<string> {
  const stored = await readLastingToken(stateFolder);
  if (stored) return stored;
  const token = randomToken();
  try {
    await Deno.mkdir(stateFolder, { recursive: true, mode: 0o700 });
    await Deno.writeTextFile(join(stateFolder, "token"), `${token}\n`, { mode: 0o600 });
  } catch (error) {
    console.error(`uartlens: cannot store the viewer's token: ${messageOf(error)}`);
  }
  return token;
}
