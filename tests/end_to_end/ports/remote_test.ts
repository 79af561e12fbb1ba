import assert from "node:assert/strict";
import { eventually } from "../../support/eventually.ts";
import { statusShows } from "../../support/usb/fake_usb.ts";
import { watchSettings, wiredEsp } from "../../support/usb/fake_usb_wiring.ts";
import { modemLines } from "../../support/usb/modem_lines.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { startSer2net } from "../../support/ser2net.ts";
import { startServer, type TestServer } from "../../support/server.ts";

/** ser2net flushes its device when a client connects, so the board speaks only when spoken to. */
function ask(server: TestServer, command: string) {
  return eventually(async () => {
    const answer = await server.ok("send_serial_command", {
      command,
      until: "pong",
      wait_ms: 1000,
    });
    assert.equal(answer.ended, "match");
  });
}

for (const scheme of ["tcp", "rfc2217"] as const) {
  testWith(["ser2net"], `${scheme}:// is awaited, and outlasts a restart of ser2net`, async () => {
    await using board = openPty();
    let pongs = 0;
    board.onData((bytes) => bytes.at(-1) === 0x0a && board.write(`pong ${++pongs}\n`));
    await using ser2net = await startSer2net(board.path, scheme);
    await ser2net.stop();
    await using server = await startServer({
      env: { SERIAL_PORT: ser2net.url, SERIAL_NAMES: `${ser2net.url}=lab` },
    });
    await statusShows(server, /^lab .*state: waiting/);
    await ser2net.start();
    await ask(server, "one");

    const waiting = server.ok("wait_for_output", { patterns: ["never"], timeout_ms: 30_000 });
    await ser2net.stop();
    assert.equal((await waiting).ended, "disconnect");
    await ser2net.start();
    await ask(server, "two");
    const { text } = await server.ok("get_recent_logs", { port: "lab", since: 0 });
    assert.match(text, /pong 1\n[^]*\[GAP\] .*disconnected[^]*\[GAP\] back on[^]*pong \d/);
  });
}

testWith(["ser2net"], "raw TCP says that it can neither reset nor set the rate", async () => {
  await using board = openPty();
  await using ser2net = await startSer2net(board.path, "tcp");
  await using server = await startServer({ env: { SERIAL_PORT: ser2net.url } });
  for (const method of ["auto", "touch_1200"]) {
    assert.match(await server.error("reset_board", { method }), /Nothing was reset/);
  }
  assert.match(await server.error("open_serial_port", { baud: 9600 }), /server .* sets its baud/);
  assert.match((await server.ok("open_serial_port", { detect_baud: true })).text, /inconclusive/);
});

testWith(
  ["ser2net", "gcc"],
  "rfc2217:// resets, and keeps its rate through a restart",
  async () => {
    using shim = await modemLines();
    await using board = openPty();
    using settings = watchSettings(board.path);
    await using ser2net = await startSer2net(board.path, "rfc2217", shim.env);
    await using server = await startServer({ env: { SERIAL_PORT: ser2net.url } });
    await server.ok("open_serial_port", { baud: 57600 });
    using _esp = wiredEsp(shim, board.write);
    assert.equal((await server.ok("reset_board", { until: "app ready" })).ended, "match");
    await ser2net.stop();
    await statusShows(server, /state: waiting/);
    await ser2net.start();
    await statusShows(server, /state: open/);
    assert.equal(settings.baud(), 57600);
  },
);

Deno.test("an address that hangs up at once is tried less and less often", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  await using server = await startServer({
    env: { SERIAL_PORT: `tcp://127.0.0.1:${listener.addr.port}` },
  });
  await server.ok("get_serial_status");
  const times = [];
  while (times.length < 12) {
    (await listener.accept()).close();
    times.push(performance.now());
  }
  assert.ok(times[11] - times[10] > 150);
});
