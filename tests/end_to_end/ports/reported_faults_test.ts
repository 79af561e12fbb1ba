/** Faults that users report against other serial tools. 1 and 2 are in lending_test.ts. */
import assert from "node:assert/strict";
import { join } from "node:path";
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
import {
  ESP_DOWNLOAD,
  onLineChange,
  watchSettings,
  wiredEsp,
} from "../../support/usb/fake_usb_wiring.ts";
import { holdPort, isRunning } from "../../support/usb/mock_flasher.ts";
import { modemLines } from "../../support/usb/modem_lines.ts";
import { testWith } from "../../support/programs.ts";

const PUMP = { ...CP2102, serialNumber: "A7X91", location: "1-1" };
const NATIVE = { ...ESP32_S3, serialNumber: "F4:12:FA", location: "1-2" };

function message(id: number, method: string, params: object) {
  return new TextEncoder().encode(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
}

testWith(["flock"], "one reader gets every line, and a rival is named", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  using settings = watchSettings(board.node);
  await using rival = await holdPort(board.path);
  await using server = await usb.start();
  const named = new RegExp(`held by cat \\(PID ${rival.pid}\\)`);
  assert.match((await server.ok("list_serial_ports")).text, named);
  await statusShows(server, named);
  assert.match(await server.error("open_serial_port", { stop_bits: 2 }), named);
  assert.deepEqual([settings.baud(), settings.stopBits()], [38400, 1]);
  assert.ok(isRunning(rival.pid));

  await rival.release();
  await statusShows(server, /state: open +baud: 115200 +8N1/);
  await assert.rejects(holdPort(board.path));
  const sent = Array.from({ length: 100 }, (_, index) => `n=${index + 1}`);
  await board.write(`${sent.join("\n")}\n`);
  await heard(server, "n=100");
  assert.deepEqual((await server.ok("get_recent_logs", { since: 0 })).lines, sent);
});

testWith([], "an abandoned server stands in the way of no other", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  await using abandoned = await usb.start({}, { clientName: "old-editor" });
  await statusShows(abandoned, /state: open/);
  await using server = await usb.start();
  await server.ok("send_serial_command", { command: "hello", wait_ms: 0 });
  assert.match((await usb.run(["release"])).text, new RegExp(`old-editor \\(PID ${abandoned.pid}`));
  assert.deepEqual(terminalsOf(abandoned.pid), []);
  await eventually(() => new TextDecoder().decode(board.received()) === "hello\n");
});

for (const cause of ["EOF", "EPIPE", "SIGTERM"]) {
  testWith([], `a server that holds a port exits on ${cause}`, async () => {
    await using usb = fakeUsb();
    const board = usb.plug("ttyUSB0", PUMP);
    const child = usb.spawn([]);
    const stdin = child.stdin.getWriter();
    const clientInfo = { name: "bare", version: "1" };
    await stdin.write(
      message(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo }),
    );
    const wait = { name: "wait_for_output", arguments: { patterns: ["x"], timeout_ms: 40_000 } };
    await stdin.write(message(2, "tools/call", wait));
    await eventually(() => terminalsOf(child.pid).includes(board.node));
    if (cause === "EOF") await stdin.close();
    else if (cause === "SIGTERM") child.kill(cause);
    else {
      await child.stdout.cancel();
      await stdin.write(message(3, "ping", {}));
    }
    assert.equal((await child.status).code, 0);
    await Promise.allSettled([stdin.close(), child.stdout.cancel(), child.stderr.cancel()]);
  });
}

testWith([], "a write that stalls gives its byte count, and the port closes", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", PUMP).stopReading();
  await using server = await usb.start({ SERIAL_CHAR_DELAY: "0" });
  const write = { command: "x".repeat(60_000), wait_ms: 0 };
  const stalled = await eventually(() => server.error("send_serial_command", write));
  assert.match(stalled, /stopped after \d+ of 60001 bytes/);
  const stalling = server.call("send_serial_command", write);
  await server.ok("close_serial_port");
  await stalling;
  assert.deepEqual(terminalsOf(server.pid), []);
});

testWith([], "with pipes only, an agent, a person and a file all get a line", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  await using owner = await usb.start();
  await statusShows(owner, /state: open/);
  await using guest = await usb.start();
  const tail = usb.spawn(["tail"]);
  await board.write("tick 7\n");
  let shown = "";
  for await (const text of tail.stdout.pipeThrough(new TextDecoderStream())) {
    if ((shown += text).includes("tick 7")) break;
  }
  tail.kill();
  await Promise.all([tail.stdin.close(), tail.stderr.cancel(), tail.status]);
  assert.match(shown, /tick 7/);
  for (const reader of [owner, guest]) {
    assert.deepEqual((await heard(reader, "tick 7")).lines, ["tick 7"]);
  }
  const folder = join(owner.logFolder, "usb-10c4_ea60-A7X91");
  await eventually(() => {
    const [{ name }] = Deno.readDirSync(folder);
    assert.match(Deno.readTextFileSync(join(folder, name)), /tick 7/);
  });
});

testWith(
  ["gcc"],
  "no open, change of settings or close passes through reset",
  async () => {
    using shim = await modemLines();
    await using usb = fakeUsb();
    usb.plug("ttyUSB0", PUMP);
    await using server = await usb.start({ ...shim.env, SERIAL_FLASH: "true" });
    await server.ok("open_serial_port", { baud: 9600, parity: "even", stop_bits: 2 });
    await server.ok("flash_board", { wait_ms: 0 });
    await server.ok("set_serial_signals", { dtr: false, rts: false });
    await server.ok("close_serial_port");
    await server.ok("open_serial_port");
    assert.deepEqual(shim.steps(), ["D1R1", "D1R1", "D0R0", "D1R1"]);
  },
);

testWith(
  ["gcc"],
  "DTR is up by default and after a reset, and named when low",
  async () => {
    using shim = await modemLines();
    await using usb = fakeUsb();
    const board = usb.plug("ttyACM0", { usbVendorId: 0x2e8a, usbProductId: 0xa });
    const pico = setInterval(
      () => shim.steps().at(-1)?.startsWith("D1") && board.write("alive\n"),
      20,
    );
    try {
      await using server = await usb.start(shim.env);
      await heard(server, "alive");
      await server.ok("reset_board", { wait_ms: 0 });
      await eventually(() => shim.steps().join(" ").endsWith("D0R0 D1R1"));
      await server.ok("set_serial_signals", { dtr: false, rts: false });
      await statusShows(server, /DTR=0[^]*DTR is low/);
    } finally {
      clearInterval(pico);
    }
  },
);

testWith(["gcc"], "download mode is reported, and a plain reset ends it", async () => {
  using shim = await modemLines();
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  using _esp = wiredEsp(shim, board.write);
  await board.write(ESP_DOWNLOAD);
  await using server = await usb.start(shim.env);
  await statusShows(server, /in download mode, .*reset_board/);
  assert.equal((await server.ok("reset_board", { until: "app ready" })).ended, "match");
  assert.doesNotMatch((await server.ok("get_serial_status")).text, /download|DTR is low/);
});

testWith(
  ["gcc"],
  "lines that were chosen for one board outlast its reconnect",
  async () => {
    using shim = await modemLines();
    await using usb = fakeUsb();
    const board = usb.plug("ttyUSB0", PUMP);
    usb.plug("ttyACM0", NATIVE);
    await using server = await usb.start(shim.env);
    await server.ok("set_serial_signals", { port: board.path, rts: false });
    await board.unplug();
    usb.plug("ttyUSB1", PUMP);
    assert.match(await statusShows(server, /ttyUSB1 .*DTR=1 RTS=0/), /ttyACM0 .*DTR=1 RTS=1/);
  },
);

testWith(
  ["gcc"],
  "a change of one line touches no other and sends no break",
  async () => {
    using shim = await modemLines();
    await using usb = fakeUsb();
    usb.plug("ttyACM0", { usbVendorId: 0x0d28, usbProductId: 0x0204 });
    await using server = await usb.start(shim.env);
    assert.match((await server.ok("set_serial_signals", { rts: false })).head, /dtr: 1 +rts: 0/);
    await server.ok("set_serial_signals", { dtr: false });
    await server.ok("set_serial_signals", { break_ms: 5 });
    assert.match(await server.error("set_serial_signals"), /Nothing to change/);
    await server.ok("close_serial_port");
    assert.deepEqual(shim.steps(), ["D1R1", "D1R0", "D0R0", "B1", "B0"]);
  },
);

for (const [when, trigger] of [["during", "D0R1"], ["after", "D0R0"]]) {
  testWith(
    ["gcc"],
    `USB that drops ${when} a reset still gives the boot log`,
    async () => {
      using shim = await modemLines();
      await using usb = fakeUsb();
      const board = usb.plug("ttyACM0", NATIVE);
      await using server = await usb.start(shim.env);
      await statusShows(server, /state: open/);
      const reset = Promise.withResolvers<void>();
      using _chip = onLineChange(shim, (step) => step === trigger && reset.resolve());
      const resetting = server.ok("reset_board", { until: "boot B", wait_ms: 30_000 });
      await reset.promise;
      await board.unplug();
      await delay(when === "after" ? 300 : 0);
      await usb.plug("ttyACM1", NATIVE).write("boot A\nboot B\n");
      const answer = await resetting;
      assert.equal(answer.ended, "match", answer.text);
      assert.deepEqual(answer.lines, ["boot A", "boot B"]);
      assert.match(answer.text, /\[GAP\] back on .*ttyACM1.*may be missing/);
      assert.equal(shim.steps().at(-1), "D1R1");
    },
  );
}

testWith(["gcc"], "a sleeping board is not reset, nor said to be in a loop", async () => {
  using shim = await modemLines();
  await using usb = fakeUsb();
  await using server = await usb.start(shim.env);
  const replies = [];
  for (let wake = 1; wake <= 6; wake++) {
    const board = usb.plug("ttyACM0", NATIVE);
    await board.write(`rst:0x5 (DEEPSLEEP_RESET),boot:0x8 (SPI_FAST_FLASH_BOOT)\nwake=${wake}\n`);
    await heard(server, `wake=${wake}`);
    replies.push((await server.ok("get_serial_status")).text);
    await board.unplug();
  }
  assert.deepEqual([...new Set(shim.steps())], ["D1R1"]);
  assert.match(replies.at(-1)!, /boots: 6/);
  assert.doesNotMatch(replies.join("\n"), /loop|crash/);
});

for (const hasSockets of [true, false]) {
  const result = hasSockets ? "are known by their sockets" : "without sockets are not guessed at";
  testWith([], `twins that swap paths ${result}`, async () => {
    await using usb = fakeUsb();
    const [left, right] = ["1-1", "1-2"].map((socket) => ({
      ...CP2102,
      serialNumber: "0001",
      location: hasSockets ? socket : undefined,
    }));
    const before = [usb.plug("ttyUSB0", left), usb.plug("ttyUSB1", right)];
    await using server = await usb.start({
      SERIAL_PORT: "*",
      SERIAL_NAMES: `${before[0].path}=left,${before[1].path}=right`,
    });
    await statusShows(server, /left .*state: open[^]*right .*state: open/);
    await Promise.all(before.map((board) => board.unplug()));
    await statusShows(server, /left .*state: waiting[^]*right .*state: waiting/);
    assert.deepEqual(terminalsOf(server.pid), []);

    await usb.plug("ttyUSB0", right).write("I am right\n");
    await usb.plug("ttyUSB1", left).write("I am left\n");
    const status = await statusShows(
      server,
      /state: open.*lines: [13][^]*state: open.*lines: [13]/,
    );
    for (const port of ["left", "right"]) {
      if (hasSockets) await heard(server, "I am", port);
      const { lines } = await server.ok("get_recent_logs", { port });
      assert.deepEqual(lines, hasSockets ? [`I am ${port}`] : []);
    }
    if (!hasSockets) assert.match(status, /cannot be told from its twin/);
  });
}

testWith([], "every spelling of a port is that one port", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  Deno.mkdirSync(usb.pathOf("by-id"));
  const link = usb.pathOf("by-id/usb-Silicon_Labs");
  Deno.symlinkSync(board.path, link);
  await using server = await usb.start({
    SERIAL_PORT: `${board.path}, ${link}, ${usb.pathOf("tty*")}`,
    SERIAL_NAMES: `${link}=Pump`,
  });
  const label = `Pump (${board.path})`;
  const roundabout = `${usb.pathOf("by-id")}/..//ttyUSB0`;
  for (const port of ["", " PUMP ", label, board.path.toUpperCase(), link, roundabout]) {
    const { head } = await server.ok("open_serial_port", { port });
    assert.ok(head.startsWith(`${label}  state: open`), head);
  }
  assert.deepEqual(usb.tries(), ["ttyUSB0"]);
});

testWith(
  ["flock"],
  "denied, busy and missing ports each say so, and recover",
  async () => {
    await using usb = fakeUsb();
    const [denied, probed] = [usb.plug("ttyUSB0", PUMP), usb.plug("ttyACM0", NATIVE)];
    const missing = usb.pathOf("ttyUSB7");
    Deno.chmodSync(denied.node, 0o000);
    await using modemManager = await holdPort(probed.path);
    const settings = { SERIAL_PORT: [denied.path, probed.path, missing].join(",") };
    await using server = await usb.start(settings);
    const open = (port: string) => server.error("open_serial_port", { port });
    assert.match(await open(denied.path), /No permission.*\(group \w+, mode 000\).*udev rule/);
    assert.match(await open(probed.path), /is busy: it is held by cat.*Close it/);
    assert.match(await open(missing), /does not exist. Check the cable/);
    await statusShows(server, /No permission[^]*is busy[^]*does not exist/);
    assert.match((await usb.run(["doctor"], settings)).text, /warn ports[^]*No permission/);
    assert.equal(Deno.statSync(denied.node).mode! & 0o777, 0);

    Deno.chmodSync(denied.node, 0o600);
    await modemManager.release();
    await statusShows(server, /ttyUSB0 +state: open[^]*ttyACM0 +state: open/);
  },
);
