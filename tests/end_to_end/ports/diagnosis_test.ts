import assert from "node:assert/strict";
import { CP2102, fakeUsb, heard, statusShows } from "../../support/usb/fake_usb.ts";
import { watchSettings } from "../../support/usb/fake_usb_wiring.ts";
import { modemLines } from "../../support/usb/modem_lines.ts";
import { testWith } from "../../support/programs.ts";
import { openPty, type Pty } from "../../support/pty.ts";
import { MAIN, startServer } from "../../support/server.ts";

const GARBAGE = new Uint8Array([0xf8, 0x80, 0x00, 0xfe, 0x9c, 0xe0]);

/** Prints its text only to a host that listens at its rate, for `using`. */
function printsAt(board: Pty & { node: string }, baud: number | undefined, text = "") {
  const settings = watchSettings(board.node);
  const rates = new Set<number>();
  const timer = setInterval(() => {
    rates.add(settings.baud());
    board.write(settings.baud() === baud ? text : GARBAGE);
  }, 10);
  return {
    rates,
    baud: settings.baud,
    [Symbol.dispose]() {
      clearInterval(timer);
      settings[Symbol.dispose]();
    },
  };
}

testWith([], "garbage gets a hex sample and a hint, and the rate is found", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", CP2102);
  using esp = printsAt(board, 74880, "load 0x40100000, len 2592 °C\r\n");
  await using server = await usb.start();
  await statusShows(server, /garbled \(.*f8 80 00 fe 9c e0.*\).*detect_baud/i);
  const found = await server.ok("open_serial_port", { detect_baud: true });
  assert.match(found.text, /baud: 74880[^]*detected: 74880/);
  assert.equal(esp.baud(), 74880);
  await heard(server, "len 2592");
  assert.doesNotMatch((await server.ok("get_serial_status")).text, /garbled|silent/);
  assert.equal(board.received().length, 0);
});

testWith(
  [],
  "a binary or silent device is inconclusive, and keeps its rate",
  async () => {
    await using usb = fakeUsb();
    const [binary, silent] = [0, 1].map((n) =>
      usb.plug(`ttyACM${n}`, { ...CP2102, location: `${n}` })
    );
    using sensor = printsAt(binary, undefined);
    await using server = await usb.start({ SERIAL_BAUD: "19200" });
    const [noise, nothing] = await Promise.all(
      [binary, silent].map(({ path }) =>
        server.ok("open_serial_port", { port: path, detect_baud: true })
      ),
    );
    assert.match(noise.text, /baud: 19200[^]*inconclusive.*binary/);
    assert.match(nothing.text, /baud: 19200[^]*inconclusive.*sent nothing/);
    assert.equal(sensor.baud(), 19200);
    assert.ok(sensor.rates.has(2400) && !sensor.rates.has(1200));
  },
);

testWith([], "detect_baud loses no line of a board whose rate was right", async () => {
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", CP2102);
  await using server = await usb.start();
  await statusShows(server, /state: open/);
  const sent: string[] = [];
  const timer = setInterval(() => board.write(`${sent[sent.length] = `t=${sent.length}`}\n`), 20);
  const found = await server.call("open_serial_port", { detect_baud: true });
  clearInterval(timer);
  assert.match(found.text, /detected: 115200/);
  await heard(server, `${sent.at(-1)}$`);
  assert.deepEqual((await server.ok("get_recent_logs", { since: 0, lines: 9999 })).lines, sent);
});

testWith(["gcc"], "status gives the signals, and explains silence and a held reset", async () => {
  using shim = await modemLines();
  await using usb = fakeUsb();
  const board = usb.plug("ttyUSB0", CP2102);
  await using server = await usb.start(shim.env);
  const status = async () => (await server.ok("get_serial_status")).text;
  assert.match(await status(), /state: open[^]*viewer_url: http[^]*CTS=1 DSR=1[^]*silent since/);
  await server.ok("set_serial_signals", { dtr: false });
  assert.match(await status(), /DSR=0[^]*holds an ESP in reset[^]*DTR is low/);
  await server.ok("set_serial_signals", { dtr: true });
  await board.write("Grüße, 温度 21°C\n");
  await heard(server, "21");
  assert.doesNotMatch(await status(), /silent|garbled|DTR is low/);
});

testWith([], "doctor checks Deno, the addon, the ports and the lock", async () => {
  await using usb = fakeUsb();
  usb.plug("ttyUSB0", CP2102);
  const free = await usb.run(["doctor"]);
  assert.equal(free.code, 0, free.text);
  assert.match(free.text, /ok +Deno: 2[^]*addon: loads[^]*1 port listed[^]*lock: .* is free/);
  assert.deepEqual(usb.tries(), []);
  await using server = await usb.start();
  await statusShows(server, /state: open/);
  const held = await usb.run(["doctor"], { SERIAL_LOG_DIR: usb.pathOf("listing.json") });
  assert.match(
    held.text,
    new RegExp(`FAIL log folder[^]*held by test-client \\(PID ${server.pid}`),
  );
  assert.equal(held.code, 1);
});

testWith([], "doctor --loopback tells a sound wire from a bad one and from none", async () => {
  await using usb = fakeUsb();
  const [sound, bad, open] = ["sound", "bad", "open"].map((name) => usb.plug(name));
  await sound.write("left over from before");
  sound.onData(sound.write);
  bad.onData((bytes) => bad.write(bytes.map((byte) => byte & 0x7f)));
  const results = await Promise.all(
    [sound, bad, open].map(({ path }) => usb.run(["doctor", "--loopback", path])),
  );
  assert.match(results[0].text, /ok +loopback: 1024 bytes came back unchanged/);
  assert.match(results[1].text, /FAIL loopback: .*differ from byte 128/);
  assert.match(results[2].text, /FAIL loopback: nothing came back.*Wire TX to RX/);
  assert.deepEqual(results.map(({ code }) => code), [0, 1, 1]);
});

testWith([], "without -A the listing says what it needs, and a named port works", async () => {
  await using pty = openPty();
  const flags = ["env", "ffi", "read", "write", "net=127.0.0.1"].map((name) => `--allow-${name}`);
  const denoArgs = ["run", ...flags, MAIN];
  {
    await using server = await startServer({ denoArgs, env: { SERIAL_IGNORE: "*" } });
    for (const tool of ["list_serial_ports", "get_serial_status", "get_recent_logs"]) {
      assert.match((await server.call(tool)).text, /only with -A.*SERIAL_PORT/);
    }
  }
  await using server = await startServer({ denoArgs, env: { SERIAL_PORT: pty.path } });
  await pty.write("hello\n");
  await heard(server, "hello");
});
