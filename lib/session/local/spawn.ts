import { existsSync, statSync } from "node:fs";
import { messageOf } from "../../common/errors.ts";
import { isGranted, permissionError } from "../../serial/permissions.ts";
import { type Machine, windowsLaunch } from "./windows_command.ts";

const MACHINE: Machine = {
  variable: (name) => Deno.env.get(name),
  isFile: (path) =>
    isGranted({ name: "read", path }) && existsSync(path) && statSync(path).isFile(),
};

/** Starts a program without a shell, unless it is a batch file on Windows. */
export function spawn(command: string[], options: Deno.CommandOptions): Deno.ChildProcess {
  const { program, ...launch } = Deno.build.os === "windows"
    ? windowsLaunch(command, MACHINE)
    : { program: command[0], args: command.slice(1) };
  if (!isGranted({ name: "run", command: program })) {
    throw permissionError(`Running ${program}`, `--allow-run=${program}`);
  }
  try {
    return new Deno.Command(program, { ...options, ...launch }).spawn();
  } catch (error) {
    throw new Error(`Cannot run ${JSON.stringify(program)}: ${whyNot(program, error)}`);
  }
}

function whyNot(program: string, error: unknown): string {
  if (!(error instanceof Deno.errors.NotFound)) {
    return `${messageOf(error)}. If it is a script, put its interpreter before it.`;
  }
  return /[\\/]/.test(program)
    ? "there is no such file, or the interpreter in its first line is missing."
    : "it is not on PATH. Give its full path.";
}
