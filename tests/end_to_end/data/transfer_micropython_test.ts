import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { MICROPYTHON_NEEDS, startMicroPython } from "../../support/real_boards.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { assertArrived, fileFolder } from "./transfer_support.ts";

const NAMES = "print(sorted(n for n in globals() if n[:2] != '__'))";
const send = { protocol: "micropython", path: "a.bin" };
const fetch = { protocol: "micropython", direction: "receive" };

testWith(MICROPYTHON_NEEDS, "transfer_file through MicroPython's raw REPL", async (t) => {
  using host = fileFolder();
  await using repl = await serve(await startMicroPython(), host.env);
  const run = async (command: string) => (await repl.ok("send_serial_command", { command })).lines;
  await repl.ok("wait_for_output", { patterns: [">>> "] });
  await run("import os, time; os.mkdir('work'); os.chdir('work'); os.mkdir('lib')");
  const names = await run(NAMES);
  const work = `${repl.board.folder}/work`;
  const data = host.random("a.bin", 10_000);

  async function assertTidy() {
    assert.deepEqual(await run(NAMES), names);
    assert.deepEqual(readdirSync(work).sort(), ["a.bin", "lib"]);
  }

  await t.step("a file goes both ways, verified, and the log gets only markers", async () => {
    const before = (await repl.ok("get_recent_logs")).cursor;
    const sent = await repl.ok("transfer_file", send);
    assert.match(sent.head, /ended: prompt {2}sent: 10000 bytes {2}verified: SHA-256/);
    assertArrived(readFileSync(`${work}/a.bin`), data, "micropython");
    await repl.ok("transfer_file", { ...fetch, path: "b.bin", remote_path: "a.bin" });
    assertArrived(host.read("b.bin"), data, "micropython");
    const log = await repl.ok("get_recent_logs", { since: before });
    assert.deepEqual(log.lines.filter((line) => !/^(>>> )*$/.test(line)), [], log.text);
    await assertTidy();
  });

  await t.step("an empty file, a folder as the target and an odd name all work", async () => {
    const name = `it's "é" \\.py`;
    host.random(name, 0);
    await repl.ok("transfer_file", { ...send, path: name, remote_path: "lib" });
    assert.deepEqual(readdirSync(`${work}/lib`), [name]);
    await repl.ok("transfer_file", { ...fetch, path: "empty", remote_path: `lib/${name}` });
    assert.equal(host.read("empty").length, 0);
  });

  await t.step("a missing file or folder is an error that leaves the prompt usable", async () => {
    for (
      const args of [{ ...fetch, path: "c", remote_path: "no" }, { ...send, remote_path: "no/a" }]
    ) {
      assert.match(await repl.error("transfer_file", args), /is not on the board/);
    }
    assert.ok(!host.names().includes("c"));
    await assertTidy();
  });

  await t.step("a running program is stopped, and a cancel keeps the old file", async () => {
    host.random("big.bin", 2_000_000);
    await repl.ok("send_serial_command", { command: "time.sleep(600)", wait_ms: 300 });
    const sending = repl.error("transfer_file", { ...send, path: "big.bin", remote_path: "a.bin" });
    await eventually(() => readdirSync(work).length === 3);
    await repl.ok("cancel_operation");
    assert.match(await sending, /ended: cancelled/);
    assertArrived(readFileSync(`${work}/a.bin`), data, "micropython");
    await assertTidy();
  });
});

testWith([], "a console that is not MicroPython gets no code", async () => {
  using host = fileFolder();
  host.random("a.bin", 10);
  await using server = await serve(scriptedBoard(), host.env);
  assert.match(await server.error("transfer_file", send), /No MicroPython REPL answered/);
  assert.doesNotMatch(server.board.receivedText(), /[^\x01-\x03]/);
});
