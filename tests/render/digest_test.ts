import assert from "node:assert/strict";
import * as fc from "fast-check";
import { compareBoots } from "../../lib/render/digest/compare_boots.ts";
import { describeDigest } from "../../lib/render/digest/describe_digest.ts";
import { groupCrashes } from "../../lib/analysis/crashes/crash.ts";
import { decodeCrash } from "../../lib/analysis/crashes/decode_crash.ts";
import { Digest } from "../../lib/analysis/digest.ts";
import { eventsWithin } from "../../lib/analysis/timeline.ts";
import { byteLength } from "../../lib/common/text.ts";
import { crashText } from "../support/crash_samples.ts";
import { espBoot, FedTimeline } from "../analysis/fed_timeline.ts";

const linesFrom = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("\n");
/** A different word for each number. */
const word = (n) =>
  n.toString(16).replace(/./g, (digit) => "ghijklmnopqrstuv"[parseInt(digit, 16)]);

function digestOf(batches) {
  const digest = new Digest();
  for (const batch of batches) digest.add(batch);
  return digest;
}

function summary(log, maxBytes = 8000) {
  const { batches } = log;
  const { boots, crashes } = eventsWithin(log, (batches[0]?.first ?? 1) - 1, Infinity);
  const kinds = groupCrashes(crashes)
    .map((group) => ({ crash: decodeCrash(group.at(-1), undefined), repeats: group.length }));
  const options = { boots, crashes, kinds, kindCount: kinds.length, maxBytes };
  return describeDigest(digestOf(batches), options).join("\n");
}

function compared(now, before) {
  const [boot, baseline] = [now, before].map(({ batches }, index) => ({
    number: 2 - index,
    digest: digestOf(batches),
  }));
  return compareBoots(boot, baseline, 8000);
}

Deno.test("The digest of 100,000 lines names the crash, each error and the loop in 3,000 bytes", () => {
  const log = new FedTimeline();
  for (let boot = 0; boot < 20; boot++) {
    log.wait(2000).print(espBoot()).print(linesFrom(5000, (n) => {
      if (n % 1000 === 7) {
        return `E (${n}) i2c: bus stuck, SDA low addr=0x${(64 + boot).toString(16)}`;
      }
      if (n === 90) return `W (${n}) pump: flow low`;
      return n % 2
        ? `I (${n}) adc: ch0=${n * 7919 % 4096}`
        : `I (${n}) wifi: rssi=-${40 + n % 31} errors=0`;
    }));
    if (boot === 11) {
      log.print("E (9) nvs: partition full").print(crashText("ESP32 Xtensa store to null"));
    }
  }
  const text = summary(log);
  assert.ok(byteLength(text) < 3000);
  assert.match(text, /^lines: 100093 \(1 to 100093\) {2}boots: 20 {2}crashes: 1\n/);
  assert.match(text, /^boot loop: 20 boots in a row .* one every 2\.0 s/m);
  assert.match(text, /^crash 1 \(ESP32, boot 12, .*StoreProhibited.*null pointer$/m);
  assert.match(
    text,
    /^errors: 101 in 2 kinds\n12 ×100 \| E \(\{7\.\.4007\}\) i2c: .* addr=\{0x40\.\.0x53\}\n60049 \| E \(9\) nvs/m,
  );
  assert.match(text, /^95 ×20 \| W \(90\) pump: flow low$/m);
  assert.match(text, /^noisiest:\n5 ×49980 \| .* wifi: rssi=\{-70\.\.-40\} errors=0$/m);
});

Deno.test("Repeats of a crash are one entry, and their lines are not listed as errors", () => {
  const text = summary(new FedTimeline().print(crashText("Zephyr bus fault").repeat(3)));
  assert.match(text, /crashes: 3 {2}errors: 0/);
  assert.deepEqual(text.match(/^crash \d.*?\)/gm), ["crash 3 (Zephyr, line 23, seen 3 times)"]);
});

Deno.test("Boots and crashes outside the digest's lines are passed over, and gaps are counted", () => {
  const { batches, boots, crashes } = new FedTimeline().print(espBoot() + crashText("ESP32 abort"))
    .mark("[GAP] unplugged").mark("[TX] show failed").print("tick");
  assert.equal(
    summary({ batches: batches.slice(1), boots, crashes }),
    "lines: 1 (10 to 12)  boots: 0  crashes: 0  gaps: 1  errors: 0  warnings: 0",
  );
});

Deno.test("Lines of one template are errors or not by their numbers", () => {
  for (const counts of [[0, 4, 0, 9, 0], [4, 0, 0, 9, 0]]) {
    const text = summary(new FedTimeline().print(counts.map((n) => `crc errors=${n}`).join("\n")));
    assert.match(
      text,
      /errors: 2 in 1 kind\n\d ×2 \| crc errors=\{4\.\.9\}\nnoisiest:\n\d ×3 \| crc errors=0$/,
    );
  }
});

Deno.test("A flood of distinct lines hides neither a rare error nor a line that turns noisy", () => {
  const log = new FedTimeline()
    .print(
      linesFrom(
        20_000,
        (n) => `I (${n}) web: hello ${word(n)}\nE (${n}) web: unknown user ${word(n)}`,
      ),
    )
    .print("E (1) flash: sector worn out")
    .print(linesFrom(20_000, (n) => `tick ${n}`));
  const digest = digestOf(log.batches);
  assert.ok(digest.ordinary.kinds.size <= 4000 && digest.error.kinds.size < 100);
  const text = summary(log, 500);
  assert.match(text, /errors: 20001 in/);
  assert.match(text, /begin alike\) \| E .* web: unknown user/);
  assert.match(text, /^40001 \| E \(1\) flash: sector worn out$/m);
  assert.match(text, /more kinds: use get_recent_logs with level=error/);
  assert.match(text, /lines not counted\):\n\d+ ×\d+ \| tick/);
});

Deno.test("Errors of more kinds than fit in memory are counted, with where they begin", () => {
  const text = summary(new FedTimeline().print(linesFrom(600, (n) => `x${word(n)} failed`)));
  assert.match(text, /errors: 500 in 500 kinds, and 100 lines .* from line 501/);
});

Deno.test("Any digest fits its budget and accounts for every line", async () => {
  const line = fc.tuple(
    fc.constantFrom("", "E (1) ", "W: ", "failed=0 ", "failed=1 "),
    fc.string({ unit: "grapheme" }),
  )
    .map((parts) => parts.join("").replace(/[\x00\n]/g, ""));
  await fc.assert(
    fc.property(
      fc.array(line, { minLength: 1, maxLength: 200, size: "max" }),
      fc.nat(3000),
      (lines, maxBytes) => {
        const log = new FedTimeline().print(`${lines.join("\n")}\n`);
        assert.ok(byteLength(summary(log, maxBytes)) <= maxBytes);
        const { error, warning, ordinary } = digestOf(log.batches);
        const kinds = [error, warning, ordinary].flatMap((table) => [...table.kinds.values()]);
        assert.equal(
          kinds.reduce((sum, kind) => sum + kind.similar.count, 0),
          lines.filter(Boolean).length,
        );
      },
    ),
    { seed: 7, numRuns: 60 },
  );
});

Deno.test("Comparing boots names the new line and the missing one, though all values differ", () => {
  const boot = (seed, ownLine) =>
    new FedTimeline().print([
      `I (${30 + seed}) heap: free=${200_000 - seed * 977} at 0x3ffb${seed}a00`,
      `I (${90 + seed}) wifi: mac ${seed}c:0a:f4:1${seed}:ee:0b ip 10.0.${seed}.${seed * 40}`,
      ownLine,
      linesFrom(50 * seed, (n) =>
        `[${(n * seed * 0.7).toFixed(1).padStart(7)}] adc: ${seed * n - 20} mV`),
    ].join("\n"));
  assert.deepEqual(compared(boot(2, "W (120) rtc: no crystal"), boot(1, "I (115) sd: mounted")), [
    "boot 2 (103 lines) against boot 1 (53 lines)  new: 1  missing: 1  slower: 0",
    "new in boot 2:",
    "3 | W (120) rtc: no crystal",
    "missing from boot 2:",
    "3 | I (115) sd: mounted",
  ]);
});

Deno.test("Only the step at which a delay arose is slower, by the board's clock or the host's", () => {
  const stamped = (ms) =>
    new FedTimeline().print(`I (50) a: start\nI (${ms}) a: joined\nI (${ms + 9}) a: ready`);
  const plain = (ms) =>
    new FedTimeline().print("start").wait(ms - 50).print("joined").wait(9).print("ready");
  for (const boot of [stamped, plain]) {
    const [head, , step, line, ...rest] = compared(boot(3050), boot(450));
    assert.match(head, /slower: 1$/);
    assert.deepEqual([step, rest], ["3.0 s instead of 400 ms to reach:", []]);
    assert.match(line, /joined$/);
    assert.match(compared(boot(450), boot(3050))[0], /slower: 0$/);
  }
});
