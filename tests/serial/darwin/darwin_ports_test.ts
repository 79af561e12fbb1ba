import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { findAgain } from "../../../lib/ports/identity.ts";
import { loadHolderFinder } from "../../../lib/serial/darwin/darwin_holders.ts";
import { loadListing } from "../../../lib/serial/darwin/iokit_listing.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { testWith } from "../../support/programs.ts";
import { contractTests, ptyRig } from "../contract.ts";
import { BAUD, openPort } from "../helpers.ts";
import { fakeDarwin, HELD_NODE, NODE } from "./fake_darwin.ts";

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
  await using mac = fakeDarwin();
  const { driver } = mac;
  assert.deepEqual([driver.normalize(DIAL_IN), driver.resolve(DIAL_IN)], [NODE, NODE]);
  assert.deepEqual(await driver.expand("/dev/tty.usb*"), [NODE]);
  assert.deepEqual([DIAL_IN, "/dev/null"].map(driver.isTerminal), [true, false]);
  await using _port = await openPort(DIAL_IN, BAUD, driver);
  await assert.rejects(openPort(NODE, BAUD, driver), { fault: "busy", message: /lsof/ });
  await assert.rejects(openPort("/dev/cu.gone", BAUD, driver), { fault: "missing" });
  await assert.rejects(openPort("/dev/null", BAUD, driver), { fault: "not_a_port" });
});

/** A fake macOS whose listing and holders come by FFI from `fake_frameworks.c`. */
async function withFrameworks() {
  using folder = scratchFolder();
  const library = `${folder.path}/frameworks.so`;
  const source = fileURLToPath(new URL("./fake_frameworks.c", import.meta.url));
  await new Deno.Command("gcc", { args: ["-shared", "-fPIC", "-o", library, source] }).output();
  const { symbols } = Deno.dlopen(library, { unreleased: { parameters: [], result: "i32" } });
  const listing = loadListing({ iokit: library, foundation: library });
  const finder = loadHolderFinder(library);
  return {
    ...fakeDarwin({ loadListing: () => listing, loadHolderFinder: () => finder }),
    ...symbols,
  };
}

testWith(["gcc"], "the macOS listing tells a J-Link's ports apart, and leaks nothing", async () => {
  await using mac = await withFrameworks();
  const [bluetooth, first, second, ch340] = await mac.driver.list();
  assert.deepEqual(bluetooth, { path: "/dev/cu.Bluetooth-Incoming-Port" });
  assert.deepEqual(first, {
    path: "/dev/cu.usbmodem0010501",
    usbVendorId: 0x1366,
    usbProductId: 0x1051,
    serialNumber: "001050",
    manufacturer: "SEGGER",
    product: "J-Link",
    location: "01120000",
    usbInterface: "01",
  });
  assert.equal(findAgain(first, [second, first], { open: [], away: [second] }), first);
  assert.equal(findAgain(first, [second], { open: [], away: [second] }), undefined);
  // It does not get its hub's serial number.
  assert.deepEqual([ch340.usbVendorId, ch340.serialNumber, ch340.location], [
    0x1a86,
    undefined,
    "fa130000",
  ]);
  assert.equal(mac.unreleased(), 0);
});

testWith(["gcc"], "on macOS a port that is held without a lock is not touched", async () => {
  await using mac = await withFrameworks();
  assert.equal(await mac.driver.holderOf(HELD_NODE), "avrdude (PID 4711)");
  await assert.rejects(openPort(HELD_NODE, BAUD, mac.driver), {
    fault: "busy",
    message: /avrdude/,
  });
  assert.deepEqual(mac.state.calls, []);
  await using _free = await openPort(NODE, BAUD, mac.driver);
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
