import { existsSync, statSync } from "node:fs";
import { LineAssembler } from "../../log/capture/line_assembler.ts";
import { settlesWithin } from "../../common/waiting.ts";
import { messageOf } from "../../common/errors.ts";
import { isGranted, permissionError } from "../../serial/permissions.ts";
import { stopFamily } from "./process_family.ts";
import { type Machine, windowsLaunch } from "./windows_command.ts";
import type { RpcContext } from "../../common/rpc.ts";
import type { FlasherResult, Program } from "../../operations/flash.ts";

const MAX_KEPT_LINES = 500;
/** Its own children may keep its pipes open for ever. */
const LAST_OUTPUT_MS = 100;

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

/** Runs a flasher to its end, or until it is cancelled. */
export async function runFlasher(
  { words, folder }: Program,
  { signal, emit }: RpcContext<string>,
): Promise<FlasherResult> {
  signal.throwIfAborted();
  const child = spawn(words, { cwd: folder, stdin: "null", stdout: "piped", stderr: "piped" });
  const lines: string[] = [];
  let totalLines = 0;
  const keep = (text: string): void => {
    const added = text.split("\n").filter((line) => line.trim() !== "");
    totalLines += added.length;
    lines.push(...added.slice(-MAX_KEPT_LINES));
    lines.splice(0, lines.length - MAX_KEPT_LINES);
    emit(`${totalLines} lines of flasher output`);
  };
  const stopReading = new AbortController();
  const reading = Promise.all([child.stdout, child.stderr].map(async (stream) => {
    const assembler = new LineAssembler();
    const sink = new WritableStream<string>({ write: (text) => keep(assembler.push(text).text) });
    await stream.pipeThrough(new TextDecoderStream()).pipeTo(sink, stopReading).catch(() => {});
    keep(assembler.finish().text);
  }));

  let killing: Promise<void> | undefined;
  const onCancel = (): void => {
    killing = stopFamily(child, Promise.all([child.status, reading]));
  };
  signal.addEventListener("abort", onCancel);
  const status = await child.status;
  signal.removeEventListener("abort", onCancel);
  await killing;
  if (!await settlesWithin(LAST_OUTPUT_MS, reading)) stopReading.abort();
  await reading;
  return { status: { ...status }, lines, totalLines };
}
