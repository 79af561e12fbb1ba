import { LineAssembler } from "../../log/capture/line_assembler.ts";
import { settlesWithin } from "../../common/waiting.ts";
import type { RpcContext } from "../../common/rpc.ts";
import type { FlasherResult, Program } from "../../operations/flash.ts";
import { stopFamily } from "./process_family.ts";
import { spawn } from "./spawn.ts";

const MAX_KEPT_LINES = 500;
/** Its own children may keep its pipes open for ever. */
const LAST_OUTPUT_MS = 100;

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
