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
 * unasked. Now and then it takes about a millisecond, or has V8 mark the whole heap, which holds
 * up a call for about 15 ms. True if work that can wait should do so: V8 leaves the young
 * generation alone for as long as it works on the old one.
 */
export function limitGarbage(chunkBytes: number = LOOK_EVERY_BYTES): boolean {
  bytesSinceLook += BYTES_PER_CHUNK + chunkBytes;
  if (bytesSinceLook < LOOK_EVERY_BYTES) return false;
  bytesSinceLook = 0;
  const [young, old] = usedBytes();
  leastOldBytes = Math.min(leastOldBytes, old);
  if (old > leastOldBytes * MAX_OLD_GROWTH) {
    leastOldBytes = old;
    pileUp(PILE_BYTES.old);
  } else if (young > MAX_YOUNG_BYTES) pileUp(PILE_BYTES.young);
  else return false;
  return bytesSinceLook === 0 && usedBytes()[0] > MAX_YOUNG_BYTES;
}

function usedBytes(): number[] {
  const spaces = getHeapSpaceStatistics();
  return ["new_space", "old_space"].map((name) =>
    spaces.find(({ space_name }) => space_name === name)?.space_used_size ?? 0
  );
}

function pileUp(bytes: number): void {
  try {
    const pile = new ArrayBuffer(bytes);
    // V8 sees the pile when the next buffer is made.
    new ArrayBuffer(1);
    pile.transfer(0);
  } catch {
    // A system may refuse even untouched memory. V8 then keeps to its own times.
    bytesSinceLook = -Infinity;
  }
}
