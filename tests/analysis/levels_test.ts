import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isAtLeast, isSuccess, levelOf, tagOf } from "../../lib/analysis/levels.ts";

Deno.test("Each platform's format gives its level and its tag", () => {
  const lines = [
    ["W (5120) pump: flow low", "warning", "pump"],
    ["E (12:03:44.120) pump: stuck", "error", "pump"],
    ["I (498) wifi:wifi driver task", "info", "wifi"],
    ["V (1) spi: byte", "debug", "spi"],
    ["[  5120][W][pump.cpp:44] tick(): flow low", "warning", "pump.cpp"],
    ["[E][pump.cpp:44] tick(): stuck", "error", "pump.cpp"],
    ["[00:00:05.120,300] <wrn> pump: flow low", "warning", "pump"],
    ["uart:~$ [00:00:05.120,300] <dbg> pump: tick", "debug", "pump"],
    ["W: flow low", "warning", undefined],
    ["12:00:01.123 -> E: stuck", "error", undefined],
    ["<error> app: flow low", "error", "app"],
    ["<4>[    5.120300] pump: flow low", "warning", "pump"],
    ["<2>pump: stuck", "error", "pump"],
    ["[    5.120300] pump: flow low", undefined, "pump"],
    ["[WARN ] flow low", "warning", undefined],
    ["[ERR ][PUMP]: stuck", "error", "PUMP"],
    ["WARN - flow low", "warning", undefined],
    ["ERROR:pump:stuck", "error", "pump"],
    ["[E/drv.spi] transfer timeout", "error", "drv.spi"],
    ["[1204] W/pump: flow low", "warning", "pump"],
    ["A/elog            [10:00:01] bad state", "error", "elog"],
    ["D/pump [12] retry failed", "debug", "pump"],
    ["I/O: write failed", "error", undefined],
    ["00:02:10.114 [N] MeshForwarder-: Failed to send", "info", "MeshForwarder"],
    ["00:02:10.114 [C] Platform------: radio is gone", "error", "Platform"],
    ["[C][wifi:443]: SSID", "info", "wifi"],
    ["[    4.649000] [ EMERG] up_assert: stop", "error", "up_assert"],
    ["[    4.649000] [  INFO] nx_start: mount failed", "info", "nx_start"],
    ["ALARM:1", "error", undefined],
    ["error:20", "error", undefined],
    ["Error:Printer halted. kill() called!", "error", undefined],
    ['echo:Unknown command: "M9999"', "warning", undefined],
    ["INFO: task sync:412 blocked for more than 120 seconds.", "error", undefined],
    ["[mesh] joined", undefined, "mesh"],
  ];
  for (const [text, level, tag] of lines) {
    assert.deepEqual([levelOf(text), tagOf(text)], [level, tag], text);
  }
});

Deno.test("A stated level wins over wording, and the first over a later one", () => {
  assert.equal(levelOf("I (10) ota: retrying after the download failed"), "info");
  assert.equal(levelOf("<inf> modem: got [ERROR] E (1) x"), "info");
  assert.equal(levelOf("W (10) ota: fatal error"), "warning");
});

Deno.test("Wording and crash headlines give a level to a line that states none", () => {
  const errors = [
    "mount failed",
    "ERROR",
    "+CME ERROR: 30",
    "cat: can't open '/etc/nope'",
    "errors=3",
    "error: 0x103",
    "sensor 0 failed",
    "errors=0, but the write failed",
    "Guru Meditation Error: Core  1 panic'ed (StoreProhibited).",
    "*** HardFault ***",
    "OSError: [Errno 19] ENODEV",
    "[   41.266340] Kernel panic - not syncing: Oops",
  ];
  for (const text of errors) assert.equal(levelOf(text), "error", text);
  assert.equal(levelOf("Warning: calibration failed, using defaults"), "warning");
});

Deno.test("A line that says that nothing went wrong has no level", () => {
  const lines = [
    "rssi=-40 errors=0",
    "error=0",
    "err: 0x00",
    "no error",
    "finished without errors",
    "12 passed, 0 failed",
    "done with 0 errors, 0 warnings",
    '{"error": null, "failed": false}',
    "error count: 0",
    "error handler installed",
    "interrupt on the terrace",
    "ERROR = 0",
  ];
  for (const text of lines) assert.equal(levelOf(text), undefined, text);
});

Deno.test("A line with no level counts as info", () => {
  assert.deepEqual(
    [isAtLeast(undefined, "info"), isAtLeast(undefined, "warning"), isAtLeast("debug", "info")],
    [true, false, false],
  );
  assert.ok(isAtLeast("error", "warning"));
});

Deno.test("Success is good news that nothing in the line takes back", () => {
  for (const text of ["OK", "I (9) wifi: connected", "[  OK  ] Started pump", "test passed"]) {
    assert.ok(isSuccess(text), text);
  }
  for (const text of ["not connected", "disconnected", "E (9) ota: done, bad image", "token=4"]) {
    assert.ok(!isSuccess(text), text);
  }
});

Deno.test("A good word that names a bad value, or a part of the whole, is no success", () => {
  const bad = [
    '{"success":false}',
    '{"connected":true,"ok": null}',
    "connected=false",
    "Connected: 0",
    "ready = False",
    "pass=0 of 8",
    "pass=3 of 8",
    "3/8 tests passed",
    "0 passed",
    "45% complete",
    "ssid=lab pass=hunter2",
    "I (9) test: 3 passed, 5 failed",
    "Ready?",
  ];
  assert.deepEqual(bad.filter(isSuccess), []);
  const good = [
    '{"success":true}',
    "connected=1",
    "pass=8 of 8",
    "100% complete",
    "8 passed, 0 failed",
    "got ip:10.0.0.7",
    "Connected: lab",
    "done 0.5 s",
  ];
  assert.deepEqual(good.filter(isSuccess), good);
});

Deno.test("No message changes the level or the tag that a line begins with", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: "binary", size: "medium" }), (message) => {
      const text = `W (5) pump: ${message}`;
      assert.deepEqual([levelOf(text), tagOf(text), isSuccess(text)], ["warning", "pump", false]);
    }),
    { seed: 5 },
  );
});
