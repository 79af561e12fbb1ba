import assert from "node:assert/strict";
import * as fc from "fast-check";
import { CRASH_SAMPLES, crashText } from "../support/crash_samples.ts";
import { espBoot, FedTimeline } from "./fed_timeline.ts";

const GURU = crashText("ESP32 Xtensa store to null");
const HALTED = GURU.slice(0, GURU.indexOf("ELF file"));

Deno.test("Boots and crashes are the same however the lines are cut into batches", async () => {
  const log = CRASH_SAMPLES.map(({ text }) => `${espBoot()}I (300) app: running\n${text}`).join("");
  const whole = new FedTimeline().print(log).silence();
  assert.equal(whole.boots.length, CRASH_SAMPLES.length);
  assert.deepEqual(
    whole.crashes.map((crash) => crash.boot),
    whole.boots.map((boot) => boot.number),
  );
  const lines = log.split(/(?<=\n)/);
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 }), (sizes) => {
      const cut = new FedTimeline();
      for (let at = 0, turn = 0; at < lines.length; turn++) {
        cut.print(lines.slice(at, at += sizes[turn % sizes.length]).join(""));
      }
      assert.deepEqual(cut.silence().events, whole.events);
    }),
    { seed: 1, numRuns: 25 },
  );
});

Deno.test("A dump that stalls at any byte is still one crash, complete in the end", () => {
  for (const { name, text, cause, fatal } of CRASH_SAMPLES) {
    // A survivable start that was reported and then turns fatal is reported again.
    if (/watchdog abort|ends in a panic/.test(name)) continue;
    for (let at = 1; at < text.length; at += 7) {
      const lineStart = text.lastIndexOf("\n", at - 1) + 1;
      const timeline = new FedTimeline();
      if (lineStart > 0) timeline.print(text.slice(0, lineStart));
      timeline.silence(text.slice(lineStart, at)).print(text.slice(lineStart)).silence();
      assert.deepEqual(timeline.eventTypes, ["crash"], `${name} at ${at}`);
      assert.match(timeline.crashes[0].cause, cause, `${name} at ${at}`);
      assert.equal(timeline.crashes[0].fatal, fatal, `${name} at ${at}`);
    }
  }
});

Deno.test("A crash is reported at its end marker, with its lines, time and boot", () => {
  const timeline = new FedTimeline().print(espBoot()).wait(50).print(`one\ntwo\n${GURU}after`);
  const [{ number, firstLine, lastLine, time, boot, elfHash }] = timeline.crashes;
  assert.deepEqual(
    { number, firstLine, lastLine, time, boot, elfHash },
    {
      number: 1,
      firstLine: 7,
      lastLine: 18,
      time: timeline.now,
      boot: 1,
      elfHash: "7c1e09ab54d2f310",
    },
  );
  assert.equal(timeline.openCrash, undefined);
});

Deno.test("A record with no end marker stays open until silence, a banner or a gap", () => {
  for (const end of [(t) => t.silence(), (t) => t.print(espBoot()), (t) => t.mark("[GAP] gone")]) {
    const timeline = new FedTimeline().print(HALTED);
    assert.equal(timeline.openCrash?.frames.length, 3);
    assert.deepEqual(timeline.crashes, []);
    end(timeline);
    assert.equal(timeline.eventTypes[0], "crash");
    assert.equal(timeline.openCrash, undefined);
    assert.equal(timeline.silence().crashes.length, 1);
  }
});

Deno.test("A survivable crash ends when the board goes on logging, without those lines", () => {
  const timeline = new FedTimeline().print(crashText("ESP32 task watchdog warning"))
    .print("I (10400) app: tick\n".repeat(10));
  assert.deepEqual(timeline.crashes.map((crash) => [crash.fatal, crash.lastLine]), [[false, 7]]);
});

Deno.test("A crash that turns fatal after it was reported gets a fatal event", () => {
  const endings = {
    "Linux oops on x86": "[    8.0] Kernel panic - not syncing: Fatal exception",
    "ESP32 task watchdog warning": "Rebooting...",
  };
  for (const [name, ending] of Object.entries(endings)) {
    const timeline = new FedTimeline().print(crashText(name)).silence();
    assert.equal(timeline.events[0].crash.fatal, false);
    timeline.print(ending).silence();
    assert.equal(timeline.events.length, 2, name);
    assert.equal(timeline.events[1].crash.fatal, true, name);
  }
});

Deno.test("A brownout message that was cut short is one crash, wherever it ends", () => {
  for (
    const cut of ["Brownout det", "Brownout detector was trig", "E BOD: Brownout detector w\ufffd"]
  ) {
    const unfinished = new FedTimeline().silence(cut).silence(cut).wait(5000).print(
      cut + espBoot(),
    );
    const joined = new FedTimeline().print(cut + espBoot());
    for (const timeline of [unfinished, joined]) {
      assert.deepEqual(timeline.eventTypes, ["crash", "boot", "stage", "stage"], cut);
      assert.match(timeline.crashes[0].cause, /^brownout/);
    }
  }
});

Deno.test("A last line with no newline is part of the record, and a prompt is not", () => {
  const halted = new FedTimeline().print("abort() was called at PC 0x400d3311 on core 0")
    .silence("Backtrace: 0x40081a2e:0x3ffb4e10 0x400d3311:0x3ffb4e30");
  assert.equal(halted.crashes[0].frames.length, 2);
  const prompted = new FedTimeline().print(crashText("Rust panic")).silence("fw> ");
  assert.equal(prompted.crashes[0].lines.at(-1), "0x42001f7a");
});

Deno.test("The echo of a command that quotes a crash or a banner is neither", () => {
  for (const command of ["grep 'Kernel panic - not syncing' log", "echo U-Boot 2024.04 (x)"]) {
    const timeline = new FedTimeline().mark(`[TX] ${command}`).silence(`# ${command}`)
      .print(`# ${command}`).silence();
    assert.deepEqual(timeline.events, []);
  }
});

Deno.test("Every boot and crash is kept, and old repeats of a crash are kept in brief", () => {
  const timeline = new FedTimeline().print(
    `${espBoot()}Brownout detector was triggered\n`.repeat(1200),
  );
  for (const table of [timeline.boots, timeline.crashes]) {
    assert.deepEqual([table.length, table[0].number, table.at(-1).number], [1200, 1, 1200]);
  }
  const whole = timeline.crashes.filter(({ brief }) => !brief).map(({ number }) => number);
  assert.deepEqual([whole.length, whole[0], whole[1]], [201, 1, 1001]);
});

Deno.test("A record that never ends is cut off", () => {
  const timeline = new FedTimeline().print(HALTED).print("3fc91a40: 0x42005e6c\n".repeat(5000));
  assert.equal(timeline.crashes.length, 1);
  assert.equal(timeline.crashes[0].lines.length, 60);
});

const RESET = "[RST] rts: D0 R1 100 ms R0 (D is DTR, R is RTS)";
const causesOf = (timeline: FedTimeline) => timeline.boots.map(({ cause }) => cause);

Deno.test("A reset explains the boot that follows it, with a banner or without", () => {
  const cases = [
    new FedTimeline().print("ready").mark(RESET).wait(200).print("hello"),
    new FedTimeline().print("up 51\nup 52\nup 53").mark(RESET).wait(200).print("up 0"),
    new FedTimeline().print("up 1\nup 2").mark(RESET).wait(50).print("up 3").wait(900).print("hi"),
    new FedTimeline().mark(RESET).wait(150).mark("[GAP] gone").wait(2000).mark("[GAP] back")
      .print("hello"),
  ];
  for (const timeline of cases) assert.deepEqual(causesOf(timeline), ["reset by the host"]);
  const same = new FedTimeline().print("hello");
  for (let count = 0; count < 4; count++) same.mark(RESET).wait(200).print("hello");
  assert.equal(same.boots.length, 4);
});

Deno.test("A reset that failed or did nothing explains no later line", () => {
  const starts = {
    failed: () => new FedTimeline().mark(RESET).mark("[RST] failed: refused").wait(100),
    "long ago": () => new FedTimeline().mark(RESET).wait(20_000),
    "before a replug": () =>
      new FedTimeline().mark(RESET).wait(1800).mark("[GAP] gone").wait(300).mark("[GAP] back"),
  };
  for (const [name, start] of Object.entries(starts)) {
    assert.deepEqual(causesOf(start().print("button pressed")), [], name);
    const [cause] = causesOf(start().print(espBoot("0x1 (POWERON_RESET)")));
    assert.doesNotMatch(cause!, /host/, name);
  }
  const answered = new FedTimeline().mark(RESET).wait(900).mark("[TX] status").print("all is well");
  const ranOn = new FedTimeline().print("tick 7\ntick 8").mark(RESET).wait(100).print("tick 9")
    .wait(1000).print("tick 10").wait(100).print("door open");
  assert.deepEqual([answered.boots, ranOn.boots], [[], []]);
});

Deno.test("A crash after a reset that did nothing is the cause of the next boot", () => {
  const timeline = new FedTimeline().print("ready").mark(RESET).wait(5000)
    .print("abort() was called at PC 0x400d1234 on core 0\n\nRebooting...")
    .print("*** Booting Zephyr OS build v3.6.0 ***");
  assert.deepEqual(causesOf(timeline), ["restart after a crash"]);
});

Deno.test("A reboot command after a reset that did nothing is the cause of the next boot", () => {
  const timeline = new FedTimeline().mark(RESET).wait(2000).mark("[TX] kernel reboot")
    .print("*** Booting Zephyr OS build v3.6.0 ***");
  assert.deepEqual(causesOf(timeline), ["after a reboot command"]);
});
