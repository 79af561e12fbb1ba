import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import {
  CP2102,
  descriptorsOf,
  ESP32_S3,
  fakeUsb,
  heard,
  statusShows,
  terminalsOf,
} from "../../support/usb/fake_usb.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import type { TestServer } from "../../support/server.ts";

const PUMP = { ...CP2102, serialNumber: "A7X91", location: "1-1" };
const CYCLES = Number(Deno.env.get("UARTLENS_TEST_CYCLES") ?? 100);

async function linesOf(server: TestServer, port: string) {
  return (await server.ok("get_recent_logs", { port, since: 0, lines: 10_000 })).lines;
}

testWith([], "a new USB port joins by itself, and one that is not USB does not", async () => {
  await using usb = fakeUsb();
  await using server = await usb.start();
  await statusShows(server, /No port is being watched/);
  usb.plug("ttyAMA0", {});
  await usb.plug("ttyUSB0", PUMP).write("first words\n");
  await statusShows(server, /ttyUSB0 +state: open/);
  await heard(server, "first words");
  assert.deepEqual(usb.tries(), ["ttyUSB0"]);
});

testWith([], "with SERIAL_HOTPLUG off no port joins, but a lost one comes back", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  await using server = await usb.start({ SERIAL_HOTPLUG: "off" });
  await statusShows(server, /state: open/);
  usb.plug("ttyACM0", ESP32_S3);
  await board.unplug();
  await usb.plug("ttyUSB1", PUMP).write("back\n");
  await heard(server, "back");
  assert.match((await server.ok("list_serial_ports")).text, /ttyACM0.*SERIAL_HOTPLUG is off/);
  assert.ok(!usb.tries().includes("ttyACM0"));
});

testWith([], "a board that returns under another path keeps alias, log and cursor", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  await using server = await usb.start({ SERIAL_NAMES: `${board.path}=pump` });
  await board.write("before\n");
  const { cursor } = await heard(server, "before");
  const waiting = server.ok("wait_for_output", { patterns: ["never"], timeout_ms: 30_000 });
  await board.unplug();
  assert.equal((await waiting).ended, "disconnect");
  assert.match(await server.error("send_serial_command", { command: "x" }), /reopens by itself/);

  await usb.plug("ttyUSB3", { ...PUMP, location: "2-4" }).write("after\n");
  assert.match((await heard(server, "after")).head, /^pump \(.*ttyUSB3\)/);
  const page = await server.ok("get_recent_logs", { port: "pump", since: cursor });
  assert.match(page.text, /\[GAP\] .*disconnected.*\n.*\[GAP\] back on .*ttyUSB3.*\n.*\| after/);
  assert.match((await server.ok("get_serial_status")).text, /last error: .*disconnected/);
});

testWith([], "another device on a known path gets a log of its own", async () => {
  await using usb = fakeUsb();
  const first = usb.plug("ttyUSB0", PUMP);
  await using server = await usb.start();
  await first.write("I am the pump\n");
  await heard(server, "pump");
  await first.unplug();
  await usb.plug("ttyUSB0", { ...PUMP, serialNumber: "B2C44" }).write("I am the fan\n");
  await statusShows(server, /ttyUSB0 \(former\) +state: waiting[^]*ttyUSB0 +state: open.*lines: 1/);
  assert.deepEqual(await linesOf(server, first.path), ["I am the fan"]);
  assert.deepEqual(await linesOf(server, `${first.path} (former)`), ["I am the pump"]);

  const again = usb.plug("ttyUSB1", PUMP);
  await again.write("pump again\n");
  await heard(server, "again", again.path);
  assert.deepEqual(await linesOf(server, again.path), ["I am the pump", "pump again"]);
});

testWith([], "a handle whose port has left the listing is closed", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  await using server = await usb.start();
  await statusShows(server, /state: open/);
  board.unlist();
  await statusShows(server, /state: waiting[^]*left the port listing/);
  assert.deepEqual(terminalsOf(server.pid), []);
});

testWith(
  [],
  "a board that returns before its dead handle is closed is still one port",
  async () => {
    await using usb = fakeUsb();
    const board = usb.plug("ttyUSB0", PUMP);
    await using server = await usb.start({ SERIAL_NAMES: "A7X91=pump" });
    await statusShows(server, /state: open/);
    board.unlist();
    usb.plug("ttyUSB1", PUMP);
    const status = await statusShows(server, /ttyUSB1\) +state: open/);
    assert.match(status, /^pump \(.*ttyUSB1/);
    assert.equal(status.match(/state:/g)?.length, 1);
  },
);

testWith([], "a link that is made to lead elsewhere is followed", async () => {
  await using usb = fakeUsb();
  await using first = openPty();
  await using second = openPty();
  Deno.mkdirSync(usb.pathOf("by-id"));
  const link = usb.pathOf("by-id/board");
  await using server = await usb.start({ SERIAL_PORT: link });
  await statusShows(server, /state: waiting[^]*does not exist/);
  for (const [index, pty] of [first, second].entries()) {
    Deno.symlinkSync(pty.path, `${link}.next`);
    Deno.renameSync(`${link}.next`, link);
    await pty.write(`board ${index}\n`);
    await heard(server, `board ${index}`);
  }
  assert.deepEqual(terminalsOf(server.pid), [second.path]);
});

testWith([], "a port that is missing at the start gets its alias when it comes", async () => {
  await using usb = fakeUsb();
  await using server = await usb.start({
    SERIAL_PORT: usb.pathOf("ttyUSB0"),
    SERIAL_NAMES: "A7X91=pump",
  });
  await statusShows(server, /state: waiting/);
  await delay(200);
  assert.deepEqual(usb.tries(), ["ttyUSB0"]);
  usb.plug("ttyUSB0", PUMP);
  await statusShows(server, /^pump .*state: open/);
});

testWith([], "a lost /dev/pts number is not reopened, since a shell may get it", async () => {
  await using usb = fakeUsb();
  const pty = openPty();
  await using server = await usb.start({ SERIAL_PORT: pty.path });
  await statusShows(server, /state: open/);
  await pty.close();
  await statusShows(server, /state: waiting/);
  await using _next = openPty();
  await delay(200);
  assert.equal(usb.tries().length, 1);
});

testWith([], "cycles of unplug and replug lose no line and leak nothing", async () => {
  await using usb = fakeUsb();
  let board = usb.plug("ttyUSB0", PUMP);
  await using server = await usb.start({ SERIAL_HOTPLUG: "1", SERIAL_REPLY_BYTES: "1000000" });
  await statusShows(server, /state: open/);
  const sent: string[] = [];
  const delays: number[] = [];
  let early = { descriptors: [""], bytes: 0 };
  for (let cycle = 1; cycle <= CYCLES; cycle++) {
    await board.unplug();
    await delay(cycle % 7 * 4);
    board = usb.plug(`ttyUSB${cycle % 3}`, PUMP);
    const plugged = performance.now();
    sent.push(`cycle ${cycle} a`, `cycle ${cycle} b`);
    await board.write(`${sent.slice(-2).join("\n")}\n`);
    await heard(server, `cycle ${cycle} b`);
    delays.push(performance.now() - plugged);
    if (cycle !== CYCLES / 2) continue;
    early = { descriptors: descriptorsOf(server.pid), bytes: await usb.liveBytesOf(server) };
  }
  const perCycle = Math.round((await usb.liveBytesOf(server) - early.bytes) / (CYCLES / 2));
  // The log itself grows, and so does compiled code.
  assert.ok(perCycle < 20_000, `${perCycle} bytes more for each cycle`);
  assert.deepEqual(await linesOf(server, board.path), sent);
  assert.deepEqual(terminalsOf(server.pid), [board.node]);
  await eventually(() => {
    const now = descriptorsOf(server.pid);
    assert.ok(now.length <= early.descriptors.length, `${early.descriptors}\nbecame\n${now}`);
  });
  const [median, worst] = [0.5, 1].map((share) =>
    Math.round(delays.toSorted((a, b) => a - b)[Math.floor((CYCLES - 1) * share)])
  );
  console.log(`back after ${median} ms (median), ${worst} ms (worst); ${perCycle} bytes a cycle`);
});

testWith([], "of many boards that came and went, the longest gone is forgotten", async () => {
  await using usb = fakeUsb();
  await using server = await usb.start({ SERIAL_PORT: "*", SERIAL_REPLY_BYTES: "100000" });
  const unit = (number: number) =>
    usb.plug(`unit${number}`, { ...PUMP, serialNumber: `U${number}` });
  const first = unit(0);
  const others = Array.from({ length: 64 }, (_, index) => unit(index + 1));
  await statusShows(server, /^(.*state: open.*\n){65}/);
  await first.unplug();
  await statusShows(server, /state: waiting/);
  await Promise.all(others.map((board) => board.unplug()));
  await statusShows(server, /^(?![^]*state: open)/);
  unit(65);
  const status = await statusShows(server, /unit65 +state: open/);
  assert.equal(status.match(/state: waiting/g)?.length, 64);
  assert.doesNotMatch(status, /unit0 /);
});

testWith(
  [],
  "a named port that is missing at the start goes on with its device's log",
  async () => {
    await using usb = fakeUsb();
    const settings = { SERIAL_PORT: usb.pathOf("ttyUSB0"), SERIAL_LOG_DIR: usb.pathOf("logs") };
    const first = usb.plug("ttyUSB0", PUMP);
    {
      await using server = await usb.start(settings);
      await first.write("yesterday\n");
      await heard(server, "yesterday");
    }
    await first.unplug();
    await using server = await usb.start(settings);
    await statusShows(server, /state: waiting/);
    await server.ok("wait_for_output", { patterns: ["day"], timeout_ms: 10, allow_reboot: true });
    const waiting = server.ok("wait_for_output", { patterns: ["day"], allow_reboot: true });
    await usb.plug("ttyUSB0", PUMP).write("today\n");
    assert.deepEqual((await waiting).lines, ["today"]);
    const { lines } = await server.ok("get_recent_logs", { history: true });
    assert.deepEqual(lines, ["yesterday", "today"]);
    assert.equal([...Deno.readDirSync(settings.SERIAL_LOG_DIR)].length, 1);
  },
);
