/** Which USB ports open unasked when there is no SERIAL_PORT. */
import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { SETTLE_MS } from "../../../lib/ports/unasked_ports.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { CP2102, ESP32_S3, fakeUsb, statusShows } from "../../support/usb/fake_usb.ts";

const CH340 = { usbVendorId: 0x1a86, usbProductId: 0x7523 };
const MEGA = { usbVendorId: 0x2341, usbProductId: 0x0042 };

testWith([], "of several ports, only development boards and new arrivals open", async () => {
  await using usb = fakeUsb();
  const printer = usb.plug("ttyUSB0", { ...CH340, location: "1-1" });
  usb.plug("ttyACM0", MEGA);
  const esp = usb.plug("ttyACM1", ESP32_S3);
  await using server = await usb.start();
  // It comes after the start, although before the first call.
  usb.plug("ttyUSB1", CP2102);
  const { text } = await server.ok("list_serial_ports");
  assert.match(text, /ttyUSB0 .*monitored: no .*can reset it; it opens when a call names it/);
  assert.match(text, /ttyACM1 .*no call has needed it yet/);
  assert.match((await usb.run(["ports"])).text, /ttyUSB0 .*when a call names it/);

  await statusShows(server, /ttyUSB1 +state: open/);
  assert.deepEqual(usb.tries().sort(), ["ttyACM1", "ttyUSB1"]);
  assert.match((await server.ok("get_serial_status")).text, /Not opened.*ttyUSB0, .*ttyACM0/);

  await Promise.all([printer.unplug(), esp.unplug()]);
  await statusShows(server, /ttyACM1 +state: waiting/);
  // From the first listing without it, it must stay away for long enough to count as unplugged.
  await statusShows(server, /Not opened[^:]*: \S*ttyACM0/);
  await delay(2 * SETTLE_MS);
  await server.ok("get_serial_status");
  usb.plug("ttyUSB0", { ...CH340, location: "1-1" });
  await statusShows(server, /ttyUSB0 +state: open/);
  assert.ok(!usb.tries().includes("ttyACM0"));
});

testWith([], "a port opens when a call names it, and unasked in later runs", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", { ...CH340, location: "1-1" });
  const board = usb.plug("ttyUSB1", { ...CH340, location: "1-2" });
  const pump = usb.plug("ttyUSB2", { ...CP2102, serialNumber: "P77", location: "1-3" });
  {
    await using server = await usb.start({ SERIAL_HOTPLUG: "off", SERIAL_NAMES: "P77=pump" });
    const refusal = await server.error("send_serial_command", { command: "G28" });
    assert.match(refusal, /Not opened.*ttyUSB0, .*ttyUSB1, pump\. Each opens when a call names/);
    assert.match((await server.ok("close_serial_port", { port: "pump" })).text, /not been opened/);
    assert.deepEqual(usb.tries(), []);
    await server.ok("send_serial_command", { port: "PUMP", command: "hello", wait_ms: 50 });
    await eventually(() => assert.match(new TextDecoder().decode(pump.received()), /^hello/));
    await server.ok("open_serial_port", { port: board.path });
  }
  // The paths trade devices, and the one with a serial number is in another socket.
  await Promise.all([board.unplug(), pump.unplug()]);
  usb.plug("ttyUSB1", { ...CH340, location: "1-4" });
  usb.plug("ttyUSB3", { ...CH340, location: "1-2" });
  usb.plug("ttyUSB4", { ...CP2102, serialNumber: "P77", location: "1-5" });
  await using server = await usb.start();
  await server.ok("get_serial_status");
  assert.deepEqual(usb.tries().slice(2).sort(), ["ttyUSB3", "ttyUSB4"]);
});

testWith([], "the only port opens, but not one that is merely the last to stay", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", CH340);
  usb.plug("ttyS9", {});
  const esp = usb.plug("ttyACM0", ESP32_S3);
  {
    await using server = await usb.start();
    await statusShows(server, /ttyACM0 +state: open/);
    await esp.unplug();
    await statusShows(server, /state: waiting/);
    await server.error("get_recent_logs", { port: "nothing" });
    assert.ok(!usb.tries().includes("ttyUSB0"));
  }
  await using server = await usb.start();
  await statusShows(server, /ttyUSB0 +state: open/);
});

testWith([], "a port of the project file opens, and so does one that is lent by name", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", CH340);
  usb.plug("ttyUSB1", { ...CP2102, serialNumber: "P77" });
  usb.plug("ttyUSB2", { ...CP2102, serialNumber: "F88" });
  Deno.writeTextFileSync(usb.pathOf("uartlens.yaml"), "boards:\n  pump:\n    port: P77\n");
  await using server = await usb.start({
    SERIAL_PROJECT: usb.pathOf("uartlens.yaml"),
    SERIAL_NAMES: "F88=fan",
  });
  await statusShows(server, /pump .*state: open/);
  assert.deepEqual(usb.tries(), ["ttyUSB1"]);
  assert.match((await usb.run(["lend", "fan", "--", "echo", "{port}"])).text, /ttyUSB2/);
  await statusShows(server, /fan .*state: open/);
  assert.ok(!usb.tries().includes("ttyUSB0"));
});

testWith([], "tail opens the port that it is given by alias, and no other", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", CH340);
  usb.plug("ttyUSB1", { ...CP2102, serialNumber: "P77" });
  await using _tail = usb.spawn(["tail", "pump"], { SERIAL_NAMES: "P77=pump" });
  await eventually(() => assert.deepEqual(usb.tries(), ["ttyUSB1"]));
});

testWith([], "SERIAL_PORT=* opens every USB port but those that are left alone", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", CH340);
  usb.plug("ttyUSB1", CP2102);
  const uart = usb.plug("ttyAMA0", {});
  const printer = usb.plug("ttyACM0", { usbVendorId: 0x2c99, usbProductId: 2 });
  await using server = await usb.start({ SERIAL_PORT: "*" });
  await server.error("get_recent_logs", { port: printer.path });
  assert.deepEqual(usb.tries(), ["ttyUSB0", "ttyUSB1"]);
  await server.ok("open_serial_port", { port: uart.path });
});
