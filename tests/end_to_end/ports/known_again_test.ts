import assert from "node:assert/strict";
import { join } from "node:path";
import { fileNameFor } from "../../../lib/log/store/tee_file.ts";
import { testWith } from "../../support/programs.ts";
import { CP2102, fakeUsb, heard, statusShows } from "../../support/usb/fake_usb.ts";

testWith([], "on macOS a board goes on with the history that version 0.1 stored", async () => {
  await using usb = fakeUsb();
  const probe = { usbVendorId: 0x1366, usbProductId: 0x1051, serialNumber: "J77" };
  const boards = [
    usb.plug("cu.usbserial-A7", { ...CP2102, serialNumber: "A7", usbInterface: "00" }),
    usb.plug("cu.usbmodem1", { ...probe, usbInterface: "01" }),
    usb.plug("cu.usbmodem3", { ...probe, usbInterface: "03" }),
    // On Linux, what is stored under this path is some other board's.
    usb.plug("ttyACM0", { ...probe, serialNumber: "J88", usbInterface: "00" }),
    usb.plug("ttyACM1", { ...probe, serialNumber: "J88", usbInterface: "02" }),
  ];
  const logs = usb.pathOf("logs");
  for (const [index, { path }] of boards.entries()) {
    const folder = join(logs, index === 0 ? "usb-10c4_ea60-A7" : fileNameFor(path));
    Deno.mkdirSync(folder, { recursive: true });
    Deno.writeTextFileSync(
      join(folder, "2026-01-02.000000000001.log"),
      `# uartlens log 1 2026-01-02 UTC+00:00\n10:00:00.250 | said earlier ${index}\n`,
    );
  }
  await using server = await usb.start({ SERIAL_PORT: "*", SERIAL_LOG_DIR: logs });
  await statusShows(server, /(state: open[^]*){5}/);
  for (const [index, { path: port, write }] of boards.entries()) {
    await write("said now\n");
    await heard(server, "said now", port);
    const { text } = await server.ok("query_serial_logs", {
      port,
      pattern: "^said",
      history: true,
    });
    const earlier = index < 3 ? [`earlier ${index}`] : [];
    assert.deepEqual(text.match(/(?<=said )(earlier \d|now)/g), [...earlier, "now"]);
  }
});

testWith([], "a twin that was away is not known by its path, even after a failed try", async () => {
  await using usb = fakeUsb();
  const [left, right] = ["ttyUSB0", "ttyUSB1"].map((name) => usb.plug(name, CP2102));
  await using server = await usb.start({ SERIAL_PORT: "*", SERIAL_NAMES: `${left.path}=left` });
  await statusShows(server, /state: open[^]*state: open/);
  await left.unplug();
  await statusShows(server, /left .*state: waiting/);
  // Listed only once it cannot be opened.
  const denied = usb.plug("ttyUSB0");
  Deno.chmodSync(denied.node, 0o000);
  denied.list(CP2102);
  await statusShows(server, /No permission/);
  await right.unplug();
  await statusShows(server, /left .*\n?.*cannot be told from its twin/);
});
