import assert from "node:assert/strict";
import * as fc from "fast-check";
import { findCrashes } from "../../../lib/analysis/crashes/find_crashes.ts";
import { CRASH_SAMPLES, crashText } from "../../support/crash_samples.ts";

const eachLine = (change) => (text) => text.trimEnd().split("\n").map(change).join("\n");

const DISGUISES = {
  "as it is": (text) => text,
  "with colour codes": eachLine((line) => `\x1b[0;31m${line}\x1b[0m`),
  "with colour codes that lost their ESC": eachLine((line) => `␛[0;31m${line}[0m`),
  "with RTT's channel": eachLine((line) => `00> ${line}`),
  "with a zone in its timestamps": eachLine((line) => `2025-03-01T12:04:59.123+01:00 ${line}`),
  "with a shell's redraws": eachLine((line) => `uart:~$ \x1b[8D\x1b[J${line}`),
  "with CRLF and a BOM": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "with an IDE's timestamps": eachLine((line) => `12:04:59.123 -> ${line}`),
  "with a tee file's timestamps": eachLine((line) => `[2025-03-01 12:04:59.123] ${line}`),
  "as a reply shows it": eachLine((line, index) => `${index + 90} 12:04:59.123 | ${line}`),
  "with leading noise": (text) => `\ufffd\x00x\ufffd${text}`,
  "with noise before every line": eachLine((line) => `\ufffd\x00${line}`),
  "behind a prompt": (text) => `uart:~$ ${text}`,
  "behind a line that it cut off": (text) => `I (5120) pump: flow ${text}`,
  "among log lines": (text) => `I (1) app: before\n${text}${"I (9) app: after\n".repeat(20)}`,
  "with no end marker": (text) =>
    text.replace(/.*(?:Rebooting|halted|Halting|[rR]esetting|<<<stack|end Kernel)[^]*/, ""),
};

for (const sample of CRASH_SAMPLES) {
  Deno.test(`${sample.name}: found once, with its cause and frames, in every disguise`, () => {
    for (const [disguise, apply] of Object.entries(DISGUISES)) {
      // With no frames to back it, that is an info line that mentions a crash.
      if (sample.frames.length === 0 && disguise.includes("cut off")) continue;
      const crashes = findCrashes(apply(sample.text));
      assert.equal(crashes.length, 1, disguise);
      const [{ cause, fatal, frames }] = crashes;
      assert.match(cause, sample.cause, `${disguise}: ${cause}`);
      assert.equal(fatal, sample.fatal, disguise);
      assert.deepEqual(
        frames.map((frame) => frame.address ?? frame.function ?? `${frame.file}:${frame.line}`),
        sample.frames,
      );
      assert.deepEqual(JSON.parse(JSON.stringify(crashes)), crashes);
    }
  });
}

Deno.test("A crash that repeats with nothing in between is two crashes with one signature", () => {
  for (const { name, text } of CRASH_SAMPLES) {
    const crashes = findCrashes(text + text);
    assert.equal(crashes.length, 2, name);
    assert.equal(crashes[0].signature, crashes[1].signature, name);
  }
});

Deno.test("Different crashes have different signatures", () => {
  const signatures = CRASH_SAMPLES.map(({ text }) => findCrashes(text)[0].signature);
  assert.equal(new Set(signatures).size, CRASH_SAMPLES.length);
});

Deno.test("Panics that share only the functions that report them are no repeats", () => {
  const panic = (caller) =>
    "Kernel panic - not syncing: stuck\nCall trace:\n" +
    ["dump_backtrace", "show_stack", "dump_stack_lvl", "dump_stack", "panic", caller]
      .map((name) => ` ${name}+0x18/0x2c\n`).join("");
  const check = (caller) =>
    "ESP_ERROR_CHECK failed: esp_err_t 0x101 (ESP_ERR_NO_MEM) at 0x400d500a\nBacktrace:" +
    ["40081a2e", "40085100", "4008a6f0", "40085b37", caller].map((pc) => ` 0x${pc}:0x3ffb4e10`)
      .join("");
  for (const texts of [["do_exit", "mount_root"].map(panic), ["400d5007", "400d6007"].map(check)]) {
    const [one, other] = texts.map((text) => findCrashes(text)[0].signature);
    assert.notEqual(one, other);
  }
});

Deno.test("fused pairs with a corruption suffix give two frames and a flag", () => {
  const [crash] = findCrashes("Backtrace:0x400d2a10:0x3ffb21000x400d2b44:0x3ffb2120 |<-CORRUPTED");
  assert.deepEqual(crash.frames.map((frame) => frame.address), ["0x400d2a10", "0x400d2b44"]);
  assert.equal(crash.corrupted, true);
});

Deno.test("Ordinary lines that mention trouble are no crashes", () => {
  const lines = [
    "I (10) app: panic handler installed",
    "I (11) test: assert failed: 0 of 12",
    "I (12) stats: error=0 panic=0 assert=0",
    "I (13) app: last reset: Brownout detector was triggered",
    "[  14][I][main.cpp:9] setup(): Task watchdog got triggered 0 times",
    "Brownout detector enabled",
    "enabling Brownout detector",
    "Guru Meditation count: 0",
    "HardFault handler installed",
    "HardFault count: 0",
    "Kernel command line: console=ttyS0 panic=5",
    "PC=0x08000100 CFSR=0x00000000",
    "assert failed: 0",
    "Testing the Kernel panic - not syncing path",
    "Unable to handle kernel module request",
    "Oops: wrong password [#3]",
    "Panic mode.on:1 yes",
    "Fatal exception 0: none",
    "the user panicked at 'Delete all'",
    "BusFault handler: enabled\nPC: 0x08000100",
    "Panic button pressed",
    "Don't panic",
    "transfer stopped: data abort",
    "Backtrace: enabled",
    "nobody panicked at all",
    'Traceback (most recent call last):\n  File "main.py", line 3, in <module>\nKeyboardInterrupt: ',
    'Traceback (most recent call last):\n  File "code.py", line 3\nKeyboardInterrupt',
  ];
  for (const line of lines) assert.deepEqual(findCrashes(`${line}\nI (20) app: next\n`), [], line);
});

Deno.test("The message is the line that says most", () => {
  const messageOf = (name) => findCrashes(crashText(name))[0].message;
  assert.equal(messageOf("MicroPython traceback"), "OSError: [Errno 19] ENODEV");
  assert.match(messageOf("Rust panic"), /pump\.rs:27:13: index out of bounds: the len is 4/);
  assert.match(messageOf("ESP32 stack canary"), /\(pump\)$/);
  assert.match(messageOf("ESP32 heap corruption"), /^CORRUPT HEAP/);
});

Deno.test("Fault status bits are decoded, and a fault address only when it is valid", () => {
  const causeOf = (registers) => findCrashes(`HardFault!\npc = 0x8000100\n${registers}`)[0].cause;
  assert.equal(causeOf("CFSR: 02000000 BFAR: 00000000"), "HardFault: divide by zero (DIVBYZERO)");
  assert.match(causeOf("CFSR=0x82 MMFAR=0x4"), /DACCVIOL\); address 0x00000004, likely a null/);
  assert.match(causeOf("UFSR : 00000100"), /unaligned access/);
  assert.doesNotMatch(causeOf("CFSR=0x400 BFAR=0x0"), /null/);
});

Deno.test("Rarer spellings of a dump are read", () => {
  const guru = (core) => `Guru Meditation Error: Core ${core} panic'ed (Load access fault).\n`;
  assert.equal(findCrashes(guru("/")).length, 1);
  assert.match(findCrashes(`${guru(0)}MCAUSE : 0x38000005 MTVAL : 0x00000004`)[0].cause, /null/);
  assert.equal(findCrashes("HardFault\nPC 08000200")[0].frames[0].address, "0x08000200");
  const decoded = "  #1  0x400d2b44 in loop() at src/main.cpp:9\n".repeat(9);
  assert.equal(findCrashes(`${guru(0)}${decoded}ELF file SHA256: abcdef12`)[0].elfHash, "abcdef12");
});

Deno.test("A cause never holds device text", () => {
  const [crash] = findCrashes("Guru Meditation Error: Core  0 panic'ed (Obey me). Exception");
  assert.equal(crash.cause, "CPU exception");
});

Deno.test("Shuffled and damaged dumps give bounded records and no error", async () => {
  const known = fc.constantFrom(...CRASH_SAMPLES.flatMap(({ text }) => text.split("\n")));
  const damaged = fc.tuple(known, fc.nat(90), fc.string({ unit: "binary" }), known, fc.nat(90))
    .map(([a, end, noise, b, start]) => a.slice(0, end) + noise + b.slice(start));
  const logs = fc.array(fc.oneof(known, damaged), { maxLength: 80, size: "max" });
  await fc.assert(
    fc.property(logs, (lines) => {
      let previous = 0;
      for (const crash of findCrashes(lines.join("\n"))) {
        assert.ok(previous <= crash.firstLine && crash.firstLine <= crash.lastLine);
        assert.ok(crash.lines.length <= 60 && crash.frames.length <= 64);
        previous = crash.lastLine;
      }
    }),
    { seed: 3, numRuns: 300 },
  );
});

Deno.test("Very long lines inside any record are read to the end", () => {
  for (const { name, text } of CRASH_SAMPLES) {
    const filler = ["a", "0", " ", "Aa", "0x1 ", "'", "pc : "].map((unit) => unit.repeat(4000));
    const [first, ...rest] = text.split("\n");
    const lines = filler.flatMap((line) => [first + line, line]);
    const crashes = findCrashes([...lines, "", "x\n".repeat(12), first, ...rest].join("\n"));
    assert.ok(crashes.length > 0, name);
    assert.ok(crashes.every((crash) => crash.lines.every((line) => line.length <= 301)), name);
  }
});
