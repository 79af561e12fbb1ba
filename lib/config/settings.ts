import { join } from "node:path";
import { messageOf } from "../common/errors.ts";
import { flagOf, type Places, type Setting, SETTINGS } from "./settings_table.ts";

export type Settings =
  & { [Key in keyof typeof SETTINGS]: ReturnType<(typeof SETTINGS)[Key]["parse"]> }
  & Places
  & { demo: boolean };

export type Environment = (variable: string) => string | undefined;

/** A flag wins over a variable. A bad value throws a message that names it. */
export function readSettings(
  environment: Environment,
  flags: Record<string, unknown> = {},
): Settings {
  const places = findPlaces(environment);
  const values = Object.entries<Setting>(SETTINGS).map(([key, setting]) => {
    const flag = flagOf(setting);
    const sources = [
      [`--${flag} (${setting.variables[0]})`, String(flags[flag] ?? "").trim()],
      ...setting.variables.map((variable) => [variable, environment(variable)?.trim() ?? ""]),
    ];
    const [source, text] = sources.find(([, text]) => text !== "") ?? [setting.variables[0], ""];
    try {
      return [key, setting.parse(text, places)];
    } catch (error) {
      throw new Error(`Bad value ${JSON.stringify(text)} for ${source}: ${messageOf(error)}`);
    }
  });
  return { ...Object.fromEntries(values), ...places, demo: flags.demo === true };
}

function findPlaces(environment: Environment): Places {
  const workingFolder = Deno.cwd();
  const home = environment("HOME") || environment("USERPROFILE") || workingFolder;
  const stateHomes: Record<string, string | undefined> = {
    darwin: join(home, "Library", "Application Support"),
    windows: environment("LOCALAPPDATA"),
  };
  const stateHome = environment("XDG_STATE_HOME") || stateHomes[Deno.build.os] ||
    join(home, ".local", "state");
  return { home, workingFolder, stateFolder: join(stateHome, "uartlens") };
}
