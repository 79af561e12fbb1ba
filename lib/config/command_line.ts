import { parseArgs } from "node:util";
import { flagOf, VARIABLES } from "./settings_table.ts";

export interface CommandLine {
  /** The subcommand and its operands. */
  words: string[];
  /** What stands after `--`. */
  rest: string[];
  flags: Record<string, unknown>;
}

type Options = Record<string, { type: "string" | "boolean"; short?: string }>;

/** Throws a message that names the flag which is unknown, or lacks its value. */
export function readCommandLine(args: string[]): CommandLine {
  const split = args.includes("--") ? args.indexOf("--") : args.length;
  const options: Options = {
    ...Object.fromEntries(VARIABLES.map((variable) => [flagOf(variable), { type: "string" }])),
    demo: { type: "boolean" },
    junit: { type: "string" },
    loopback: { type: "string" },
    help: { type: "boolean", short: "h" },
    version: { type: "boolean" },
  };
  // Not strict, because its advice for an unknown flag is to put it after `--`.
  const { values, positionals, tokens } = parseArgs({
    args: args.slice(0, split),
    options,
    strict: false,
    tokens: true,
  });
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { name, rawName, value, inlineValue } = token;
    if (!Object.hasOwn(options, name)) throw usageError(`Unknown flag ${rawName}.`);
    if (options[name].type === "boolean") {
      if (value !== undefined) throw usageError(`${rawName} takes no value.`);
    } else if (value === undefined || (!inlineValue && value.startsWith("--"))) {
      throw usageError(`${rawName} needs a value.`);
    }
  }
  return { words: positionals, rest: args.slice(split + 1), flags: values };
}

export function usageError(problem: string): Error {
  return new Error(`${problem} See uartlens --help.`);
}
