import type { App, Overrides } from "../app.ts";
import { settlesWithin } from "../common/waiting.ts";
import { messageOf } from "../common/errors.ts";
import { escapeLines } from "../common/text.ts";
import { type CommandLine, readCommandLine, usageError } from "../config/command_line.ts";
import { readSettings, type Settings } from "../config/settings.ts";
import { parsePortSpec } from "../config/values.ts";
import { isGranted, permissionError } from "../serial/permissions.ts";
import { VERSION } from "../common/version.ts";
import { helpText } from "./help.ts";

/** Whatever hangs, the process is gone within 2 s of being told to go. */
const SHUTDOWN_MS = 1800;
const USAGE_ERROR = 2;

/** Resolves with the exit code. `stopped` aborts at SIGINT, SIGTERM or SIGHUP. */
export type Command = (app: App, line: CommandLine, stopped: AbortSignal) => Promise<number | void>;

const COMMANDS: Record<string, { operands: number; load(): Promise<Command> }> = {
  "": { operands: 0, load: async () => (await import("../mcp/server.ts")).serveMcp },
  ports: { operands: 0, load: async () => (await import("./ports.ts")).ports },
  view: { operands: 1, load: async () => (await import("./view.ts")).view },
  tail: { operands: 1, load: async () => (await import("./tail.ts")).tail },
  call: { operands: Infinity, load: async () => (await import("./call.ts")).call },
  run: { operands: Infinity, load: async () => (await import("./run_scripts.ts")).runScripts },
  term: { operands: 1, load: async () => (await import("./term.ts")).term },
  lend: { operands: 1, load: async () => (await import("./lend.ts")).lend },
  release: { operands: 0, load: async () => (await import("./release.ts")).release },
  setup: { operands: 1, load: async () => (await import("./setup/setup.ts")).setup },
  doctor: { operands: 0, load: async () => (await import("./doctor.ts")).doctor },
};

/** Runs the server or a subcommand, and resolves with the exit code once everything is freed. */
export async function run(args: string[], overrides: Overrides = {}): Promise<number> {
  let app: App | undefined;
  try {
    const line = readCommandLine(args);
    const { help, version } = line.flags;
    if (help || version || line.words[0] === "help") {
      console.log(version ? VERSION : helpText());
      return 0;
    }
    const name = commandOf(line);
    const settings = settingsFor(line);
    const [command, { createApp }] = await Promise.all([
      COMMANDS[name].load(),
      import("../app.ts"),
    ]);
    app = await createApp(settings, overrides);
    if (name !== "") app.connection.name = `uartlens ${name}`;
    surviveStrayErrors();
    return await command(app, line, stopSignal()) ?? 0;
  } catch (error) {
    console.error(`uartlens: ${escapeLines(messageOf(error))}`);
    return app ? 1 : USAGE_ERROR;
  } finally {
    if (app) await settlesWithin(SHUTDOWN_MS, app.close());
  }
}

/** Whatever a command would not use is refused, since it may have been meant as a setting. */
function commandOf({ words: [name = "", ...operands], rest, flags }: CommandLine): string {
  if (!Object.hasOwn(COMMANDS, name)) throw usageError(`Unknown command ${JSON.stringify(name)}.`);
  const extra = operands[COMMANDS[name].operands];
  if (extra !== undefined) throw usageError(`Unexpected argument ${JSON.stringify(extra)}.`);
  if (rest.length > 0 && name !== "lend") throw usageError("Only lend takes a command after --.");
  if (flags.loopback !== undefined && name !== "doctor") {
    throw usageError("Only doctor takes --loopback.");
  }
  if (flags.junit !== undefined && name !== "run") throw usageError("Only run takes --junit.");
  // In `--junit *.yaml` the report would overwrite the first script.
  if (/\.(?:ya?ml|json)$/i.test(String(flags.junit))) {
    throw usageError(`--junit needs a name for its XML report, and ${flags.junit} names a script.`);
  }
  if (name === "run" && operands.length === 0) throw usageError("run needs a YAML or JSON file.");
  return name;
}

function settingsFor({ words: [name, port = ""], flags }: CommandLine): Settings {
  // With a list of variables, one that is left out, such as SERIAL_WRITE, would go unnoticed.
  if (!isGranted({ name: "env" })) throw permissionError("Reading the settings", "--allow-env");
  const variables = Deno.env.toObject();
  const settings = readSettings(variables, flags);
  if (name === "view" && port) {
    // On a port of its own it neither needs the lock nor keeps it from a server.
    return readSettings(variables, { ...flags, web: flags.web ?? freePort(), write: "off" });
  }
  if (!["tail", "term"].includes(name) || !port) return settings;
  // Someone who names a device to follow means that one, and no other.
  const isOnly = /[\\/]|^com\d+(@|$)/i.test(port) && settings.ports.length === 0;
  const own = isOnly ? readSettings(variables, { ...flags, port }) : settings;
  return { ...own, watchedPort: parsePortSpec(port) };
}

function freePort(): string {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return String(listener.addr.port);
}

function stopSignal(): AbortSignal {
  const stop = new AbortController();
  const signals: Deno.Signal[] = Deno.build.os === "windows"
    ? ["SIGINT", "SIGBREAK"]
    : ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) Deno.addSignalListener(signal, () => stop.abort(signal));
  return stop.signal;
}

/** One failed promise or timer must not end the capture of every port. */
function surviveStrayErrors(): void {
  const report = (event: Event, error: unknown): void => {
    event.preventDefault();
    console.error("uartlens:", error);
  };
  addEventListener("unhandledrejection", (event) => report(event, event.reason));
  addEventListener("error", (event) => report(event, event.error));
}
