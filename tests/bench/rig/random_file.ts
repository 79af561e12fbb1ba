import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { routineLine } from "./logs.ts";

function newFile(folder: string, content: Buffer) {
  const name = `${randomBytes(4).toString("hex")}.bin`;
  const path = join(folder, name);
  Deno.writeFileSync(path, content);
  return { name, path, content };
}

/** A new file in `folder` that no compression can shorten. */
export function randomFile(folder: string, bytes: number) {
  return newFile(folder, randomBytes(bytes));
}

/** A new file of log lines in `folder`. */
export function textFile(folder: string, bytes: number) {
  const lines = Array.from({ length: Math.ceil(bytes / 30) }, (_, n) => routineLine(n));
  return newFile(folder, Buffer.from(lines.join("\n").slice(0, bytes)));
}
