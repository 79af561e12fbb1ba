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
/** What has V8 collect the young generation, and begin on the old one in the background. */
const PILE_BYTES = { young: 64 * MIB, old: 256 * MIB };

let bytesSinceLook = 0;
let leastOldBytes = Infinity;

/**
 * Called after each chunk of capture with its size, and after each step of other work that goes on
 * unasked. Now and then it takes about a millisecond.
 */
export function limitGarbage(chunkBytes: number = LOOK_EVERY_BYTES): void {
  bytesSinceLook += BYTES_PER_CHUNK + chunkBytes;
  if (bytesSinceLook < LOOK_EVERY_BYTES) return;
  bytesSinceLook = 0;
  const spaces = getHeapSpaceStatistics();
  const [young, old] = ["new_space", "old_space"].map((name) =>
    spaces.find(({ space_name }) => space_name === name)?.space_used_size ?? 0
  );
  leastOldBytes = Math.min(leastOldBytes, old);
  if (young < MAX_YOUNG_BYTES) return;
  const isOldDue = old > leastOldBytes * MAX_OLD_GROWTH;
  if (isOldDue) leastOldBytes = old;
  const pile = new ArrayBuffer(isOldDue ? PILE_BYTES.old : PILE_BYTES.young);
  // V8 sees the pile when the next buffer is made.
  new ArrayBuffer(1);
  pile.transfer(0);
}
