/** Several ports: their names, their listing, and opening and closing them. */
import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import {
  CP2102,
  ESP32_S3,
  fakeUsb,
  heard,
  statusShows,
  terminalsOf,
} from "../../support/usb/fake_usb.ts";
import { watchSettings } from "../../support/usb/fake_usb_wiring.ts";
import { testWith } from "../../support/programs.ts";

const PUMP = { ...CP2102, serialNumber: "A7X91", manufacturer: "Silicon Labs", product: "CP2102" };

testWith([], "the listing describes each port and opens none", async () => {
  await using usb = fakeUsb();
  const settings = { SERIAL_PORT: "*", SERIAL_NAMES: "a7x91=pump" };
  await using server = await usb.start(settings);
  const listing = async () => (await server.ok("list_serial_ports")).text;
  assert.match(await listing(), /No serial port was found/);
  const { path } = usb.plug("ttyUSB0", PUMP);
  usb.plug("ttyACM0", { ...ESP32_S3, product: 'x"\nmonitored: yes' });
  const uart = usb.plug("ttyAMA0", {});
  const pump = `${path}  alias: pump  10c4:ea60  maker: "Silicon Labs"  product: "CP2102"  ` +
    'serial: "A7X91"';
  const lines = (await listing()).split("\n");
  assert.equal(lines[0], `${pump}  monitored: no (no call has needed it yet)`);
  assert.equal(lines.length, 3);

  const printed = (await usb.run(["ports"], settings)).text.split("\n");
  assert.equal(printed[0], pump);
  assert.equal(printed[2], `${uart.path}  left alone (it is not USB, so open it by name)`);
  assert.match((await usb.run(["release"])).text, /No server holds/);
  assert.deepEqual(usb.tries(), []);
  await server.ok("get_serial_status");
  assert.ok((await listing()).startsWith(`${pump}  monitored: yes`));
});

testWith([], "each port keeps its own log, and a vague name is refused", async () => {
  await using usb = fakeUsb();
  const [pump, fan] = [usb.plug("ttyUSB0", PUMP), usb.plug("ttyACM0", ESP32_S3)];
  await using server = await usb.start({
    SERIAL_PORT: "*",
    SERIAL_NAMES: `A7X91=pump, ${fan.path}=fan`,
  });
  await Promise.all([pump.write("flow 3\n"), fan.write("rpm 900\n")]);
  assert.deepEqual((await heard(server, "\\d", "Pump")).lines, ["flow 3"]);
  assert.deepEqual((await heard(server, "\\d", fan.path)).lines, ["rpm 900"]);
  for (const tool of ["get_recent_logs", "open_serial_port", "close_serial_port", "reset_board"]) {
    assert.match(await server.error(tool), /several ports.*pump \(.*fan \(/);
    assert.match(await server.error(tool, { port: "pmup" }), /pmup.*pump \(.*list_serial_ports/);
  }
  assert.equal(usb.tries().length, 2);
});

testWith([], "SERIAL_AUTONAME names an unnamed port once, by the first rule", async () => {
  await using usb = fakeUsb();
  const boards = [0, 1, 2].map((n) => usb.plug(`ttyUSB${n}`, { ...CP2102, location: `1-${n}` }));
  await using server = await usb.start({
    SERIAL_NAMES: `${boards[2].path}=given`,
    SERIAL_AUTONAME: "hub=(?i)role: HUB; node=role:; late=again",
  });
  for (const board of boards) {
    await board.write("role: hub\nagain\n");
    await heard(server, "again", board.path);
  }
  await statusShows(server, /^hub \(.*USB0[^]*\nnode \(.*USB1[^]*\ngiven \(.*USB2/);
});

testWith([], "a closed port stays closed through a replug, and keeps its log", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  await using server = await usb.start({ SERIAL_NAMES: "A7X91=pump" });
  await board.write("before\n");
  await heard(server, "before");
  assert.match((await server.ok("close_serial_port")).head, /state: closed/);
  assert.deepEqual(terminalsOf(server.pid), []);
  assert.match(await server.error("send_serial_command", { command: "x" }), /open_serial_port/);
  await board.unplug();
  assert.match(
    await server.error("open_serial_port", { port: "pump" }),
    /missing. Check the cable/,
  );
  await usb.plug("ttyUSB1", PUMP).write("after\n");
  await delay(500);
  assert.deepEqual(usb.tries(), ["ttyUSB0"]);
  assert.match((await server.ok("list_serial_ports")).text, /ttyUSB1.*pump.*It was closed/);

  assert.match(
    (await server.ok("open_serial_port", { port: "pump" })).head,
    /ttyUSB1.*state: open/,
  );
  await heard(server, "after");
  assert.deepEqual((await server.ok("get_recent_logs")).lines, ["before", "after"]);
});

testWith([], "closed twins that nothing tells apart stay closed too", async () => {
  await using usb = fakeUsb();
  const twins = [usb.plug("ttyUSB0", CP2102), usb.plug("ttyUSB1", CP2102)];
  await using server = await usb.start({ SERIAL_PORT: "*" });
  for (const { path } of twins) await server.ok("close_serial_port", { port: path });
  await delay(500);
  assert.equal(usb.tries().length, 2);
  await server.ok("open_serial_port", { port: twins[1].path });
  assert.deepEqual(terminalsOf(server.pid), [twins[1].node]);
});

testWith([], "open_serial_port reconfigures an open port and keeps its log", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", PUMP);
  const other = usb.plug("ttyACM0", ESP32_S3);
  using settings = watchSettings(board.node);
  await using server = await usb.start({
    SERIAL_PORT: `${usb.pathOf("tty*")},${board.path}@57600`,
  });
  await board.write("before\n");
  await heard(server, "before", board.path);
  assert.equal(settings.baud(), 57600);
  const changes = { baud: 250_000, stop_bits: 2, name: "pump", eol: "crlf", prompt: "ok? " };
  const { head } = await server.ok("open_serial_port", { port: board.path, ...changes });
  assert.match(head, /^pump .*state: open +baud: 250000 +8N2/);
  assert.deepEqual([settings.baud(), settings.stopBits()], [250_000, 2]);

  board.onData((bytes) => bytes.at(-1) === 0x0a && board.write("pong\r\nok? "));
  const answer = await server.ok("send_serial_command", { port: "pump", command: "ping" });
  assert.equal(answer.ended, "prompt");
  assert.equal(new TextDecoder().decode(board.received()), "ping\r\n");
  const log = await server.ok("get_recent_logs", { port: "pump" });
  assert.match(log.text, /\| before\n.*\[PORT\] baud: 250000 8N2/);
  assert.doesNotMatch(log.text, /GAP/);

  const rename = (name: string) => server.error("open_serial_port", { port: other.path, name });
  assert.match(await rename("PUMP"), /already called/);
  assert.match(await rename("a\nb"), /control character/);
  await board.unplug();
  using replugged = watchSettings(usb.plug("ttyUSB1", PUMP).node);
  await statusShows(server, /pump \(.*ttyUSB1\) +state: open/);
  assert.equal(replugged.baud(), 250_000);
});
