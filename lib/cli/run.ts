import type { App, Surroundings } from "../app.ts";
import { messageOf } from "../common/errors.ts";
import { type CommandLine, readCommandLine } from "../config/command_line.ts";
import { readSettings } from "../config/settings.ts";
import { settlesWithin } from "../serial/deadline.ts";
import { isGranted } from "../serial/permissions.ts";
import { VERSION } from "../version.ts";
import { helpText } from "./help.ts";

/** Whatever hangs, the process is gone within 2 s of being told to go. */
const SHUTDOWN_MS = 1800;
const USAGE_ERROR = 2;

/** Resolves with the exit code. `stopped` aborts at SIGINT, SIGTERM or SIGHUP. */
export type Command = (app: App, line: CommandLine, stopped: AbortSignal) => Promise<number | void>;

const COMMANDS: Record<string, { operands: number; load(): Promise<Command> }> = {
  "": { operands: 0, load: async () => (await import("../mcp/server.ts")).serveMcp },
  ports: { operands: 0, load: async () => (await import("./ports.ts")).ports },
  view: { operands: 0, load: async () => (await import("./view.ts")).view },
  tail: { operands: 1, load: async () => (await import("./tail.ts")).tail },
  lend: { operands: 1, load: async () => (await import("./lend.ts")).lend },
  release: { operands: 0, load: async () => (await import("./release.ts")).release },
  doctor: { operands: 0, load: async () => (await import("./doctor.ts")).doctor },
};

/** Runs the server or a subcommand, and resolves with the exit code once everything is freed. */
export async function run(args: string[], surroundings: Surroundings = {}): Promise<number> {
  let app: App | undefined;
  try {
    const line = readCommandLine(args);
    if (line.flags.help || line.flags.version) {
      console.log(line.flags.help ? helpText() : VERSION);
      return 0;
    }
    const [name = "", ...operands] = line.words;
    if (!Object.hasOwn(COMMANDS, name) || operands.length > COMMANDS[name].operands) {
      throw new Error(`Unknown command "${line.words.join(" ")}". See uartlens --help.`);
    }
    if (!isGranted({ name: "env" })) {
      throw new Error("Reading its settings needs Deno's --allow-env.");
    }
    // Someone who names a device to follow means that one, and no other.
    if (name === "tail" && /[\\/]|^com\d+$/i.test(operands[0] ?? "")) {
      line.flags.port ??= operands[0];
    }
    const settings = readSettings((variable) => Deno.env.get(variable), line.flags);
    const [command, { createApp }] = await Promise.all([
      COMMANDS[name].load(),
      import("../app.ts"),
    ]);
    app = await createApp(settings, surroundings);
    if (name !== "") app.ownership.client = `uartlens ${name}`;
    return await command(app, line, stopSignal()) ?? 0;
  } catch (error) {
    console.error(`uartlens: ${messageOf(error)}`);
    return app ? 1 : USAGE_ERROR;
  } finally {
    if (app) await settlesWithin(SHUTDOWN_MS, app.close());
  }
}

function stopSignal(): AbortSignal {
  const stop = new AbortController();
  const signals: Deno.Signal[] = Deno.build.os === "windows"
    ? ["SIGINT", "SIGBREAK"]
    : ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) Deno.addSignalListener(signal, () => stop.abort(signal));
  // One failed promise must not end the capture of every port.
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    console.error("uartlens:", event.reason);
  });
  return stop.signal;
}
