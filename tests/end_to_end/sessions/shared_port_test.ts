import assert from "node:assert/strict";
import { crashText } from "../../support/crash_samples.ts";
import { isPortFree, openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { APPROVE, type TestServer } from "../../support/server.ts";
import { statusShows } from "../../support/usb/fake_usb.ts";

const test = (name: string, fn: () => Promise<void>) => testWith(["flock"], name, fn);
const HERE = { inProcess: true };
const NO_PORT = { ...HERE, env: { SERIAL_PORT: "" } };
const end = (server: TestServer) => server[Symbol.asyncDispose]();
const steps = [{ send: "go", expect: "done", timeout_ms: 30_000 }];

test("a session keeps a port that it only uses, when the one that opened it ends or closes it", async () => {
  for (const letGo of [end, (server: TestServer) => server.ok("close_serial_port")]) {
    await using desk = openDesk();
    await using host = await desk.server("host", { ...HERE, env: { SERIAL_PORT: "sim://esp32" } });
    await host.ok("get_serial_status");
    const opener = await desk.server("opener", HERE);
    await opener.ok("get_serial_status");
    const user = await desk.server("user", NO_PORT);
    const script = user.ok("run_serial_script", { port: desk.board.path, steps });
    await eventually(() => desk.board.received().length === 3);
    await letGo(opener);
    await host.ok("get_serial_status");
    await desk.board.write("done\n");
    await script;
    await end(user);
    if (letGo !== end) await end(opener);
    await eventually(() => isPortFree(desk.board));
  }
});

test("a session takes over a port that it only uses", async () => {
  await using desk = openDesk();
  const host = await desk.server("host", HERE);
  await host.ok("get_serial_status");
  await using user = await desk.server("user", NO_PORT);
  await user.ok("get_recent_logs");
  await end(host);
  await eventually(async () => /back on/.test((await user.call("get_recent_logs")).text));
});

test("stopping another session's work passes the gate", async () => {
  await using desk = openDesk();
  await using worker = await desk.server("worker", HERE);
  await using reader = await desk.server("reader", { ...HERE, env: { SERIAL_WRITE: "off" } });
  let answer: unknown = { action: "decline" };
  const env = { SERIAL_WRITE_CONFIRM: "risky" };
  await using asker = await desk.server("asker", { ...HERE, env, onAsk: () => answer });
  const script = worker.call("run_serial_script", { steps });
  await statusShows(worker, /running: script/);

  assert.match(await reader.error("cancel_operation"), /worker's, and SERIAL_WRITE is off/);
  assert.match(await asker.error("cancel_operation"), /declined/);
  assert.match(asker.questions[0], /stop the script that worker is running/);
  assert.match((await worker.ok("get_serial_status")).text, /running: script/);
  answer = APPROVE;
  assert.equal((await asker.ok("cancel_operation")).ended, "cancelled");
  assert.equal((await script).ended, "cancelled");
});

test("with no stored logs, a take-over reuses no line number and denies no earlier crash", async () => {
  await using desk = openDesk({ SERIAL_LOG_DIR: "off" });
  const host = await desk.server("host", HERE);
  await host.ok("get_serial_status");
  await using heir = await desk.server("heir", HERE);
  await heir.ok("get_serial_status");
  await using tail = desk.start(["tail"]);
  await desk.board.write(`${crashText("ESP32 abort")}${"line\n".repeat(100)}last\n`);
  await tail.prints(/last/);
  await end(host);
  await tail.prints(/back on/);
  assert.ok((await heir.ok("get_recent_logs")).cursor > 100);
  assert.match((await heir.ok("get_crash_report")).text, /lines before that were not kept/);
});
