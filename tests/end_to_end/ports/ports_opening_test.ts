/** Which ports may be opened, and which open by themselves. */
import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import {
  CP2102,
  ESP32_S3,
  fakeUsb,
  LEONARDO,
  statusShows,
  terminalsOf,
} from "../../support/usb/fake_usb.ts";
import { watchSettings } from "../../support/usb/fake_usb_wiring.ts";
import { holdPort } from "../../support/usb/mock_flasher.ts";
import { testWith } from "../../support/programs.ts";
import { APPROVE } from "../../support/server.ts";

const DECLINE = { action: "decline" };
const PRINTER = { usbVendorId: 0x2c99, usbProductId: 2 };

testWith([], "with SERIAL_PORT set, no other port opens", async () => {
  await using usb = fakeUsb();
  const named = usb.plug("printer", PRINTER);
  const others = [usb.plug("ttyACM0", ESP32_S3), usb.plug("emulator")];
  await using server = await usb.start({ SERIAL_PORT: `${named.path},${usb.pathOf("ttyUSB*")}` });
  await statusShows(server, /printer +state: open/);
  usb.plug("ttyUSB0", CP2102);
  await statusShows(server, /ttyUSB0 +state: open/);
  for (const port of [...others.map(({ path }) => path), "sim://esp32"]) {
    assert.match(await server.error("open_serial_port", { port }), /not in SERIAL_PORT/);
  }
  assert.match((await server.ok("list_serial_ports")).text, /ttyACM0.*not in SERIAL_PORT/);
  assert.deepEqual(usb.tries(), ["printer", "ttyUSB0"]);

  const mistyped = { port: usb.pathOf("ttyUSB9") };
  assert.match(await server.error("open_serial_port", mistyped), /does not exist/);
  assert.doesNotMatch((await server.ok("get_serial_status")).text, /ttyUSB9/);
});

testWith([], "ignored ports and known non-boards open only by name, and say why", async () => {
  await using usb = fakeUsb();
  const left = [
    [usb.plug("by-path", CP2102), "SERIAL_IGNORE"],
    [usb.plug("modem7", ESP32_S3), "SERIAL_IGNORE"],
    [usb.plug("by-id", { usbVendorId: 0x0403, usbProductId: 0x6abc }), "SERIAL_IGNORE"],
    [usb.plug("printer", PRINTER), "3D printer"],
    [usb.plug("stick", { ...CP2102, product: "Sonoff Zigbee 3.0" }), "home-automation"],
  ] as const;
  const board = usb.plug("ttyACM0", { ...LEONARDO, serialNumber: "HIDPC" });
  await using server = await usb.start({
    SERIAL_IGNORE: `${usb.pathOf("by-path")} , ${usb.pathOf("modem*")}, 0x403:6ABC`,
    SERIAL_WRITE_CONFIRM: "all",
  });
  await statusShows(server, /ttyACM0 +state: open/);
  const { text } = await server.ok("list_serial_ports");
  for (const [{ path }, reason] of left) assert.match(text, new RegExp(`${path} .*no .*${reason}`));
  await board.unplug();
  usb.plug("modem8", { ...LEONARDO, serialNumber: "HIDPC" });
  await statusShows(server, /modem8 is left alone/);
  assert.deepEqual(usb.tries(), ["ttyACM0"]);
  for (const [{ path }] of left) await server.ok("open_serial_port", { port: path });
});

testWith([], "a terminal that is not listed opens only with approval", async () => {
  await using usb = fakeUsb();
  const emulator = usb.plug("emulator");
  const uart = usb.plug("ttyAMA0", {});
  const answers = [DECLINE, APPROVE];
  await using server = await usb.start({ SERIAL_WRITE_CONFIRM: "risky" }, {
    onAsk: () => answers.shift(),
  });
  assert.match(await server.error("open_serial_port", { port: emulator.path }), /declined/);
  assert.deepEqual(usb.tries(), []);
  await server.ok("open_serial_port", { port: emulator.path });
  await server.ok("open_serial_port", { port: uart.path });
  assert.equal(server.questions.length, 2);
  assert.match(server.questions[0], /emulator: open and read/);
});

testWith([], "an approval that comes after a release opens nothing", async () => {
  await using usb = fakeUsb();
  const emulator = usb.plug("emulator");
  await using server = await usb.start({ SERIAL_WRITE_CONFIRM: "all" }, {
    onAsk: () => usb.run(["release"]).then(() => APPROVE),
  });
  await server.error("open_serial_port", { port: emulator.path });
  assert.deepEqual(usb.tries(), []);
});

testWith([], "an address, a file, a pipe or a folder never opens", async () => {
  await using usb = fakeUsb();
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  await new Deno.Command("mkfifo", { args: [usb.pathOf("pipe")] }).output();
  await using server = await usb.start();
  const open = (port: string) => server.error("open_serial_port", { port });
  for (const scheme of ["tcp", "SOCKET", "rfc2217"]) {
    assert.match(
      await open(`${scheme}://127.0.0.1:${listener.addr.port}`),
      /only from SERIAL_PORT/,
    );
  }
  for (const name of ["listing.json", "pipe", "."]) {
    assert.match(await open(usb.pathOf(name)), /is not a serial port/);
  }
  assert.match(await open(usb.pathOf("ttyUSB0")), /does not exist.*list_serial_ports/);
  assert.deepEqual(usb.tries(), []);
});

testWith(["flock"], "a port whose opening failed is not opened later unasked", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", CP2102);
  const emulator = usb.plug("emulator");
  await using server = await usb.start();
  await server.ok("close_serial_port");
  for (const { path } of [board, emulator]) {
    await using _holder = await holdPort(path);
    assert.match(await server.error("open_serial_port", { port: path, baud: 9600 }), /busy/);
  }
  await delay(300);
  assert.deepEqual(terminalsOf(server.pid), []);
  assert.match((await server.ok("get_serial_status")).head, /state: closed +baud: 115200/);
});

testWith([], "1200 baud is risky on native USB, and its approval covers one opening", async () => {
  await using usb = fakeUsb();
  const native = usb.plug("ttyACM0", LEONARDO);
  const bridged = usb.plug("ttyUSB0", CP2102);
  using settings = watchSettings(native.node);
  const touch = { port: native.path, baud: 1200 };
  {
    await using server = await usb.start({ SERIAL_WRITE: "off" });
    assert.match(await server.error("open_serial_port", touch), /SERIAL_WRITE is off/);
  }
  const answers = [DECLINE, APPROVE];
  await using server = await usb.start({ SERIAL_WRITE_CONFIRM: "risky" }, {
    onAsk: () => answers.shift(),
  });
  await server.ok("open_serial_port", { port: bridged.path, baud: 1200 });
  assert.match(await server.error("open_serial_port", touch), /declined/);
  assert.equal(settings.baud(), 115200);
  await server.ok("open_serial_port", touch);
  assert.equal(settings.baud(), 1200);
  assert.match(server.questions.join(), /^(.*1200 baud\?\nRisky: .*bootloader\.){2}$/);

  await native.unplug();
  using replugged = watchSettings(usb.plug("ttyACM1", LEONARDO).node);
  await statusShows(server, /ttyACM1 +state: open/);
  assert.equal(replugged.baud(), 115200);
});
