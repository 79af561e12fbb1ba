import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { startServer } from "../../support/server.ts";
import { fileFolder, sha256 } from "./transfer_support.ts";

const MIB = 1024 * 1024;

function sparseFile(path: string, size: number) {
  Deno.writeTextFileSync(path, "");
  Deno.truncateSync(path, size);
}

testWith(
  ["mkfifo"],
  "a bad path or argument is refused before anything is asked or sent",
  async () => {
    using host = fileFolder();
    using outside = fileFolder();
    outside.random("secret", 10);
    host.random("a.bin", 10);
    sparseFile(`${host.path}/huge`, 256 * MIB + 1);
    Deno.symlinkSync(`${outside.path}/secret`, `${host.path}/link`);
    Deno.symlinkSync(`${outside.path}/new`, `${host.path}/dangling`);
    Deno.symlinkSync(outside.path, `${host.path}/door`);
    await new Deno.Command("mkfifo", { args: [`${host.path}/fifo`] }).output();
    await using device = openPty();
    const env = { SERIAL_FILE_ROOTS: `${host.path},/dev/pts`, SERIAL_WRITE_CONFIRM: "all" };
    await using server = await serve(openPty(), env, { onAsk: () => ({ action: "decline" }) });
    const receive = { direction: "receive", protocol: "ymodem" };
    const refusals = [
      [{ path: `${outside.path}/secret` }, /outside SERIAL_FILE_ROOTS/],
      [{ path: `${host.path}/link` }, /outside SERIAL_FILE_ROOTS/],
      [{ path: "fifo" }, /not a regular file/],
      [{ path: device.path }, /not a regular file/],
      [{ path: "huge" }, /256 MiB/],
      [{ path: `${host.path}/door/new`, ...receive }, /outside SERIAL_FILE_ROOTS/],
      [{ path: "dangling", ...receive }, /never overwrites/],
      [{ path: "a.bin", ...receive }, /never overwrites/],
      [{ path: "new", direction: "receive" }, /raw only sends/],
      [{ path: "new", direction: "receive", protocol: "shell" }, /Give remote_path/],
      [{ path: "a.bin", protocol: "xmodem", chunk_bytes: 512 }, /128 or 1024/],
      [{ path: "a.bin", protocol: "shell", remote_path: "a\nb" }, /control key/],
    ] as const;
    for (const [args, cause] of refusals) {
      assert.match(await server.error("transfer_file", { ...args, command: "rb" }), cause);
    }
    assert.deepEqual(server.questions, []);
    assert.match(await server.error("transfer_file", { path: "a.bin", command: "go" }), /declined/);
    assert.match(server.questions[0], /send "go\\n".*then send ".*a\.bin" \(10 bytes\) by raw\?/);
    assert.deepEqual([server.board.received().length, outside.names()], [0, ["secret"]]);
  },
);

testWith(
  [],
  "raw and base64 say that they did not verify, and a board's answer is logged",
  async () => {
    using host = fileFolder();
    await using server = await serve(openPty(), host.env);
    const data = host.random("a.bin", 5000);
    server.board.onData(() =>
      server.board.received().length === 5000 && server.board.write("OK\r\n")
    );
    const raw = await server.ok("transfer_file", { path: "a.bin", chunk_bytes: 999, gap_ms: 1 });
    assert.match(raw.text, new RegExp(`5000 bytes[^]*${sha256(data)}[^]*written, not verified`));
    await server.ok("transfer_file", { path: "a.bin", protocol: "base64", chunk_bytes: 1000 });
    await eventually(() => {
      const wire = Buffer.from(server.board.received());
      assert(data.equals(wire.subarray(0, 5000)));
      assert.equal(wire.subarray(5000).toString().replaceAll("\n", ""), data.toString("base64"));
    });
    assert.deepEqual((await server.ok("get_recent_logs")).lines, ["OK"]);
  },
);

testWith([], "a file's echo is no crash, no boot and no part of the log", async () => {
  using host = fileFolder();
  const crashLog = "rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\r\n" +
    "Guru Meditation Error: Core  0 panic'ed (LoadProhibited). Exception was unhandled.\r\n";
  Deno.writeTextFileSync(`${host.path}/crash.log`, crashLog.repeat(100));
  await using server = await serve(openPty(), host.env);
  server.board.onData(server.board.write);
  const { head, text } = await server.ok("transfer_file", { path: "crash.log" });
  assert.doesNotMatch(head, /crash:/);
  assert.doesNotMatch(text, /booted/);
  assert.deepEqual((await server.ok("get_recent_logs")).lines, []);
});

testWith([], "an unplug ends a receive as disconnect, and leaves no file", async () => {
  using host = fileFolder();
  await using server = await serve(openPty(), host.env);
  server.board.onData(() => server.board.close());
  const args = { path: "a.bin", direction: "receive", protocol: "xmodem" };
  assert.match(await server.error("transfer_file", args), /ended: disconnect/);
  assert.deepEqual(host.names(), []);
});

Deno.test("estimate needs no port and no approval", async () => {
  using host = fileFolder();
  host.random("a.bin", 96_000);
  const env = { ...host.env, SERIAL_BAUD: "9600", SERIAL_WRITE: "off" };
  await using server = await startServer({ env });
  const seconds = async (args: Record<string, unknown>) => {
    const { head } = await server.ok("transfer_file", { path: "a.bin", estimate: true, ...args });
    return Math.round(Number(/estimate: ([\d.]+) s/.exec(head)![1]));
  };
  assert.equal(await seconds({}), 100);
  assert.equal(await seconds({ chunk_bytes: 960, gap_ms: 500 }), 150);
  assert.equal(await seconds({ protocol: "base64" }), 135);
  assert.equal(await seconds({ protocol: "ymodem" }), 102);
});

testWith([], "other ports and reads work during a transfer, and memory stays flat", async () => {
  using host = fileFolder();
  await using sink = openPty();
  await using other = scriptedBoard();
  await using server = await startServer({
    env: { ...host.env, SERIAL_PORT: `${sink.path},${other.path}` },
  });
  const peak = () =>
    1024 * Number(/VmHWM:\s+(\d+)/.exec(Deno.readTextFileSync(`/proc/${server.pid}/status`))![1]);
  const send = (name: string, size: number, gap_ms = 0) => {
    sparseFile(`${host.path}/${name}`, size);
    return server.call("transfer_file", {
      port: sink.path,
      path: name,
      chunk_bytes: 65_536,
      gap_ms,
    });
  };

  const slow = send("slow", MIB, 60_000);
  await eventually(() => sink.received().length > 0);
  const answer = await server.ok("send_serial_command", { port: other.path, command: "hi" });
  assert.deepEqual(answer.lines, ["got hi"]);
  assert.match((await server.ok("get_recent_logs", { port: sink.path })).text, /\[TX\] send/);
  await server.ok("cancel_operation", { port: sink.path });
  assert.equal((await slow).ended, "cancelled");

  await send("warm-up", 48 * MIB);
  const before = peak();
  assert.match((await send("large", 128 * MIB)).head, /sent: 134217728 bytes/);
  assert(peak() - before < 48 * MIB, `grew from ${before} to ${peak()}`);
});
