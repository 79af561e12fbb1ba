/** Writes ESP-IDF core dumps of any registers and stacks. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";

export interface DumpedTask {
  name: string;
  pc: number;
  link: number;
  sp: number;
  fp?: number;
  /** The words from the stack pointer up, and for Xtensa the four below it. */
  stack: number[];
  below?: number[];
  free: number;
}

export interface DumpOptions {
  machine: "xtensa" | "riscv";
  form: "elf" | "elf with SHA-256" | "binary";
  /** The one that crashed comes first. */
  tasks: DumpedTask[];
  trap?: { cause: number; address: number };
  reason?: string;
  elfHash?: string;
}

const BLOCK_BYTES = 340;
const FRAME_WORDS = 40;

const wordsOf = (words: number[]) => Buffer.from(Uint32Array.from(words).buffer);
const padded = (bytes: Buffer) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3)]);
const filled = (length: number, values: Record<number, number | undefined>) =>
  wordsOf(Array.from({ length }, (_, index) => values[index] ?? 0));

function note(name: string, type: number, body: Buffer) {
  const head = wordsOf([name.length + 1, body.length, type]);
  return Buffer.concat([head, padded(Buffer.from(`${name}\0`)), padded(body)]);
}

function savedForm({ machine, trap }: DumpOptions, task: DumpedTask, index: number) {
  const { name, pc, link, sp, fp, stack, below = [0, 0, 0, 0], free } = task;
  const { cause, address } = index === 0 && trap ? trap : { cause: 0, address: 0 };
  const frame = machine === "riscv"
    ? { 0: pc, 1: link, 2: sp, 8: fp, 34: cause, 35: address }
    : { 0: 1, 1: pc, 3: link, 4: sp, 20: cause, 21: address };
  const top = sp - 4 * FRAME_WORDS;
  const block = filled(BLOCK_BYTES / 4, { 0: top, 12: top - free });
  block.write(name, 52);
  const handle = 0x3ff00000 + 0x200 * index;
  const registers = machine === "riscv"
    ? filled(33, frame)
    : filled(129, { 0: pc, 64: link, 65: sp });
  return {
    handle,
    block,
    top,
    stack: Buffer.concat([filled(FRAME_WORDS - 4, frame), wordsOf([...below, ...stack])]),
    status: note("CORE", 1, Buffer.concat([filled(18, { 6: handle }), registers])),
  };
}

function elfBody(options: DumpOptions, tasks: ReturnType<typeof savedForm>[]) {
  const { reason, elfHash = "" } = options;
  const info = [
    note("ESP_CORE_DUMP_INFO", 8266, Buffer.from(`\0\0\0\0${elfHash.padEnd(66, "\0")}`)),
    note("EXTRA_INFO", 677, wordsOf([tasks[0].handle])),
    ...reason ? [note("ESP_PANIC_DETAILS", 679, Buffer.from(reason))] : [],
  ];
  const segments: [type: number, start: number, bytes: Buffer][] = [
    [4, 0, Buffer.concat(tasks.map(({ status }) => status).reverse())],
    ...tasks.flatMap(({ handle, block, top, stack }) => [[1, handle, block], [1, top, stack]]),
    [4, 0, Buffer.concat(info)],
  ];
  let offset = 52 + 32 * segments.length;
  const table = segments.map(([type, start, { length }]) =>
    wordsOf([type, (offset += length) - length, start, start, length, length, 6, 0])
  );
  const header = filled(13, { 0: 0x464c457f, 1: 0x10101, 4: 4, 7: 52, 11: segments.length });
  return [header, ...table, ...segments.map(([, , bytes]) => bytes)];
}

/** The lines that the board prints, with the rules around them. */
export function coreDumpLines(options: DumpOptions) {
  const { machine, form } = options;
  const tasks = options.tasks.map((task, index) => savedForm(options, task, index));
  const body = form === "binary"
    ? tasks.flatMap(({ handle, block, top, stack }) => [
      wordsOf([handle, top, top + stack.length]),
      block,
      stack,
    ])
    : elfBody(options, tasks);
  const hasSha = form === "elf with SHA-256";
  const version = (machine === "riscv" ? 5 << 16 : 0) +
    (form === "binary" ? 3 : hasSha ? 0x103 : 0x102);
  const length = 24 + Buffer.concat(body).length + (hasSha ? 32 : 4);
  const pieces = [wordsOf([length, version, tasks.length, BLOCK_BYTES, 0, 0]), ...body];
  const covered = Buffer.concat(pieces);
  pieces.push(hasSha ? createHash("sha256").update(covered).digest() : wordsOf([crc32(covered)]));
  return [
    "================= CORE DUMP START =================",
    ...pieces.flatMap((piece) => piece.toString("base64").match(/.{1,64}/g) ?? []),
    "================= CORE DUMP END =================",
  ];
}

/** An Xtensa task that is at the first address, and was called from the others in turn. */
export function xtensaTask(name: string, [pc, ...callers]: number[], sp: number): DumpedTask {
  const links = callers.map((address) => (address & 0x3fffffff | 0x80000000) >>> 0);
  // Each frame is 32 bytes, and its top 16 hold the return address and stack of the next but one.
  const saved = (depth: number) => [links[depth + 1] ?? 0, sp + 32 * (depth + 1), 0, 0];
  const stack = links.flatMap((_, depth) => [0, 0, 0, 0, ...saved(depth + 1)]);
  return { name, pc, link: links[0] ?? 0, sp, below: saved(0), stack, free: 1000 };
}
