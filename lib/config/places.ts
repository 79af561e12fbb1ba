import { isAbsolute, join } from "node:path";
import { DENO_FILES } from "../serial/system_files.ts";

export type Variables = Record<string, string | undefined>;

/** The folders that defaults and relative paths depend on. */
export interface Places {
  home: string;
  workingFolder: string;
  stateFolder: string;
  /** The `BROWSER` variable, which many programs share. */
  browser?: string;
}

export function findPlaces(variables: Variables): Places {
  const { HOME, USERPROFILE, LOCALAPPDATA, XDG_STATE_HOME, BROWSER } = variables;
  const workingFolder = Deno.cwd();
  const onWindows = Deno.build.os === "windows";
  const named = (onWindows && USERPROFILE) || HOME || workingFolder;
  const stateHomes: Record<string, string | undefined> = {
    darwin: join(named, "Library", "Application Support"),
    windows: LOCALAPPDATA,
  };
  // The XDG rules call a relative path invalid, and it would differ between processes.
  const stateHome = XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)
    ? XDG_STATE_HOME
    : stateHomes[Deno.build.os] || join(named, ".local", "state");
  // The working folder has its links resolved, and must be known for the home folder if it is.
  const home = DENO_FILES.realPath(named) ?? named;
  return { home, workingFolder, stateFolder: join(stateHome, "uartlens"), browser: BROWSER };
}
