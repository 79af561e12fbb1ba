import { ESPRESSIF } from "./crash_samples/espressif.ts";
import { RTOS } from "./crash_samples/rtos.ts";
import { SYSTEMS } from "./crash_samples/systems.ts";

export const CRASH_SAMPLES = [...ESPRESSIF, ...RTOS, ...SYSTEMS];

/** The text of the sample with this name. */
export function crashText(name: string): string {
  const found = CRASH_SAMPLES.find((each) => each.name === name);
  if (!found) throw new Error(`There is no crash sample named ${JSON.stringify(name)}`);
  return found.text;
}
