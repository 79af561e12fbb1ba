import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { SHELL_NEEDS, startShell } from "../../support/real_boards.ts";
import { serve } from "../../support/scripted_board.ts";
import { assertArrived, fileFolder, sha256 } from "./transfer_support.ts";

testWith(SHELL_NEEDS, "transfer_file through a busybox shell", async (t) => {
  using host = fileFolder();
  await using shell = await serve(await startShell(), host.env);
  const run = async (command: string) => (await shell.ok("send_serial_command", { command })).lines;
  await shell.ok("wait_for_output", { patterns: ["board# "] });
  await run("mkdir work bin; busybox --install -s bin; PATH=$PWD/bin; cd work; stty intr ^G");
  const settings = await run("stty -g");
  const work = `${shell.board.folder}/work`;
  const data = host.random("a.bin", 1024 * 1024);
  const send = { protocol: "shell", path: "a.bin" };
  const fetch = { protocol: "shell", direction: "receive", remote_path: "a.bin" };

  async function assertTidy() {
    assert.deepEqual(await run("stty -g"), settings);
    assert.deepEqual([readdirSync(work), host.names()], [["a.bin"], ["a.bin", "b.bin"]]);
  }

  await t.step("1 MB goes both ways, verified, and the log gets only markers", async () => {
    const before = (await shell.ok("get_recent_logs")).cursor;
    const sent = await shell.ok("transfer_file", send);
    assert.match(sent.head, /ended: prompt {2}sent: 1048576 bytes {2}verified: SHA-256/);
    assertArrived(readFileSync(`${work}/a.bin`), data, "shell");
    const received = await shell.ok("transfer_file", { ...fetch, path: "b.bin" });
    assert(received.text.includes(`sha256: ${sha256(data)}`));
    assertArrived(host.read("b.bin"), data, "shell");
    const log = await shell.ok("get_recent_logs", { since: before });
    assert.match(log.text, /\[TX\] send.*a\.bin[^]*\[XFER\] transfer done[^]*\[TX\] receive/);
    assert(log.cursor - before < 10, log.text);
    await assertTidy();
  });

  await t.step("a target that is read-only, a device or missing is an error", async () => {
    const refusals = [
      [{ ...send, remote_path: "/proc/a.bin" }, /could not write/],
      [{ ...send, remote_path: "no/folder" }, /could not write/],
      [{ ...send, remote_path: "pipe" }, /not a regular file/],
      [{ ...fetch, remote_path: "nope", path: "c.bin" }, /missing/],
    ] as const;
    await run("mkfifo pipe");
    for (const [args, cause] of refusals) {
      assert.match(await shell.error("transfer_file", args), cause);
    }
    await run("rm pipe");
    await assertTidy();
  });

  await t.step("after cancel_operation the next command works", async () => {
    for (const args of [{ ...send, remote_path: "c.bin" }, { ...fetch, path: "c.bin" }]) {
      const running = shell.error("transfer_file", { ...args, gap_ms: 200 });
      await eventually(async () =>
        /running: transfer \(\w+: [1-9]/.test((await shell.ok("get_serial_status")).text)
      );
      assert.match(await shell.error("send_serial_command", { command: "true" }), /busy/);
      await shell.ok("cancel_operation");
      assert.match(await running, /ended: cancelled/);
      await assertTidy();
    }
  });

  await t.step("so it does after the client cancels the call, which had progress", async () => {
    const cancel = new AbortController();
    const onprogress = ({ message = "" }) => /sent: [1-9]/.test(message) && cancel.abort();
    const args = { ...send, remote_path: "c.bin", gap_ms: 20 };
    await assert.rejects(shell.call("transfer_file", args, { signal: cancel.signal, onprogress }));
    await assertTidy();
  });

  await t.step("a full target is an error, and the old file stays", async () => {
    await run("trap '' XFSZ; ulimit -f 100");
    const text = await shell.error("transfer_file", send);
    assert.match(text, /could not write.*full/);
    assertArrived(readFileSync(`${work}/a.bin`), data, "shell");
    await assertTidy();
  });
});
