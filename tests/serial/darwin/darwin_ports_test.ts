import assert from "node:assert/strict";
import { testWith } from "../../support/programs.ts";
import { contractTests, ptyRig } from "../contract.ts";
import { BAUD, openPort } from "../helpers.ts";
import { fakeDarwin, NODE } from "./fake_darwin.ts";

const DIAL_IN = "/dev/tty.usbmodem7";

contractTests({
  name: "faked macOS",
  programs: [],
  hasLines: true,
  hasSettings: true,
  canStall: true,
  setUp() {
    const { driver, pty } = fakeDarwin();
    return ptyRig(driver.create({ path: DIAL_IN }), pty);
  },
});

testWith([], "on macOS tty.* and cu.* are one port, named cu.*", async () => {
  await using mac = fakeDarwin([{ path: DIAL_IN, vendorId: "2e8a", locationId: "14100000" }]);
  const { driver } = mac;
  assert.deepEqual([driver.normalize(DIAL_IN), driver.resolve(DIAL_IN)], [NODE, NODE]);
  assert.deepEqual(await driver.expand("/dev/tty.usb*"), [NODE]);
  const [{ path, usbVendorId, location }] = await driver.list();
  assert.deepEqual([path, usbVendorId, location], [NODE, 0x2e8a, "14100000"]);
  assert.deepEqual([DIAL_IN, "/dev/null"].map(driver.isTerminal), [true, false]);
  await using _port = await openPort(DIAL_IN, BAUD, driver);
  await assert.rejects(openPort(NODE, BAUD, driver), { fault: "busy", message: /lsof/ });
  await assert.rejects(openPort("/dev/cu.gone", BAUD, driver), { fault: "missing" });
  await assert.rejects(openPort("/dev/null", BAUD, driver), { fault: "not_a_port" });
});

testWith([], "macOS gets raw mode without HUPCL, and an odd rate through IOSSIOSPEED", async () => {
  await using mac = fakeDarwin();
  mac.state.termios.fill(0xff);
  await using _port = await openPort(
    NODE,
    { baudRate: 74880, dataBits: 7, parity: "odd" },
    mac.driver,
  );
  const flags = [...new BigUint64Array(mac.state.termios.buffer, 0, 4)].map(Number);
  assert.deepEqual(flags, [0x4, 0, 0x200 | 0x800 | 0x1000 | 0x2000 | 0x8000, 0]);
  assert.deepEqual([...mac.state.termios.subarray(48, 50)], [1, 0]);
  assert.equal(mac.state.speed, 74880);
});

testWith([], "output that never leaves holds up neither a break nor a close", async () => {
  await using mac = fakeDarwin();
  const port = await openPort(NODE, BAUD, mac.driver);
  mac.state.unsent = 4096;
  await assert.rejects(port.drain(AbortSignal.timeout(20)), { name: "TimeoutError" });
  await port.setSignals({ break: true });
  mac.state.unsent = 4096;
  await port.close();
  assert.deepEqual(
    mac.state.calls.filter((name) => /FLUSH|BRK|XCL/.test(name)),
    ["TIOCEXCL", "TIOCFLUSH", "TIOCSBRK", "TIOCFLUSH", "TIOCCBRK", "TIOCNXCL"],
  );
});
