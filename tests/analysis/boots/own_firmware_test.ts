import assert from "node:assert/strict";
import * as fc from "fast-check";
import { describeBootLoop } from "../../../lib/analysis/timeline.ts";
import { espBoot, FedTimeline } from "../fed_timeline.ts";

const RESET = "[RST] rts";
const FLASH = "[RST] flashed";
const BANNER = "sensornode v1.1 starting";
const TICKS = "tick 1\ntick 2\ntick 3";
const PATTERNS = { boot: [/^loader \d/, /^sensornode v\S+ starting/], crash: [/^DEAD:/] };

const causesOf = ({ boots }) => boots.map(({ cause }) => cause);

Deno.test("The project's banner begins a boot, after any known stage and behind a timestamp", () => {
  const loop = new FedTimeline(PATTERNS);
  for (let count = 0; count < 50; count++) loop.wait(900).print(`[    0.010] ${BANNER}\n${TICKS}`);
  assert.match(describeBootLoop(loop.boots), /50 boots in a row/);
  for (const boot of [espBoot() + BANNER, `loader 2\n${BANNER}`]) {
    assert.equal(new FedTimeline(PATTERNS).print(boot).print(TICKS).print(boot).boots.length, 2);
  }
  assert.equal(new FedTimeline(PATTERNS).mark("[TX] version").print(BANNER).boots.length, 0);
});

Deno.test("The project's crash line is a fatal crash, with the registers after it", () => {
  const timeline = new FedTimeline(PATTERNS)
    .print(`${BANNER}\nDEAD: pump stuck\npc=0x08000100 lr=0x08000201\n${BANNER}`)
    .mark("[TX] DEAD: not this").print("DEAD: not this").silence("DEAD: no newline");
  assert.deepEqual(
    timeline.crashes.map(({ fatal, message, frames }) => [fatal, message, frames.length]),
    [[true, "DEAD: pump stuck", 2], [true, "DEAD: no newline", 0]],
  );
  assert.deepEqual(causesOf(timeline), [undefined, "restart after a crash"]);
  const warned = new FedTimeline({ boot: [], crash: [/giving up/] }).print("W (9) app: giving up");
  assert.equal(warned.silence().crashes.length, 1);
});

Deno.test("A project's pattern that runs away is turned off, and capture goes on", () => {
  const timeline = new FedTimeline({ boot: [/^(a+)+$/], crash: [] }).print(`${"a".repeat(60)}!`);
  assert.match(timeline.patternProblem, /backtracks too much/);
  assert.equal(timeline.print(espBoot()).boots.length, 1);
});

Deno.test("A flash is one boot, whether its banner comes, comes late or is missed", () => {
  const flashed = () => new FedTimeline().print(TICKS).mark(FLASH).mark("[GAP] back");
  for (const timeline of [flashed(), flashed().print(TICKS), flashed().print(BANNER)]) {
    assert.deepEqual(causesOf(timeline), ["flashed"]);
  }
  assert.deepEqual(causesOf(flashed().wait(30_000).print(espBoot("0x1 (POWERON_RESET)"))), [
    "flashed, seen as power-on (POWERON_RESET)",
  ]);
});

Deno.test("The banner that follows a reset, a flash or a reboot command is learned", () => {
  const boots = [BANNER, `=====\n${BANNER}\n=====`, "demo-fw 1.0", "Kiln controller ready"];
  for (const marker of [RESET, FLASH]) {
    for (const boot of boots) {
      const timeline = new FedTimeline().print(TICKS).mark(marker);
      assert.equal(timeline.recognisesBoots, false);
      for (let count = 0; count < 4; count++) timeline.wait(700).print(`${boot}\n${TICKS}`);
      assert.equal(timeline.mark(marker).print(boot).boots.length, 5, `${marker} ${boot}`);
      assert.ok(timeline.recognisesBoots);
    }
  }
  const asked = new FedTimeline().mark("[TX] reboot\\r").print(`reboot\nRestarting...\n${BANNER}`);
  assert.deepEqual(causesOf(asked.print(BANNER.replace("1.1", "1.2"))), [
    "after a reboot command",
    undefined,
  ]);
});

Deno.test("A banner is learned from a reset even if it has often been printed before", () => {
  const boots = `${BANNER}\n${TICKS}\n`.repeat(3);
  assert.equal(new FedTimeline().print(boots).mark(RESET).wait(200).print(boots).boots.length, 3);
});

Deno.test("A first line with no telling word is the banner once the board has gone on", () => {
  const timeline = new FedTimeline().mark(RESET).print(`zx9 pumpctl\n${TICKS}\n`.repeat(3));
  assert.equal(timeline.boots.length, 3);
});

Deno.test("A main loop that comes first after a reset or a flash is not taken for a banner", () => {
  const loops = [
    () => "Hello World",
    (count) => `tick ${count}`,
    (count) => `temp=2${count}.5\nhumidity=40`,
    (count) => `Scanning...\nnet ${count}\nnet 1${count}`,
    (count) => `Valve cycle\nopen ${count}`,
    (count) => `node v1.2 uplink ${count}`,
    () => "Starting measurement\ndone",
  ];
  for (const marker of [RESET, FLASH]) {
    for (const loop of loops) {
      const timeline = new FedTimeline().mark(marker);
      for (let count = 0; count < 9; count++) timeline.wait(500).print(loop(count));
      assert.deepEqual([timeline.boots.length, timeline.recognisesBoots], [1, false], loop(0));
    }
  }
});

Deno.test("A learned line that answers a command, or that starts a job again, is no boot", () => {
  const booted = (first) => new FedTimeline().mark(RESET).print(`${first}\n${TICKS}`);
  const answers = [["Ready", "go"], ["=== Menu ===", "1"], ["app v1.2", "v"], [
    "app v1.2",
    "AT+GMR",
  ]];
  for (const [line, command] of answers) {
    const timeline = booted(line).mark(`[TX] ${command}\\r`).print(`done\n${line}`);
    assert.equal(timeline.boots.length, 1, line);
  }
  assert.equal(booted("WiFi started").print("WiFi started").boots.length, 1);
  assert.equal(booted("Pump started").print("Pump stopped\nPump started").boots.length, 1);
  assert.equal(booted(BANNER).mark("[TX] go\\r").print(BANNER).boots.length, 2);
  assert.equal(booted(BANNER).print(`<inf> app: status ok\n${BANNER}`).boots.length, 2);
  assert.equal(booted("Ready").mark("[TX] hang\\r").print("Ready").boots.length, 2);
});

const STAMPS = [
  (ms) => `I (${ms}) app: tick`,
  (ms) => `[${String(ms).padStart(6)}][I][main.cpp:9] tick`,
  (ms) => `[${(ms / 1000).toFixed(6).padStart(12)}] tick`,
  (ms) => `[${new Date(ms).toISOString().slice(11, 23)},000] <inf> app: tick`,
  (ms) => `${new Date(ms).toISOString().slice(11, 23)} [I] Mle-----------: tick`,
  (ms) => `heap=900 uptime=${Math.floor(ms / 1000)}s`,
  (ms) => `{"uptime_ms": ${ms}}`,
];

Deno.test("An uptime that starts again is a boot, however the lines are cut into batches", () => {
  fc.assert(
    fc.property(fc.constantFrom(...STAMPS), fc.integer({ min: 1, max: 20 }), (stamp, size) => {
      const lines = [70_000, 71_000, 72_000, 300, 4000, 9000, 200, 1200].map(stamp)
        .flatMap((line) => [line, "other"]);
      const timeline = new FedTimeline();
      while (lines.length > 0) timeline.print(lines.splice(0, size).join("\n"));
      assert.deepEqual(timeline.boots.map(({ line }) => line), [7, 13]);
      assert.equal(timeline.boots[0].cause, "its uptime started again");
      assert.ok(timeline.recognisesBoots);
    }),
    { seed: 2, numRuns: 60 },
  );
});

/** Prints a line for each number, each after a pause. */
function printed(numbers, lineOf, pauseMs) {
  const timeline = new FedTimeline();
  for (const number of numbers) timeline.wait(pauseMs).print(lineOf(number));
  return timeline.silence();
}

Deno.test("A bare number in brackets is an uptime if it keeps time or stamps other lines", () => {
  const times = [70_000, 71_000, 72_000, 300, 1300];
  const ticks = [(ms) => `[${ms}] tick`, (ms) => `[${ms} ms] tick`, (ms) => `[${ms}000] tick`];
  for (const lineOf of ticks) {
    assert.ok(printed(times.slice(0, 3), lineOf, 1000).recognisesBoots);
    assert.equal(printed([70_000, 71_000, 72_000, 3, 1003], lineOf, 1000).boots.length, 1);
  }
  const withBanner = (ms) => `[${ms}] ${ms === 300 ? "hello" : "tick"}`;
  assert.equal(printed(times, withBanner, 0).boots.length, 1);
});

Deno.test("Offsets, readings and durations in brackets that start again are no boot", () => {
  const twice = [0, 4096, 8192, 12_288, 16_384, 0, 4096, 8192, 12_288];
  const cases = [
    [(at) => `[${at}] chunk written`, 0],
    [(at) => `[${at}] chunk written`, 100],
    [(at) => `[${at} ms] GET /status`, 60_000],
    [(at) => `[${at * 10}] ${at === 0 ? "download begins" : "chunk written"}`, 2000],
  ];
  for (const [lineOf, pauseMs] of cases) {
    const { boots, recognisesBoots } = printed(twice, lineOf, pauseMs);
    assert.deepEqual([boots, recognisesBoots], [[], false], lineOf(0));
  }
});

Deno.test("One fallen uptime is a boot after silence, unless a banner would have shown", () => {
  const fall = (timeline) => timeline.print("I (9000) a: x\nI (30) a: x").silence().boots.length;
  assert.equal(fall(new FedTimeline()), 1);
  assert.equal(fall(new FedTimeline().print(espBoot())), 1);
  assert.equal(fall(new FedTimeline().print(espBoot()).mark("[GAP] back")), 2);
});

Deno.test("An uptime adds nothing to a boot that has shown otherwise", () => {
  const up = "I (300) app: a\nI (90000) app: b";
  const timeline = new FedTimeline().print(up).print(espBoot()).print(up).mark(FLASH).print(up)
    .mark(RESET).wait(600).print("hello").print(up);
  assert.equal(timeline.boots.length, 3);
});

Deno.test("Numbers that fall for another reason are no boot", () => {
  const texts = [
    "I (5010) a: x\nI (4990) b: logged by the other core",
    "I (1450) cpu_start: Pro cpu up\nI (0) cpu_start: App cpu up\nI (1500) app: x",
    "I (5000) a: x\nE (9) b: a stray number\nI (5010) a: x",
    "I (4294967000) a: x\nI (120) a: x",
    "[23:59:59.500] x\n[00:00:00.500] x",
    "[2001] a\n[2002] b\n[2003] c\n[2004] d\n[0] a",
    "[20000] a\n[40000] a\n[65000] a\n[400] a\n[1400] a",
    "[23:50:00] a\n[00:00:00] a\n[00:10:00] a",
    "[4000] a\n[3000] a\n[3900] a\n[2100] a\n[2500] a\n[4095] a\n[12] a\n[300] a",
    "Uptime: 900 s\nMQTT uptime: 4 s\nwifi_uptime=900\nwifi_uptime=3",
    "[  900.000000] usb 1-1: new\nroot@pump:~# ./report.sh\n[    1.200000] a\n[    1.300000] b",
    "~ # dmesg\n[    0.000000] Booting Linux on physical CPU 0x0\n[    0.000000] Linux version 6.1.0",
    "[21.5] a\n[3.2] b",
    "node 1 uptime=90000\nnode 2 uptime=12",
    "uptime 59s\nuptime 1m 0s\nuptime: 23h\nuptime: 1d",
    "[  900.000000] usb 1-1: new\n# dmesg | grep mmc\n[    1.200000] mmc0: new card",
  ];
  for (const text of texts) {
    assert.deepEqual(new FedTimeline().print(text).silence().boots, [], text);
  }
  const replayed = new FedTimeline().print("I (90000) a: x").mark("[TX] log show")
    .print("I (20) a: old");
  assert.deepEqual(replayed.silence().boots, []);
  const twoClocks = new FedTimeline();
  for (let ms = 0; ms < 9000; ms += 1000) twoClocks.print(`I (${900_000 + ms}) a\nI (${ms}) b`);
  assert.deepEqual([twoClocks.boots.length, twoClocks.recognisesBoots], [0, false]);
});

Deno.test("Boots are not recognisable by plain lines, a time of day or a reset alone", () => {
  for (const text of [`${BANNER}\n${TICKS}`, "[14:05:01] a\n[14:05:02] b\n[14:05:09] c"]) {
    assert.equal(new FedTimeline().print(text).recognisesBoots, false, text);
  }
});

Deno.test("One stray high uptime is no boot, and a start from the beginning after it is", () => {
  const ticks = (...times: number[]) => times.map((ms) => `I (${ms}) app: tick`).join("\n");
  const timeline = new FedTimeline().print(ticks(2000, 3000, 4000, 94_000, 5000, 6000));
  assert.equal(timeline.boots.length, 0);
  assert.equal(timeline.print(ticks(90_000, 10, 20)).boots.length, 1);
});
