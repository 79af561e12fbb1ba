import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { App } from "../../app.ts";
import { VERSION } from "../../common/version.ts";
import type { CommandLine } from "../../config/command_line.ts";
import type { Settings } from "../../config/settings.ts";
import { flagOf, type Setting, SETTINGS } from "../../config/settings_table.ts";
import { loadAddon } from "../../serial/addon.ts";
import { ALL_TOOLS } from "../../tools/all_tools.ts";
import { CLIENTS, type McpClient } from "./clients.ts";

/** Processes find each other by the state folder, and start in time only from a full cache. */
const FOLDER_VARIABLES = ["XDG_STATE_HOME", "XDG_CACHE_HOME", "DENO_DIR"];
/** The launcher's, which keep a project's own deno.json away from the bundle. */
const BUNDLE_FLAGS = ["--no-config", "--no-lock", "--node-modules-dir=manual"];

/** Prints a client's entry on stdout, and what to know about it on stderr. It changes no file. */
export async function setup(
  { settings }: App,
  { words: [, name = ""], flags }: CommandLine,
): Promise<number> {
  const client = clientCalled(name);
  if (!client) {
    console.error(`uartlens: Name a client: uartlens setup ${Object.keys(CLIENTS).join("|")}`);
    return 2;
  }
  const asksItself = settings.writeConfirm === "all";
  const args = ["run", "-A", ...entryPoint(), ...settings.demo ? ["--demo"] : []];
  const notes = [
    `Add this to ${client.file}.`,
    `${client.startUp}. What the server needs is downloaded now, so that it starts in time.`,
    client.stripsVariables &&
    "It passes on only HOME, PATH, TERM and LANG, so every SERIAL_ setting must be in the entry.",
    client.cannotAsk && asksItself &&
    "It cannot show the server's question, so you approve writes in the browser.",
    asksItself
      ? `The server asks before each write. So that you are not asked twice, ${client.askOnce}.`
      : `With SERIAL_WRITE_CONFIRM=${settings.writeConfirm}, keep the client's own question on.`,
    [Deno.execPath(), ...args].some((path) => /[\\/]_npx[\\/]/.test(path)) &&
    "The entry has a path in npx's cache, which npm may clear. For one that lasts, install " +
      "Deno or uartlens, and run this again.",
  ];
  // Deno downloads a package when it is first imported.
  await Promise.all([
    import("../../mcp/server.ts"),
    import("../../web/routes.ts"),
    import("../../common/yaml_document.ts"),
    loadAddon().catch(() => {}),
  ]);
  console.error(`${notes.filter(Boolean).join("\n")}\n`);
  console.log(client.entry({
    command: Deno.execPath(),
    args,
    env: variablesFor(client, settings, flags),
    asksItself,
    tools: ALL_TOOLS.map((tool) => tool.name),
  }));
  return 0;
}

/** `Claude Code`, `claude`, `gemini-cli` and `VS Code` will do too. */
function clientCalled(name: string): McpClient | undefined {
  const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]|cli$/g, "");
  const wanted = letters(name) === "claude" ? "claudecode" : letters(name);
  return Object.entries(CLIENTS).find(([known]) => letters(known) === wanted)?.[1];
}

/** What follows `deno run -A` to start this same copy from any folder. */
function entryPoint(): string[] {
  const { url } = import.meta;
  if (!url.startsWith("file:")) return [`jsr:@uartlens/mcp@${VERSION}`];
  if (url.endsWith(".js")) return [...BUNDLE_FLAGS, fileURLToPath(url)];
  return [fileURLToPath(new URL("../../../main.ts", url))];
}

/** The settings of this command, since a client's own environment may have none of them. */
function variablesFor(
  client: McpClient,
  { fileRoots, project, given }: Settings,
  flags: CommandLine["flags"],
): Record<string, string> {
  const fromShell = (name: string): [string, unknown] => [name, Deno.env.get(name)];
  const values: [string, unknown][] = [
    ...FOLDER_VARIABLES.map(fromShell),
    ...Object.values<Setting>(SETTINGS).map(({ variables }): [string, unknown] => [
      variables[0],
      [...variables.map((name) => flags[flagOf(name)]), ...variables.map(Deno.env.get)].find(
        Boolean,
      ),
    ]),
  ];
  if (client.startsElsewhere) {
    values.push(fromShell("PATH"), ["SERIAL_FILE_ROOTS", fileRoots.join(",")]);
    if (project && (given.includes("project") || existsSync(project))) {
      values.push(["SERIAL_PROJECT", project]);
    }
  }
  return Object.fromEntries(
    values.flatMap(([name, value]) => value ? [[name, String(value)]] : []),
  );
}
