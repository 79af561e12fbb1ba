import { messageOf } from "../common/errors.ts";
import { shorten } from "../common/text.ts";
import { findPlaces, type Places, type Variables } from "./places.ts";
import { flagOf, type Setting, SETTINGS } from "./settings_table.ts";
import { checkStrayVariables } from "./stray_variables.ts";
import type { PortSpec } from "./values.ts";

export type Settings =
  & { [Key in keyof typeof SETTINGS]: ReturnType<(typeof SETTINGS)[Key]["parse"]> }
  & Places
  & {
    demo: boolean;
    /** The settings that a variable or a flag gave. These win over the project file. */
    given: readonly string[];
    /** The port that `tail` or `term` was given, by its path or alias. */
    watchedPort?: PortSpec;
    /** Variables that start with `SERIAL_` and are no settings. */
    strayVariables: string[];
    /** The simulated boards that `--demo` adds, once they have been loaded. */
    demoPorts: readonly { path: string; alias: string }[];
  };

/** A flag wins over a variable. A bad value throws a message that names it. */
export function readSettings(variables: Variables, flags: Record<string, unknown> = {}): Settings {
  const places = findPlaces(variables);
  // Deno's --env-file leaves a file's BOM on its first name, and trim takes it off.
  const tidied = new Map(
    Object.entries(variables).map(([name, text]) => [name.trim().toUpperCase(), text]),
  );
  const strayVariables = checkStrayVariables(tidied);
  const given: string[] = [];
  const values = Object.entries<Setting>(SETTINGS).map(([key, { variables: names, parse }]) => {
    const sources = [
      ...names.map((name) => [`--${flagOf(name)} (${name})`, flags[flagOf(name)]]),
      ...names.map((name) => [name, variables[name] ?? tidied.get(name)]),
    ].map(([source, text]) => [source, String(text ?? "").trim()] as const);
    const [source, text] = sources.find(([, text]) => text !== "") ?? [names[0], ""];
    if (text !== "") given.push(key);
    try {
      return [key, parse(text, places)];
    } catch (error) {
      const value = JSON.stringify(shorten(text, 200));
      throw new Error(`Bad value ${value} for ${source}: ${messageOf(error)}`);
    }
  });
  const demo = flags.demo === true;
  return { ...Object.fromEntries(values), ...places, demo, given, demoPorts: [], strayVariables };
}
