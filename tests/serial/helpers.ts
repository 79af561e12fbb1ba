import { Buffer } from "node:buffer";
import { fileURLToPath } from "node:url";
import type { LocalPorts } from "../../lib/serial/local_ports.ts";
import { createSystemDriver } from "../../lib/serial/system_driver.ts";
import type { SerialLike, SerialOptions } from "../../lib/serial/serial_like.ts";

export const BAUD = { baudRate: 115200 };
export const EVERY_BYTE = Uint8Array.from({ length: 256 }, (_, byte) => byte);

export const bytesOf = (text: string) => new TextEncoder().encode(text);
export const textOf = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
export const joined = (chunks: Uint8Array[]) => new Uint8Array(Buffer.concat(chunks));

export function plainDriver(local?: LocalPorts) {
  return createSystemDriver((name) => Promise.reject(new Error(`No board named ${name}`)), local);
}

/** An open port, for `await using`. */
export async function openPort(
  path: string,
  options: SerialOptions = BAUD,
  driver = plainDriver(),
) {
  const port = driver.create({ path });
  await port.open(options);
  return Object.assign(port, { [Symbol.asyncDispose]: () => port.close() });
}

/** Reads until at least `count` bytes have come. */
export async function take(port: SerialLike, count: number) {
  const reader = port.readable!.getReader();
  const chunks = [];
  while (count > 0) {
    const { value } = await reader.read();
    chunks.push(value!);
    count -= value!.length;
  }
  reader.releaseLock();
  return joined(chunks);
}

export async function send(port: SerialLike, bytes: Uint8Array) {
  const writer = port.writable!.getWriter();
  await writer.write(bytes);
  writer.releaseLock();
}

export const openDescriptors = () => Array.from(Deno.readDirSync("/proc/self/fd")).length;

export async function stty(path: string, ...settings: string[]) {
  const args = ["-F", path, ...settings];
  return textOf((await new Deno.Command("stty", { args }).output()).stdout);
}

/** Runs `drive_port.ts` in a process of its own, and gives what it printed for each step. */
export async function drivePort(
  path: string,
  steps: unknown[][],
  { flags = ["-A"], env = {} }: { flags?: string[]; env?: Record<string, string> } = {},
) {
  const script = fileURLToPath(new URL("./drive_port.ts", import.meta.url));
  const args = ["run", "--no-check", ...flags, script, path, JSON.stringify(steps)];
  const { stdout, stderr, success } = await new Deno.Command(Deno.execPath(), { args, env })
    .output();
  if (!success) throw new Error(textOf(stderr));
  return JSON.parse(textOf(stdout));
}
