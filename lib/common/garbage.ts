/**
 * Keeps the garbage of capture small. Under steady input V8 lets its young generation grow to
 * 55 MB, and its old one to twice what is live or more. Deno takes limits for them only on its
 * command line, and its `gc` stops the thread for 50 ms. But V8 also collects when ArrayBuffers
 * pile up, and a buffer that is never touched takes no memory.
 */
import { getHeapSpaceStatistics } from "node:v8";

const MIB = 1024 * 1024;
/** A chunk makes about as much garbage as this many of its bytes do. */
const BYTES_PER_CHUNK = 1024;
const LOOK_EVERY_BYTES = 64 * 1024;
const MAX_YOUNG_BYTES = 4 * MIB;
const MAX_OLD_GROWTH = 1.25;
/** Twice the largest young generation, which is where V8 draws the line. */
const PILE_BYTES = 64 * MIB;

let bytesSinceLook = 0;
let leastOldBytes = Infinity;

/** Called for each chunk that was captured. Now and then it takes about a millisecond. */
export function limitGarbage(chunkBytes: number): void {
  bytesSinceLook += BYTES_PER_CHUNK + chunkBytes;
  if (bytesSinceLook < LOOK_EVERY_BYTES) return;
  bytesSinceLook = 0;
  const spaces = getHeapSpaceStatistics();
  const [young, old] = ["new_space", "old_space"].map((name) =>
    spaces.find(({ space_name }) => space_name === name)?.space_used_size ?? 0
  );
  leastOldBytes = Math.min(leastOldBytes, old);
  if (young < MAX_YOUNG_BYTES) return;
  const pile = new ArrayBuffer(PILE_BYTES);
  // V8 sees the pile when the next buffer is made, and collects the young generation.
  new ArrayBuffer(1);
  // A pile that stays has the old one collected too, mostly on other threads.
  if (old > leastOldBytes * MAX_OLD_GROWTH) leastOldBytes = old;
  else pile.transfer(0);
}
