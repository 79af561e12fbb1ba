/** Logs for boards to print, and the check that they reached the disk. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { byteLength } from "../../../lib/common/text.ts";
import { delay } from "../../../lib/common/time.ts";
import { scratchFolder } from "../../support/scratch.ts";

export const LAST_WORDS = "soak test finished";
export const THE_ERROR = "i2c: bus stuck, SDA low addr=0x48";

const COLOURS: Record<string, number> = { E: 31, W: 33, I: 32 };

export type LogFile = ReturnType<typeof writeLog>;

/** What an ESP-IDF firmware prints while all is well. */
export function routineLine(n: number) {
  if (n % 500 === 499) return `W (${n}) mqtt: publish took ${200 + n % 331} ms, queue=${n % 7}`;
  switch (n % 4) {
    case 0:
      return `I (${n}) wifi: rssi=-${40 + n % 31} channel=${1 + n % 11} errors=0`;
    case 1:
      return `I (${n}) adc: ch0=${n * 7919 % 4096} ch1=${n * 104_729 % 4096} vref=3.30`;
    case 2:
      return `I (${n}) heap: free=${200_000 - n % 977} largest=${110_592 - n % 5 * 4096}`;
    default:
      return `I (${n}) pump: state=running flow=${n % 900 / 10} l/min temp=${20 + n % 17} C`;
  }
}

/** `count` lines, with one error a third of the way in and `LAST_WORDS` at the end. */
export function soakLines(count: number, lineAt = routineLine) {
  const lines = Array.from({ length: count }, (_, n) => lineAt(n));
  const third = Math.floor(count / 3);
  lines[third] = `E (${third}) ${THE_ERROR}`;
  lines[count - 1] = `I (${count - 1}) main: ${LAST_WORDS}`;
  return lines;
}

function coloured(line: string) {
  return line[1] === " " ? `\x1b[0;${COLOURS[line[0]]}m${line}\x1b[0m` : line;
}

/** The lines as a board sends them, with CRLF. */
export function asSent(lines: string[], colour = true) {
  return `${(colour ? lines.map(coloured) : lines).join("\r\n")}\r\n`;
}

/** A file of what a board sends. For `using`. */
export function writeLog(lines: string[], { colour = true } = {}) {
  const folder = scratchFolder();
  const path = join(folder.path, "log");
  const text = asSent(lines, colour);
  Deno.writeTextFileSync(path, text);
  return {
    path,
    bytes: byteLength(text),
    plain: `${lines.join("\n")}\n`,
    [Symbol.dispose]: folder[Symbol.dispose],
  };
}

/** The history files under a log folder: by port, and oldest first. */
export function historyFiles(logFolder: string) {
  const inside = (folder: string) => [...Deno.readDirSync(folder)];
  return inside(logFolder).filter(({ isDirectory }) => isDirectory).flatMap(({ name: port }) =>
    inside(join(logFolder, port)).map(({ name }) => join(logFolder, port, name))
  ).filter((path) => path.endsWith(".log")).sort();
}

/** Waits for the idle time in which the server sums up its files, the one still open included. */
export async function summariesMade(logFolder: string) {
  const finished = historyFiles(logFolder).slice(0, -1);
  while (!finished.every((file) => existsSync(file.replace(/log$/, "summary")))) await delay(100);
  await delay(1000);
}

/** The device's lines in one history file, without times and markers. */
export function storedText(file: string) {
  return Deno.readTextFileSync(file).replace(/^(?:.{13}\| |.*\n)/gm, "");
}

/** Throws unless the device lines in the files are exactly `copies` times `plain`. */
export function assertStored(files: string[], plain: string, copies = 1) {
  const [stored, sent] = [createHash("sha1"), createHash("sha1")];
  for (const file of files) stored.update(storedText(file));
  for (let copy = 0; copy < copies; copy++) sent.update(plain);
  assert.ok(stored.digest("hex") === sent.digest("hex"), "the history differs from what was sent");
}
