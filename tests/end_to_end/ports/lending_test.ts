import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import {
  CP2102,
  ESP32_S3,
  fakeUsb,
  heard,
  statusShows,
  terminalsOf,
} from "../../support/usb/fake_usb.ts";
import { ESP_BANNER } from "../../support/usb/fake_usb_wiring.ts";
import { bootsAfterFlash, isRunning, mockFlasher } from "../../support/usb/mock_flasher.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import type { TestServer } from "../../support/server.ts";

const PUMP = { ...CP2102, serialNumber: "A7X91", location: "1-1" };

/** Resolves once the wait is pending: calls are taken in order. */
async function pendingWait(server: TestServer) {
  await statusShows(server, /state: open/);
  const answer = server.ok("wait_for_output", { patterns: ["never"], timeout_ms: 30_000 });
  await server.ok("get_serial_status");
  return { answer };
}

testWith([], "flash_board ends a wait, and returns the result and the whole boot log", async () => {
  await using usb = fakeUsb();
  bootsAfterFlash(usb.plug("ttyUSB0", PUMP), `first line\n${ESP_BANNER}v2 ready\n`);
  await using server = await usb.start(mockFlasher(usb, "quick").env);
  const wait = await pendingWait(server);
  const flashed = await server.ok("flash_board", { until: "ready" });
  assert.match(flashed.head, /exit: 0 +ended: match +cursor: \d+$/);
  assert.match(flashed.text, /\| Hash of data verified.\nboot log:\n[^]*\| first line[^]*v2 ready/);
  assert.equal((await wait.answer).ended, "disconnect");
  assert.match((await wait.answer).text, /lent to the flasher/);
  assert.match((await server.ok("get_recent_logs")).text, /\[TX\] flash: /);
});

testWith([], "flash_board says what to set, and is risky to the gate", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  {
    await using unset = await usb.start();
    assert.match(await unset.error("flash_board"), /SERIAL_FLASH is not set/);
  }
  await using server = await usb.start(
    { ...mockFlasher(usb, "quick").env, SERIAL_WRITE_CONFIRM: "risky" },
    { onAsk: () => ({ action: "decline" }) },
  );
  assert.match(await server.error("flash_board"), /declined/);
  assert.match(server.questions[0], /mock_flasher_main.*ttyUSB0[^]*Risky/);
  assert.equal(board.received().length, 0);
  assert.doesNotMatch((await server.ok("get_recent_logs")).text, /lent/);
});

testWith(
  [],
  "a failing flasher's output is cut with the end kept, and the port returns",
  async () => {
    await using usb = fakeUsb();
    usb.plug("ttyUSB0", PUMP);
    await using server = await usb.start(mockFlasher(usb, "chatty").env);
    const text = await server.error("flash_board");
    assert.match(text, /exit: 2[^]*earlier lines left out[^]*block 4999[^]*no sync$/);
    assert.match((await server.ok("get_serial_status")).head, /state: open/);
  },
);

testWith([], "a flasher runs without a shell, and a missing one is named", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("tty$HOME;x", PUMP);
  {
    await using server = await usb.start({ SERIAL_FLASH: "echo --port={port} $HOME" });
    const { lines } = await server.ok("flash_board", { wait_ms: 0 });
    assert.deepEqual(lines, [`--port=${board.path} $HOME`]);
  }
  await using server = await usb.start({ SERIAL_FLASH: "no-such-flasher {port}" });
  assert.match(await server.error("flash_board"), /no-such-flasher.*not on PATH/);
  assert.match((await server.ok("get_serial_status")).head, /state: open/);
});

testWith([], "cancel_operation stops a flasher that hangs, and its children", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", PUMP);
  const flasher = mockFlasher(usb, "nested");
  await using server = await usb.start(flasher.env);
  const flashing = server.call("flash_board");
  const grandchild = await flasher.started();
  await statusShows(server, /state: lent[^]*running: flash/);
  assert.match(await server.error("send_serial_command", { command: "x" }), /lent/);
  assert.match(await server.error("flash_board"), /busy: flash/);
  assert.equal((await server.ok("cancel_operation")).ended, "cancelled");
  assert.equal((await flashing).ended, "cancelled");
  assert.ok(!isRunning(grandchild));
  await statusShows(server, /state: open/);
});

testWith([], "a flasher that is killed is reported, and the port returns", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", PUMP);
  const flasher = mockFlasher(usb, "held");
  await using server = await usb.start(flasher.env);
  const flashing = server.error("flash_board");
  Deno.kill(await flasher.started(), "SIGKILL");
  assert.match(await flashing, /killed by SIGKILL/);
  await statusShows(server, /state: open/);
});

testWith(
  [],
  "cancelling the call leaves the flasher running, and status has its result",
  async () => {
    await using usb = fakeUsb();
    const board = usb.plug("ttyUSB0", PUMP);
    const flasher = mockFlasher(usb, "held");
    await using server = await usb.start(flasher.env);
    const call = new AbortController();
    const flashing = server.call("flash_board", { until: "ready" }, { signal: call.signal });
    const pid = await flasher.started();
    call.abort();
    await assert.rejects(flashing);
    await statusShows(server, /running: flash/);
    assert.ok(isRunning(pid));
    await board.write("v2 ready\n");
    flasher.proceed();
    await statusShows(server, /result of the last flash:\n.*exit: 0[^]*\| v2 ready/);
  },
);

testWith([], "open and close during a loan leave the flasher alone", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", PUMP);
  const flasher = mockFlasher(usb, "held");
  await using server = await usb.start(flasher.env);
  const flashing = server.ok("flash_board");
  await flasher.started();
  assert.match(await server.error("open_serial_port", { baud: 9600 }), /lent/);
  assert.match((await server.ok("close_serial_port")).text, /stays closed when the loan ends/);
  assert.match(await server.error("open_serial_port"), /lent/);
  flasher.proceed();
  assert.match((await flashing).head, /exit: 0/);
  assert.match((await server.ok("get_serial_status")).head, /state: closed +baud: 115200/);
  assert.deepEqual(usb.tries(), ["ttyUSB0"]);
});

testWith([], "a flasher gets the path that its board has now, never another's", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  await using server = await usb.start({ SERIAL_NAMES: "A7X91=pump", SERIAL_FLASH: "echo {port}" });
  await server.ok("close_serial_port");
  await board.unplug();
  usb.plug("ttyUSB0", { ...PUMP, serialNumber: "B2C44" });
  assert.match(await server.error("flash_board", { port: "pump" }), /another device has its path/);
  const refused = await usb.run(["lend", "pump", "--", "echo", "{port}"]);
  assert.match(refused.text, /another device has its path/);
  const moved = usb.plug("ttyUSB1", PUMP);
  assert.deepEqual((await server.ok("flash_board", { port: "pump" })).lines, [moved.path]);
});

testWith([], "a lender whose owner ends keeps the next server off the port", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  await using owner = await usb.start();
  await statusShows(owner, /state: open/);
  const flasher = mockFlasher(usb, "held");
  const lending = usb.run(["lend", board.path, "--", ...flasher.command]);
  await flasher.started();
  await owner.client.close();
  await eventually(async () => /held by uartlens lend/.test((await usb.run(["doctor"])).text));
  flasher.proceed();
  assert.equal((await lending).code, 0);
});

testWith([], "a server that ends takes its flasher with it", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", PUMP);
  const flasher = mockFlasher(usb, "stubborn");
  await using server = await usb.start(flasher.env);
  server.call("flash_board").catch(() => {});
  const pid = await flasher.started();
  Deno.kill(server.pid, "SIGTERM");
  await eventually(() => !isRunning(pid) && !isRunning(server.pid));
});

testWith(
  [],
  "lend frees a port under a wait, keeps its log and catches the boot",
  async () => {
    await using usb = fakeUsb();
    const board = usb.plug("ttyUSB0", PUMP);
    bootsAfterFlash(board, "first line\n");
    await using server = await usb.start({ SERIAL_NAMES: "A7X91=pump" });
    await board.write("old firmware\n");
    await heard(server, "old firmware");
    const wait = await pendingWait(server);
    const lent = await usb.run(["lend", "pump", "--", ...mockFlasher(usb, "quick").command]);
    assert.equal(lent.code, 0, lent.text);
    assert.match((await wait.answer).text, /ended: disconnect[^]*lent to uartlens lend/);
    await heard(server, "first line");
    assert.deepEqual((await server.ok("get_recent_logs")).lines, ["old firmware", "first line"]);

    const failing = mockFlasher(usb, "failing").command;
    assert.equal((await usb.run(["lend", board.path, "--", ...failing])).code, 2);
    const mistyped = await usb.run(["lend", "pmup", "--", ...failing]);
    assert.match(mistyped.text, /no port called "pmup".*pump/);
    await statusShows(server, /state: open/);
  },
);

testWith([], "nothing that may be the lent board opens until the loan ends", async () => {
  await using usb = fakeUsb();
  const firmware = { ...ESP32_S3, usbProductId: 0x4001, serialNumber: "A7X91", location: "1-1" };
  const bootloader = { ...ESP32_S3, serialNumber: "F4:12:FA", location: "1-1" };
  const fan = { ...CP2102, serialNumber: "B2C44", location: "1-2" };
  await using server = await usb.start({ SERIAL_NAMES: "A7X91=pump,B2C44=fan" });
  // The bootloader is a device of its own, which the server has seen before and still awaits.
  let board = usb.plug("ttyACM0", bootloader);
  await statusShows(server, /state: open/);
  await board.unplug();
  board = usb.plug("ttyACM0", firmware);
  const bystander = usb.plug("ttyUSB0", fan);
  await statusShows(server, /^(?=[^]*pump .*state: open)(?=[^]*fan .*state: open)/);

  const flasher = mockFlasher(usb, "held");
  const lending = usb.run(["lend", "pump", "--", ...flasher.command]);
  await flasher.started();
  const triesBefore = usb.tries().length;
  for (const device of [bootloader, { ...bootloader, usbProductId: 2 }, firmware]) {
    await board.unplug();
    board = usb.plug("ttyACM1", device);
    await delay(400);
  }
  assert.deepEqual(usb.tries().slice(triesBefore), []);
  await bystander.unplug();
  await usb.plug("ttyUSB0", fan).write("the fan is back\n");
  await heard(server, "fan is back", "fan");

  await board.write("v2 ready\n");
  flasher.proceed();
  assert.equal((await lending).code, 0);
  assert.match((await heard(server, "v2 ready", "pump")).head, /ttyACM1/);
});

testWith(
  [],
  "a killed lender ends the loan, and the port returns once its flasher ends",
  async () => {
    await using usb = fakeUsb();
    await using pty = openPty();
    await using server = await usb.start({ SERIAL_PORT: pty.path });
    await statusShows(server, /state: open/);
    const flasher = mockFlasher(usb, "held");
    const lender = usb.spawn(["lend", pty.path, "--", ...flasher.command]);
    const pid = await flasher.started();
    assert.match((await usb.run(["lend", pty.path, "--", "true"])).text, /not free: It is lent/);
    lender.kill("SIGKILL");
    await statusShows(server, new RegExp(`state: waiting[^]*PID ${pid}`));
    flasher.proceed();
    await statusShows(server, /state: open/);
    await lender.stdin.close();
    await lender.output();
  },
);

testWith(
  [],
  "with no server, lend keeps servers off the port and stops with its flasher",
  async () => {
    await using usb = fakeUsb();
    usb.plug("ttyUSB0", PUMP);
    const other = usb.plug("ttyUSB1", CP2102);
    const flasher = mockFlasher(usb, "held");
    const lender = usb.spawn(["lend", "pump", "--", ...flasher.command], {
      SERIAL_NAMES: "A7X91=pump",
    });
    await flasher.started();
    await using server = await usb.start({ SERIAL_PORT: "*" });
    assert.match(await server.error("get_serial_status"), /lent/);
    assert.deepEqual(await usb.run(["lend", other.path, "--", "echo", "{port}"]), {
      code: 0,
      text: `${other.path}\n`,
    });
    assert.deepEqual(terminalsOf(server.pid), []);
    lender.kill("SIGTERM");
    await lender.stdin.close();
    assert.equal((await lender.output()).code, 128 + 15);
    await statusShows(server, /state: open/);
  },
);

testWith([], "no new port opens while a device that has no board yet is lent", async () => {
  await using usb = fakeUsb();
  await using server = await usb.start();
  await server.ok("get_serial_status");
  const unlisted = usb.plug("fresh");
  const [started, finish] = ["started", "finish"].map((name) => `${unlisted.path}.${name}`);
  const script = `touch ${started}; while [ ! -e ${finish} ]; do sleep 0.02; done`;
  const lender = usb.run(["lend", unlisted.path, "--", "sh", "-c", script]);
  await eventually(() => Deno.statSync(started));
  const { path } = usb.plug("ttyUSB0", CP2102);
  await delay(800);
  assert.ok(!(await server.ok("get_serial_status")).text.includes(path));
  Deno.writeTextFileSync(finish, "");
  assert.equal((await lender).code, 0);
  await statusShows(server, /ttyUSB0/);
});
