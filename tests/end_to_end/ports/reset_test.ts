import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { CP2102, ESP32_S3, fakeUsb, LEONARDO, statusShows } from "../../support/usb/fake_usb.ts";
import { onLineChange, watchSettings, wiredEsp } from "../../support/usb/fake_usb_wiring.ts";
import { modemLines } from "../../support/usb/modem_lines.ts";
import { testWith } from "../../support/programs.ts";

const CP2102C = { usbVendorId: 0x10c4, usbProductId: 0xea64 };
const UNO = { usbVendorId: 0x2341, usbProductId: 0x0043 };

/** The state of both lines after each call, and the least pause between two calls. */
const SEQUENCES = [
  [CP2102, "auto", "D0R1 D0R1 100 D0R0"],
  [CP2102, "rts", "D0R1 D0R1 100 D0R0"],
  [CP2102, "dtr", "D0R1 100 D1R1"],
  [CP2102, "esp_bootloader", "D0R0 D1R1 D0R1 100 D1R0 50 D0R0 D0R0"],
  [ESP32_S3, "auto", "D0R1 D0R1 200 D0R0"],
  [ESP32_S3, "esp_bootloader", "D1R0 D0R0 100 D1R0 D1R0 100 D1R1 D0R1 D0R1 100 D0R1 D0R0"],
  [CP2102C, "auto", "D0R1 D0R1 100 D1R1 100 D1R0"],
  [CP2102C, "esp_bootloader", "D0R1 D0R1 100 D1R1 D1R0"],
  [UNO, "auto", "D0R1 100 D1R1"],
] as const;

testWith(["gcc"], "each method makes its sequence of DTR and RTS for each adapter", async () => {
  using shim = await modemLines();
  await using usb = fakeUsb();
  const boards = SEQUENCES.map(([device], index) =>
    usb.plug(`tty${index}`, { ...device, location: `1-${index}` })
  );
  await using server = await usb.start(shim.env);
  await Promise.all(SEQUENCES.map(async ([, method, sequence], index) => {
    const { path: port, node } = boards[index];
    await server.ok("reset_board", { port, method, wait_ms: 0 });
    const [opening, ...events] = shim.events().filter((event) => event.node === node);
    let earliest = opening.time;
    for (const step of sequence.split(" ")) {
      if (Number(step)) earliest += Number(step) - 2;
      else {
        const event = events.shift()!;
        assert.equal(event.step, step, `${method} on ${port}`);
        assert.ok(event.time >= earliest, `${method} on ${port} cut a pause short`);
        earliest = event.time;
      }
    }
  }));
});

testWith(["gcc"], "a reset returns the boot log alone, and leaves a marker", async () => {
  using shim = await modemLines();
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", CP2102);
  using _esp = wiredEsp(shim, board.write);
  await board.write("app ready\n");
  await using server = await usb.start(shim.env);
  await statusShows(server, /lines: 1/);
  const reset = await server.ok("reset_board", { until: "app ready" });
  assert.match(reset.head, /ended: match.*unread: 1/);
  assert.match(reset.lines.join("\n"), /^ets Jul[^]*POWERON_RESET.*\napp ready$/);
  assert.match((await server.ok("get_recent_logs")).text, /\[RST\] rts: D0 R1 100 ms R0/);

  const entered = await server.ok("reset_board", { method: "esp_bootloader", until: "download$" });
  assert.match(entered.text, /in download mode/);
});

testWith(
  ["gcc"],
  "a clone that prints on through RTS gets the DTR edge that resets it",
  async () => {
    using shim = await modemLines();
    await using usb = fakeUsb();
    const board = usb.plug("ttyUSB0", { usbVendorId: 0x1a86, usbProductId: 0x7523 });
    using _uno = onLineChange(
      shim,
      (step) => board.write(step.startsWith("D1") ? "setup done\n" : "loop\n"),
    );
    await using server = await usb.start(shim.env);
    assert.equal((await server.ok("reset_board", { until: "setup done" })).ended, "match");
  },
);

testWith(["gcc"], "a board that prints nothing after a reset is said to", async () => {
  using shim = await modemLines();
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", CP2102);
  await using server = await usb.start(shim.env);
  const { text } = await server.ok("reset_board", { wait_ms: 50 });
  assert.match(text, /ended: idle[^]*printed nothing/);
});

testWith(["gcc"], "touch_1200 releases DTR at 1200 baud and stays away for 500 ms", async () => {
  using shim = await modemLines();
  await using usb = fakeUsb();
  const board = usb.plug("ttyACM0", LEONARDO);
  using settings = watchSettings(board.node);
  await using server = await usb.start(shim.env);
  const touching = server.ok("reset_board", { method: "touch_1200", wait_ms: 0 });
  await eventually(() => settings.baud() === 1200);
  await touching;
  await statusShows(server, /state: open/);
  const [, released, reopened] = shim.events();
  assert.deepEqual(shim.steps(), ["D1R1", "D0R1", "D1R1"]);
  assert.ok(reopened.time - released.time >= 498);
  assert.equal(settings.baud(), 115200);
});

testWith([], "on a port without lines nothing is reset, and no marker says otherwise", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", CP2102);
  await using server = await usb.start();
  for (const method of ["auto", "rts", "dtr", "esp_bootloader", "touch_1200"]) {
    assert.match(await server.error("reset_board", { method }), /Nothing was reset.*no DTR or RTS/);
  }
  assert.match(await server.error("set_serial_signals", { dtr: false }), /no DTR or RTS/);
  assert.doesNotMatch((await server.ok("get_recent_logs")).text, /\[(RST|TX)\]/);
});

testWith(
  ["gcc"],
  "a plain reset is not risky, and a declined bootloader moves no line",
  async () => {
    using shim = await modemLines();
    await using usb = fakeUsb();
    usb.plug("ttyUSB0", CP2102);
    await using server = await usb.start({ ...shim.env, SERIAL_WRITE_CONFIRM: "risky" }, {
      onAsk: () => ({ action: "decline" }),
    });
    for (const method of ["esp_bootloader", "touch_1200"]) {
      assert.match(await server.error("reset_board", { method }), /declined/);
    }
    assert.deepEqual(shim.steps(), ["D1R1"]);
    await server.ok("reset_board", { wait_ms: 0 });
    assert.equal(server.questions.length, 2);
  },
);

testWith(["gcc"], "cancelling leaves no board held in reset and no line in a break", async () => {
  using shim = await modemLines();
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", CP2102);
  await using server = await usb.start(shim.env);
  const calls = [
    ["reset_board", { method: "dtr" }, "D0R1", "D1R1"],
    ["set_serial_signals", { break_ms: 10_000 }, "B1", "B0"],
  ] as const;
  for (const [tool, args, begun, ended] of calls) {
    const call = new AbortController();
    server.call(tool, args, { signal: call.signal }).catch(() => {});
    while (!shim.steps().includes(begun)) await delay(2);
    call.abort();
    await eventually(() => shim.steps().slice(-2).join() === [begun, ended].join(), 8000);
  }
});
