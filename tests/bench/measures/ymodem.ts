import assert from "node:assert/strict";
import { crc32 } from "node:zlib";
import { openPacedLink } from "../../support/paced_link.ts";
import { startUBoot, U_BOOT_NEEDS } from "../../support/real_boards.ts";
import type { Measure } from "../contenders.ts";
import { UARTLENS_DRIVER } from "../drivers/uartlens.ts";
import { millisecondsOf, repeat } from "../figures.ts";
import { atLeast, under } from "../report.ts";
import { randomFile } from "../rig/random_file.ts";
import { type Session, startSession, UARTLENS } from "../rig/session.ts";

const BAUD = 115_200;
const BYTES_PER_MS = BAUD / 10 / 1000;
const FILE_BYTES = 200_000;
const TRANSFERS = 2;
const RAM = "0x40200000";

/** The whole call is timed, from typing `loady` to the prompt after it. */
async function load(session: Session) {
  const { path, content } = randomFile(session.folder, FILE_BYTES);
  const args = { path, protocol: "ymodem", command: `loady ${RAM}` };
  const estimate = await session.call("transfer_file", { ...args, estimate: true });
  const ms = await millisecondsOf(() => session.call("transfer_file", args));
  const check = await UARTLENS_DRIVER.command(session, `crc32 ${RAM} $filesize`);
  assert.ok(check.includes(crc32(content).toString(16).padStart(8, "0")), check);
  const estimatedMs = 1000 * Number(/estimate: ([\d.]+) s/.exec(estimate)![1]);
  return {
    share: 100 * FILE_BYTES / BYTES_PER_MS / ms,
    error: 100 * Math.abs(estimatedMs - ms) / ms,
  };
}

export const ymodem: Measure = {
  needs: U_BOOT_NEEDS,
  async run(report) {
    await using uBoot = await startUBoot();
    await using link = openPacedLink(`FILE:${uBoot.path},raw,echo=0`, BAUD);
    await using session = await startSession(UARTLENS, link.path);
    await UARTLENS_DRIVER.open(session);
    await Promise.all([UARTLENS_DRIVER.readUBootEnvironment(session), uBoot.powerOn()]);
    const all = await repeat(TRANSFERS, () => load(session));
    const name = `YMODEM to U-Boot, ${FILE_BYTES / 1000} KB`;
    const [shares, errors] = [all.map(({ share }) => share), all.map(({ error }) => error)];
    report.alone(`${name}: share of a ${BAUD}-baud line`, "%", shares, atLeast(90, "%"));
    report.alone(`${name}: error of \`estimate\``, "%", errors, under(15, "%"));
  },
};
