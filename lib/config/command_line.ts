import { parseArgs } from "node:util";
import { flagOf, type Setting, SETTINGS } from "./settings_table.ts";

export interface CommandLine {
  /** The subcommand and its operands. */
  words: string[];
  /** What stands after `--`. */
  rest: string[];
  flags: Record<string, unknown>;
}

export function readCommandLine(args: string[]): CommandLine {
  const split = args.includes("--") ? args.indexOf("--") : args.length;
  const settingFlags = Object.values<Setting>(SETTINGS)
    .map((setting) => [flagOf(setting), { type: "string" }]);
  const { values, positionals } = parseArgs({
    args: args.slice(0, split),
    allowPositionals: true,
    options: {
      ...Object.fromEntries(settingFlags),
      demo: { type: "boolean" },
      loopback: { type: "string" },
      help: { type: "boolean", short: "h" },
      version: { type: "boolean" },
    },
  });
  return { words: positionals, rest: args.slice(split + 1), flags: values };
}
