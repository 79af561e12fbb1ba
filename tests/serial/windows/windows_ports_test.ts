import assert from "node:assert/strict";
import { DCB_BITS, LAYOUT, WIN32 } from "../../../lib/serial/windows/kernel32.ts";
import { windowsListing } from "../../../lib/serial/windows/windows_listing.ts";
import { testWith } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { contractTests } from "../contract.ts";
import { BAUD, bytesOf, openPort, send, take, textOf } from "../helpers.ts";
import { fakeWindows, NAME } from "./fake_windows.ts";

const HEADERS = "/usr/share/mingw-w64/include";

contractTests({
  name: "faked Windows",
  hasLines: true,
  hasSettings: true,
  canStall: true,
  setUp() {
    const board = fakeWindows();
    return {
      port: board.driver.create({ path: NAME }),
      board,
      stopReading: () => board.state.stalled = true,
      unplug() {
        board.state.present = false;
        board.abortRead();
      },
    };
  },
});

Deno.test("every spelling of a COM port is one port", async () => {
  const { driver } = fakeWindows([{ path: "COM12" }, { path: "COM3" }]);
  for (const spelling of ["com12", "COM12:", "\\\\.\\COM12", "//./com12", "\\\\?\\Com12"]) {
    assert.deepEqual([driver.normalize(spelling), driver.resolve(spelling)], [NAME, NAME]);
    await using _port = await openPort(spelling, BAUD, driver);
    await assert.rejects(openPort(NAME, BAUD, driver), { fault: "busy" });
  }
  assert.deepEqual(await driver.expand("com1?"), [NAME]);
  assert.deepEqual(["com12", "com0", "C:\\COM12"].map(driver.isTerminal), [true, false, false]);
  await assert.rejects(openPort("com0", BAUD, driver), { fault: "missing", message: /^COM0 / });
  await assert.rejects(openPort("C:\\notes.txt", BAUD, driver), { fault: "not_a_port" });
  await driver.close();
});

Deno.test("the Windows listing tells the ports of one device apart", async () => {
  const listing = [
    { path: "COM12", pnpId: "USB\\VID_2E8A&PID_000A&MI_02\\7&1", friendlyName: "Pico (COM12)" },
    { path: "COM3", pnpId: "FTDIBUS\\VID_0403+PID_6010+FT5X2B\\0000", productId: "6010" },
  ];
  const ports = await fakeWindows(listing).driver.list();
  assert.deepEqual(
    ports.map((port) => [port.path, port.usbInterface, port.product, port.usbProductId]),
    [["COM3", "B", undefined, 0x6010], ["COM12", "02", "Pico", undefined]],
  );
});

Deno.test("on Windows no open, setting or joint change passes through reset", async () => {
  const { driver, steps, state } = fakeWindows();
  await using port = await openPort(NAME, BAUD, driver);
  await port.setSignals({ dataTerminalReady: false, requestToSend: false });
  await port.reconfigure({ baudRate: 74880, dataBits: 7, parity: "even", stopBits: 2 });
  await port.setSignals({ dataTerminalReady: true, requestToSend: true });
  assert.deepEqual(steps, ["D1R0", "D1R1", "D0R0", "D1R0", "D1R1"]);
  assert.deepEqual([...new Uint32Array(state.dcb.buffer, 4, 2)], [74880, 1]);
  assert.deepEqual([...state.dcb.subarray(18, 21)], [7, 2, 2]);
});

Deno.test("on Windows RTS alone reaches the board, with no break", async () => {
  const { driver, steps } = fakeWindows();
  await using port = await openPort(NAME, BAUD, driver);
  steps.length = 0;
  await port.setSignals({ requestToSend: false });
  await port.setSignals({ dataTerminalReady: false });
  await port.setSignals({ requestToSend: true });
  assert.deepEqual(steps, ["D1R0", "D0R0", "D0R1"]);
});

Deno.test("on Windows a close does not pass through reset", async () => {
  for (const flowControl of ["none", "hardware"] as const) {
    const { driver, steps } = fakeWindows();
    await (await openPort(NAME, { ...BAUD, flowControl }, driver)).close();
    assert.deepEqual(steps, ["D1R0", "D1R1", "D0R0"]);
  }
});

Deno.test("on Windows a device that answers no request holds up nothing else", async () => {
  const windows = fakeWindows();
  await using port = await openPort(NAME, BAUD, windows.driver);
  const resumed = Promise.withResolvers<void>();
  windows.state.halted = resumed.promise;
  const calls = [port.setSignals({ requestToSend: false }), port.reconfigure({ baudRate: 9600 })];
  windows.write(bytesOf("ok"));
  assert.equal(textOf(await take(port, 2)), "ok");
  assert.equal(windows.steps.at(-1), "D1R1");
  resumed.resolve();
  await Promise.all(calls);
  assert.equal(windows.steps.at(-1), "D1R0");
});

Deno.test("Windows is asked for fine timers only around writes", async () => {
  const { driver, state } = fakeWindows();
  const port = await openPort(NAME, BAUD, driver);
  assert.equal(state.finePeriods, 0);
  for (const key of "ab") await send(port, bytesOf(key));
  assert.equal(state.finePeriods, 1);
  await port.close();
  assert.equal(state.finePeriods, 0);
});

Deno.test("the addon's leaking listing runs only around a change of the ports", async () => {
  const listing = [{ path: NAME }];
  const { kernel, addon, state } = fakeWindows(listing);
  let now = 0;
  const list = windowsListing(() => kernel, () => Promise.resolve(addon), () => now);
  const listingsIn = async (seconds: number) => {
    state.listings = 0;
    for (const end = now + seconds * 1000; now < end; now += 1000) await list();
    return state.listings;
  };
  assert.deepEqual([await listingsIn(10), await listingsIn(600)], [4, 0]);
  state.present = false;
  listing.pop();
  assert.deepEqual(await list(), []);
  assert.deepEqual([await listingsIn(10), await listingsIn(600)], [3, 0]);
  now += 60_000;
  assert.equal(await listingsIn(10), 1);
});

Deno.test("an idle timeout or a line error on Windows is no unplug", async () => {
  const windows = fakeWindows();
  await using port = await openPort(NAME, BAUD, windows.driver);
  for (const endRead of [windows.timeOutRead, windows.abortRead]) {
    endRead();
    windows.write(bytesOf("ok"));
    assert.equal(textOf(await take(port, 2)), "ok");
  }
});

testWith(["gcc", `${HEADERS}/windows.h`], "layouts and constants match mingw-w64's", async () => {
  const facts: [string, number][] = [
    ...Object.entries(WIN32),
    ...Object.entries(LAYOUT).flatMap(([type, fields]) =>
      Object.entries(fields).map(([field, value]): [string, number] => [
        field === "size" ? `sizeof(${type})` : `offsetof(${type}, ${field})`,
        value,
      ])
    ),
    ...Object.entries(DCB_BITS).map((
      [field, bit],
    ): [string, number] => [`bit(&(DCB){.${field} = 1})`, bit]),
  ];
  using folder = scratchFolder();
  const [source, program] = [`${folder.path}/facts.c`, `${folder.path}/facts`];
  Deno.writeTextFileSync(
    source,
    `#include <windows.h>
     int printf(const char *, ...);
     int bit(void *start) { int n = 0; while (!(((char *)start)[n / 8] >> n % 8 & 1)) n++; return n; }
     int main(void) { ${facts.map(([code]) => `printf("%u ", (unsigned)(${code}));`).join("\n")} }`,
  );
  const run = async (command: string, ...args: string[]) => {
    const { success, stdout, stderr } = await new Deno.Command(command, { args }).output();
    assert.ok(success, textOf(stderr));
    return textOf(stdout).trim();
  };
  // The headers also serve Cygwin, whose `long` is Linux's, so the host's gcc lays them out right.
  const defines = ["_WIN32", "_WIN64", "WIN32_LEAN_AND_MEAN", "__CRT__NO_INLINE"];
  const blanks = ["__cdecl=", "__stdcall=", "__declspec(x)="];
  const includes = [HEADERS, await run("gcc", "-print-file-name=include")];
  await run(
    "gcc",
    ...["-w", "-nostdinc", "-mms-bitfields", "-o", program, source],
    ...includes.map((folder) => `-isystem${folder}`),
    ...[...defines, ...blanks].map((define) => `-D${define}`),
  );
  const values = (await run(program)).split(" ").map(Number);
  assert.deepEqual(facts.map(([code], index) => [code, values[index]]), facts);
});
