import type { Crash } from "./crash.ts";
import type { CrashFormat } from "./crash_format.ts";
import { CORTEX_M, MBED, NRF5, TEENSY } from "./platforms/cortex_m.ts";
import { ESP32 } from "./platforms/esp32.ts";
import { ESP8266 } from "./platforms/esp8266.ts";
import { GENERAL } from "./platforms/general.ts";
import { PYTHON, RUST, SAFE_MODE } from "./platforms/languages.ts";
import { LINUX, U_BOOT } from "./platforms/linux.ts";
import { CM_BACKTRACE, NUTTX, PICO, RIOT, TRUSTED_FIRMWARE } from "./platforms/rtos.ts";
import { ZEPHYR } from "./platforms/zephyr.ts";

/** The first headline that matches a line counts, so the loosest format comes last. */
export const CRASH_FORMATS: readonly CrashFormat[] = [
  ESP32,
  ESP8266,
  ZEPHYR,
  MBED,
  NRF5,
  TEENSY,
  LINUX,
  U_BOOT,
  PYTHON,
  SAFE_MODE,
  RUST,
  NUTTX,
  RIOT,
  PICO,
  CM_BACKTRACE,
  TRUSTED_FIRMWARE,
  CORTEX_M,
  GENERAL,
];

/** Whether a line of a crash's record, without its timestamp, adds nothing to its explanation. */
export function isExplained({ platform }: Crash, text: string): boolean {
  const format = CRASH_FORMATS.find((each) => each.platform === platform);
  if (!format?.worthRepeating || format.worthRepeating.test(text)) return false;
  // Any other line is a message that came in between.
  return [format.body, format.end, ...format.headlines.map(({ pattern }) => pattern)]
    .some((pattern) => pattern?.test(text));
}
