/** 32-bit words that follow each other in memory. */
export interface MemoryRun {
  start: number;
  words: number[];
}

/** What a dump tells of the processor when it stopped. Plain data, safe for JSON. */
export interface MachineState {
  /** By lower-case name. `link` is the return address register: LR, RA or A0. */
  registers: Record<string, number | undefined>;
  memory: MemoryRun[];
  /** Stack words that were printed with no addresses. They begin at the stack pointer. */
  bareStack?: number[];
}

export function endOf({ start, words }: MemoryRun): number {
  return start + 4 * words.length;
}

export function runAt(memory: readonly MemoryRun[], address: number): MemoryRun | undefined {
  return memory.find((run) => run.start <= address && address < endOf(run));
}

export function wordAt(memory: readonly MemoryRun[], address: number): number | undefined {
  const run = runAt(memory, address);
  return run?.words[(address - run.start) / 4];
}
