import { CRASH_SAMPLES } from "../../support/crash_samples.ts";
import { routineLine, soakLines } from "./logs.ts";

export const BOOTS = 20;

const BANNER = "rst:0xc (SW_CPU_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)";

/** One line in ten is a frame that the `espnow` profile reads. */
export function meshLine(n: number) {
  if (n === 1) return "I (1) wifi:mode : sta (02:00:00:00:0a:01)";
  if (n % 10 !== 0) return routineLine(n);
  const from = `02:00:00:00:0b:0${n / 10 % 8}`;
  return `I (${n}) espnow_example: Receive ${n / 10}th unicast data from: ${from}, len: 10`;
}

/** A soak log in `BOOTS` equal boots, of which the first ends in a crash. */
export function eventfulLines(count: number, lineAt = routineLine) {
  const perBoot = count / BOOTS;
  const lines = soakLines(count, (n) => n % perBoot === 0 ? BANNER : lineAt(n % perBoot));
  const crash = CRASH_SAMPLES[0].text.trimEnd().split("\n");
  lines.splice(perBoot - crash.length, crash.length, ...crash);
  return lines;
}
