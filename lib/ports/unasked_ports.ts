import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileNameFor } from "../log/store/tee_file.ts";
import { isGranted } from "../serial/permissions.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import { deviceNameOf, isSameDevice } from "./identity.ts";
import { isDevelopmentBoard, usbIdOf } from "./usb_devices.ts";

/** A node may come and go, or lack its permissions, until its driver has settled. */
export const SETTLE_MS = 250;

/**
 * Which USB ports one session opens unasked. Opening resets many devices, and a 3D printer behind
 * a plain adapter looks like any board, so a port needs some sign that it is the one meant.
 */
export class UnaskedPorts {
  /** The ports that were there at the start, each with when it left the listing, if it has. */
  #held: Map<SerialPortInfo, number | undefined> | undefined;
  /** Has an empty file for each device that was opened by name. */
  readonly #folder: string;
  readonly #named = new Set<string>();

  /** Without `atStart`, the first listing stands for it. */
  constructor(stateFolder: string, atStart?: readonly SerialPortInfo[]) {
    this.#folder = join(stateFolder, "opened");
    if (atStart) this.see(atStart);
  }

  /** Takes note of a listing that did not fail. */
  see(listing: readonly SerialPortInfo[]): void {
    // Only the start decides what is the only port: a printer does not become it at an unplug.
    const usb = listing.filter(usbIdOf);
    this.#held ??= new Map(usb.length > 1 ? usb.map((info) => [info, undefined]) : []);
    const now = performance.now();
    for (const [info, leftAt = now] of this.#held) {
      if (usb.some((port) => isSamePort(port, info))) this.#held.set(info, undefined);
      else if (now - leftAt < SETTLE_MS) this.#held.set(info, leftAt);
      else this.#held.delete(info);
    }
  }

  /** A port has left the listing, but not yet for long enough to count as unplugged. */
  get isUnsure(): boolean {
    return this.#held?.values().some((leftAt) => leftAt !== undefined) ?? false;
  }

  waitsForItsName(info: SerialPortInfo, listing: readonly SerialPortInfo[]): boolean {
    if (!this.#held) this.see(listing);
    if (isDevelopmentBoard(info)) return false;
    if (!this.#held!.keys().some((port) => isSamePort(port, info))) return false;
    const path = this.#fileFor(info, listing);
    return !this.#named.has(path) && !(isGranted({ name: "read", path }) && existsSync(path));
  }

  /** From now on it opens unasked, in later runs too if the state folder can be written. */
  noteNamed(info: SerialPortInfo, listing: readonly SerialPortInfo[]): void {
    const path = this.#fileFor(info, listing);
    if (!usbIdOf(info) || this.#named.has(path)) return;
    this.#named.add(path);
    if (!isGranted({ name: "write", path: this.#folder })) return;
    try {
      Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      Deno.writeTextFileSync(path, "");
    } catch {
      // The next run will wait for its name again, which is the safe way to fail.
    }
  }

  #fileFor(info: SerialPortInfo, listing: readonly SerialPortInfo[]): string {
    const others = listing.filter((port) => !isSameDevice(port, info));
    return join(this.#folder, fileNameFor(deviceNameOf(info, others)));
  }
}

function isSamePort(a: SerialPortInfo, b: SerialPortInfo): boolean {
  return a.path === b.path && isSameDevice(a, b);
}
