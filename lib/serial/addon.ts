import { fileURLToPath } from "node:url";
import type { SerialPort } from "serialport";
import { messageOf } from "../common/errors.ts";
import type { LineSettings } from "./connection.ts";
import { isGranted, permissionError, requireFfi } from "./permissions.ts";
import { SerialError } from "./serial_like.ts";

export type AddonPortInfo = Awaited<ReturnType<typeof SerialPort.list>>[number];
export type AddonOptions = Parameters<typeof SerialPort.binding.open>[0];

export interface AddonPort {
  /** A descriptor, or on Windows a HANDLE. */
  readonly fd: number | null;
  close(): Promise<void>;
}

/** The part of `serialport` that works under Deno. Its streams, reads and writes do not. */
export interface Addon {
  list(): Promise<AddonPortInfo[]>;
  open(options: AddonOptions): Promise<AddonPort>;
}

/** The addon's loader reads its own folder, and on Linux a file that tells glibc from musl. */
export function pathsReadByLoader(): string[] {
  const marker = Deno.build.os === "linux" ? ["/etc/alpine-release"] : [];
  try {
    return [fileURLToPath(new URL("../../..", import.meta.resolve("serialport"))), ...marker];
  } catch {
    // Deno does not tell where the package is, so the loader's own error will have to.
    return marker;
  }
}

/** Older versions die inside the addon, where nothing can catch it. */
export function requireDenoVersion(version: string): void {
  const [major, minor] = version.split(".").map(Number);
  if (major > 2 || (major === 2 && minor >= 9)) return;
  throw new SerialError(
    "unsupported",
    `Local ports need Deno 2.9 or newer, and this is ${version}. Run "deno upgrade".`,
  );
}

export async function loadAddon(): Promise<Addon> {
  requireDenoVersion(Deno.version.deno);
  requireFfi();
  const purpose = "Loading the serial port driver";
  if (!isGranted({ name: "env" })) throw permissionError(purpose, "--allow-env");
  const paths = pathsReadByLoader();
  if (!paths.every((path) => isGranted({ name: "read", path }))) {
    throw permissionError(purpose, `--allow-read=${paths.join(",")}`);
  }
  try {
    return (await import("serialport")).SerialPort.binding;
  } catch (error) {
    throw new SerialError("unsupported", `${purpose} failed: ${messageOf(error)}`);
  }
}

export function addonOptions(path: string, settings: LineSettings): AddonOptions {
  const { flowControl, ...framing } = settings;
  const software = flowControl === "software";
  const rtscts = flowControl === "hardware";
  return { path, ...framing, rtscts, xon: software, xoff: software, lock: true };
}
