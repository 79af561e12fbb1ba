// Run with --v8-flags=--expose-gc. Prints the heap in bytes after each fifth of a million events.
import { benchWithRules, EXAMPLE_RULES } from "./bench.ts";

const EVENTS_PER_BATCH = 250;
const BATCHES_PER_STAGE = 800;

// Every key, id and name is new, so that each table meets its bound.
using bench = await benchWithRules(
  EXAMPLE_RULES + String.raw`  - { match: 'peer (?<from>\d+) is (?<name>\w+)', emit: link }`,
);
const heaps = [];
let n = 0;
for (let stage = 0; stage < 5; stage++) {
  for (let batch = 0; batch < BATCHES_PER_STAGE; batch++) {
    const lines = [];
    for (; lines.length < EVENTS_PER_BATCH; n++) {
      lines.push(
        `boot: node ${n}`,
        `send #${n} to ${n + 1}`,
        `got #${n} of ${n} for ${n + 1} via ${n + 2} rssi=-70`,
        `got #0 of 0 for 1 via ${n} rssi=-70`,
        `peer ${n} is neighbour_number_${n}`,
      );
    }
    const port = `P${batch % 3}`;
    bench.setCapturing(port, false, n);
    bench.setCapturing(port, true, n);
    bench.print({ time: n, port, text: lines.join("\n") });
  }
  (globalThis as unknown as { gc(): void }).gc();
  heaps.push(Deno.memoryUsage().heapUsed);
}
const { rules } = await bench.snapshot();
console.log(JSON.stringify({ heaps, events: rules.reduce((sum, rule) => sum + rule.matches, 0) }));
