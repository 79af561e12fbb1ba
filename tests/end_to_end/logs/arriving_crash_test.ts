import assert from "node:assert/strict";
import { crashText } from "../../support/crash_samples.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { serve } from "../../support/scripted_board.ts";

async function print(bench, text: string, lastWords: string) {
  await bench.board.write(text);
  await bench.ok("wait_for_output", { patterns: [lastWords], literal: true });
}

testWith([], "A report right after a dump with no end marker is of that dump", async () => {
  await using bench = await serve(openPty());
  await print(bench, crashText("ESP32 abort"), "Rebooting");
  await print(bench, crashText("Rust panic"), "0x42001f7a");
  assert.match((await bench.ok("get_crash_report")).text, /crash 2 .*Rust panic/);
  assert.match((await bench.ok("summarize_logs")).head, /crashes: 2/);
  await bench.ok("clear_log_buffer");
  assert.match((await bench.ok("get_crash_report")).head, /before the last clear/);
});

testWith(
  [],
  "A line that only mentions a fault is no crash, even the moment after it came",
  async () => {
    await using bench = await serve(openPty());
    await print(bench, "HardFault handler installed\n", "installed");
    assert.match((await bench.ok("get_crash_report")).head, /crashes: 0/);
  },
);

testWith([], "A dump that is handed on carries the ELF hash that its boot printed", async () => {
  await using bench = await serve(openPty());
  const boot = "I (210) app_init: ELF file SHA256:  7c1e09ab5...\n";
  await print(bench, boot + crashText("ESP32 abort"), "Rebooting");
  const { text } = await bench.ok("get_crash_report", { dump: true });
  assert.match(text, /dump:\n\| ELF file SHA256: 7c1e09ab5\n\| abort/);
});
