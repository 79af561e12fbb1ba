import * as fc from "fast-check";
import { equal, ok } from "node:assert/strict";
import { benchWithRules, EXAMPLE_RULES } from "./bench.ts";
import type { TimedLine } from "./samples.ts";

/** Five nodes in a row. Node 5 is not on the bench, and the relay 3 is unplugged for a while. */
const NODES = [1, 2, 3, 4, 5];
const OFF_BENCH = 5;
const UNPLUGGED = { node: 3, from: 40_000, until: 70_000 };
const REBOOT = { node: 1, time: 100_000 };
const WINDOW_MS = 2000;
const COUNTER_RANGE = 8;
const PERIOD_MS = 700;

interface Truth {
  key: string;
  time: number;
  dst: number;
  hops: Set<string>;
  delivered: boolean;
}

function isCaptured(node: number, from: number, until = from) {
  return node !== OFF_BENCH &&
    !(node === UNPLUGGED.node && until >= UNPLUGGED.from && from < UNPLUGGED.until);
}

async function simulate(seed: number) {
  const dice = await fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 5000 });
  const roll = (sides: number) => dice.pop()! % sides;
  const delays = NODES.map(() => roll(201));
  const lines: TimedLine[] = [];
  const print = (node: number, sentAt: number, text: string) => {
    const time = sentAt + delays[node - 1];
    if (isCaptured(node, time)) lines.push({ time, port: `N${node}`, text });
  };
  for (const node of NODES) print(node, 0, `boot: node ${node}`);
  print(UNPLUGGED.node, UNPLUGGED.until + 9000, `boot: node ${UNPLUGGED.node}`);
  print(REBOOT.node, REBOOT.time, `boot: node ${REBOOT.node}`);

  const counters = NODES.map(() => 0);
  const truths: Truth[] = [];
  for (let time = 1000; time < 150_000; time += PERIOD_MS) {
    const src = 1 + roll(5);
    const dst = 1 + (src + roll(4)) % 5;
    if (src === REBOOT.node && time < REBOOT.time && time > REBOOT.time - 2 * WINDOW_MS) continue;
    if (time - PERIOD_MS < REBOOT.time && time >= REBOOT.time) counters[REBOOT.node - 1] = 0;
    const seq = counters[src - 1]++ % COUNTER_RANGE;
    const truth = { key: `${src}/${seq}`, time, dst, hops: new Set<string>(), delivered: false };
    truths.push(truth);
    print(src, time, `send #${seq} to ${dst}`);
    const step = Math.sign(dst - src);
    for (let at = src, now = time; at !== dst && roll(100) >= 15; at += step, now += 20) {
      const next = at + step;
      truth.hops.add(`${at}>${next}`);
      const got = `got #${seq} of ${src} for ${dst} via ${at} rssi=-${50 + roll(40)}`;
      for (let copy = roll(5) === 0 ? 3 : 1; copy > 0; copy--) print(next, now + 10 - copy, got);
      if (next === dst) truth.delivered = true;
      else print(next, now + 15, `forward #${seq} of ${src}`);
    }
  }
  return { lines: lines.sort((one, other) => one.time - other.time), truths };
}

Deno.test("a simulated mesh shows no invented hop, and no loss that was not seen", async () => {
  for (let seed = 1; seed <= 20; seed++) {
    const { lines, truths } = await simulate(seed);
    using bench = await benchWithRules(EXAMPLE_RULES);
    const between = (from: number, until: number) =>
      lines.filter(({ time }) => time >= from && time < until);
    bench.play(between(0, UNPLUGGED.from));
    bench.setCapturing(`N${UNPLUGGED.node}`, false, UNPLUGGED.from);
    bench.play(between(UNPLUGGED.from, UNPLUGGED.until));
    bench.setCapturing(`N${UNPLUGGED.node}`, true, UNPLUGGED.until);
    const { chains, links, totals } = await bench.play(between(UNPLUGGED.until, Infinity))
      .snapshot();

    const numberOf = (node: string) => Number(node.at(-1));
    const unreported = new Set(truths);
    for (const chain of chains) {
      const context = `seed ${seed}: ${JSON.stringify(chain)}`;
      const truth = truths.find(({ key, time }) =>
        key === chain.key && Math.abs(chain.time - time) < PERIOD_MS
      );
      ok(truth && unreported.delete(truth), context);
      for (const { from, to } of chain.hops) {
        ok(truth.hops.has(`${numberOf(from)}>${numberOf(to)}`), context);
      }
      const { dst, time, delivered } = truth;
      if (chain.status === "lost") ok(!delivered && isCaptured(dst, time, time + 1000), context);
      if (chain.status === "delivered") ok(delivered && numberOf(chain.to[0]) === dst, context);
      if (
        isCaptured(dst, time - 500, time + 2 * WINDOW_MS) &&
        isCaptured(parseInt(chain.key), time, time + 200)
      ) equal(chain.status, delivered ? "delivered" : "lost", context);
    }
    for (const { key, time } of unreported) ok(!isCaptured(parseInt(key), time, time + 200));
    for (const { from, to } of links) equal(Math.abs(numberOf(from) - numberOf(to)), 1);
    ok(totals.lost > 5 && totals.unconfirmed > 5 && totals.delivered > 50);
  }
});
