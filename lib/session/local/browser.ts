import { delimiter } from "node:path";
import { parseCommandLine } from "../../config/values.ts";
import { DENO_FILES } from "../../serial/system_files.ts";
import { spawn } from "./spawn.ts";

const SYSTEM_OPENERS: Record<string, string[]> = {
  darwin: ["open"],
  windows: ["rundll32", "url.dll,FileProtocolHandler"],
};

/**
 * Opens a link with `BROWSER`, or else with the system's opener. Resolves when that program has
 * ended well, which a browser may never do. No error holds the link.
 */
export async function openBrowser(link: string, browser: string | undefined): Promise<void> {
  let failure: unknown;
  for (const words of commandsIn(browser)) {
    const command = words.some((word) => word.includes("%s"))
      ? words.map((word) => word.replaceAll("%s", link))
      : [...words, link];
    try {
      // What it prints may hold the link, and a browser that it starts must outlive this process.
      const child = spawn(command, {
        stdin: "null",
        stdout: "null",
        stderr: "null",
        detached: true,
      });
      child.unref();
      const { code } = await child.status;
      if (code === 0) return;
      failure = new Error(`${words[0]} ended with exit code ${code}`);
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

/** By convention `BROWSER` lists commands as `PATH` lists folders, and `%s` is the link. */
function commandsIn(browser: string | undefined): string[][] {
  const commands = (browser ?? "").split(delimiter).map((command) => command.trim())
    .filter(Boolean)
    .map((command) => isPath(command) ? [command] : parseCommandLine(command));
  return commands.length > 0 ? commands : [SYSTEM_OPENERS[Deno.build.os] ?? ["xdg-open"]];
}

/** A program's path may hold spaces, and is seldom quoted. */
function isPath(command: string): boolean {
  return /[\\/]/.test(command) && DENO_FILES.realPath(command) !== undefined;
}
