import assert from "node:assert/strict";
import { join } from "node:path";
import { transmit } from "../../../lib/serial/transmit.ts";
import { openPort } from "../../serial/helpers.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { AS_PROCESS, serve } from "../../support/scripted_board.ts";
import { modemLines } from "../../support/usb/modem_lines.ts";

testWith([], "bytes are taken, with their time, while the calls' thread is blocked", async () => {
  await using pty = openPty();
  const port = await openPort(pty.path);
  // A pseudo-terminal holds far less than this, so the writer ends only if someone reads.
  const data = new Uint8Array(200_000).fill(0x61);
  const blockedAt = Date.now();
  pty.writeBlocking(data);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
  const freeAt = Date.now();
  const times: number[] = [];
  let count = 0;
  for await (const chunk of port.readable!) {
    times.push(chunk.time!);
    if ((count += chunk.length) === data.length) break;
  }
  await port.close();
  assert.ok(times[0] >= blockedAt && times[0] < freeAt - 40);
});

testWith(["gcc"], "overruns that the driver counts leave a gap in the log", async () => {
  using shim = await modemLines();
  using folder = scratchFolder();
  const counter = join(folder.path, "overruns");
  Deno.writeTextFileSync(counter, "5");
  await using server = await serve(openPty(), { ...shim.env, OVERRUNS_FILE: counter }, AS_PROCESS);
  await server.board.write("one\n");
  assert.doesNotMatch((await server.ok("wait_for_output", { patterns: ["one"] })).text, /gap/i);
  Deno.writeTextFileSync(counter, "8");
  await server.board.write("nine\n");
  await eventually(async () => /gaps: 1/.test((await server.ok("summarize_logs")).head));
  assert.match((await server.ok("get_recent_logs")).text, /\[GAP\] the driver counted 3 overruns/);
});

testWith([], "a write that races an unplug says that the port is gone", async () => {
  await using pty = openPty();
  const port = await openPort(pty.path);
  const closing = port.close();
  await assert.rejects(transmit(port, Uint8Array.of(1), 115200), /was disconnected/);
  await closing;

  for (let afterKeys = 0; afterKeys < 4; afterKeys++) {
    await using server = await serve(openPty(), { SERIAL_CHAR_DELAY: "1" });
    const sending = server.call("send_serial_command", { command: "x".repeat(400) });
    await eventually(() => server.board.received().length >= afterKeys);
    await server.board.close();
    assert.match((await sending).text, /was disconnected|is not open/);
  }
});
