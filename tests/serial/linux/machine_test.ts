import assert from "node:assert/strict";
import { isSerialTerminal } from "../../../lib/serial/linux/device_nodes.ts";
import { diagnoseLinux } from "../../../lib/serial/linux/diagnose.ts";
import { inspectTerminal } from "../../../lib/serial/linux/inspect_terminal.ts";
import { listSysfsPorts } from "../../../lib/serial/linux/sysfs_ports.ts";
import { testWith } from "../../support/programs.ts";
import { sharedPosix } from "../../support/pty.ts";
import { deviceNode, fixtureMachine } from "./fixture_machine.ts";

const CH340 = { idVendor: "1a86", idProduct: "7523" };
const PICO = {
  idVendor: "2e8a",
  idProduct: "000a",
  manufacturer: "Acme",
  product: "Pico",
  serial: "E66",
};
const DRIVERS = `/dev/tty             /dev/tty        5       0 system:/dev/tty
/dev/ptmx            /dev/ptmx       5       2 system
acm                  /dev/ttyACM   166 0-255 serial
serial               /dev/ttyS       4 64-95 serial
pty_master           /dev/ptm      128 0-1048575 pty:master
unknown              /dev/tty        4 1-63 console`;

testWith([], "the listing gives each USB port's identity, and no phantom or console", () => {
  using machine = fixtureMachine();
  const addPicoPort = machine.addUsb("1-2.4", PICO);
  addPicoPort("ttyACM0");
  addPicoPort("ttyACM1", 2);
  machine.addUsb("1-3", { ...CH340, product: "two\nlines" })("ttyUSB0");
  for (const [name, type] of [["ttyS0", "4"], ["ttyS1", "0"]]) {
    machine.addTty(name, "/sys/devices/platform/serial8250");
    machine.write(`/sys/class/tty/${name}/type`, type);
  }
  for (const name of ["tty1", "console", "hvc0"]) {
    machine.write(`/sys/class/tty/${name}/dev`, "4:1");
  }

  const ports = new Map(listSysfsPorts(machine.files).map((port) => [port.path.slice(5), port]));
  assert.deepEqual([...ports.keys()].sort(), ["ttyACM0", "ttyACM1", "ttyS0", "ttyUSB0"]);
  assert.deepEqual(ports.get("ttyACM1"), {
    path: "/dev/ttyACM1",
    usbVendorId: 0x2e8a,
    usbProductId: 0x000a,
    serialNumber: "E66",
    manufacturer: "Acme",
    product: "Pico",
    location: "1-2.4",
    usbInterface: "02",
  });
  const { usbVendorId, serialNumber, product } = ports.get("ttyUSB0")!;
  assert.deepEqual([usbVendorId, serialNumber, product], [0x1a86, undefined, "two\\nlines"]);
  assert.deepEqual(ports.get("ttyS0"), { path: "/dev/ttyS0" });
});

testWith([], "only the kernel's serial drivers and pseudo-terminals count as ports", () => {
  using machine = fixtureMachine();
  machine.write("/proc/tty/drivers", DRIVERS);
  const isPort = ([major, minor]: number[]) =>
    isSerialTerminal(machine.files, deviceNode(major, minor));
  const ports = [[166, 3], [4, 64], [136, 9]];
  assert.deepEqual([...ports, [4, 1], [5, 0], [5, 2], [10, 130], [128, 0]].filter(isPort), ports);
});

testWith([], "a real port that anyone has open is refused without an open", async () => {
  using machine = fixtureMachine();
  machine.write("/proc/tty/drivers", DRIVERS);
  machine.addUsb("1-2", PICO)("ttyACM0");
  machine.addProcess(812, "screen", "/dev/ttyACM0");
  machine.addProcess(813, "minicom", "/dev/ttyACM01");
  await assert.rejects(inspectTerminal(sharedPosix().libc, machine.files, "/dev/ttyACM0"), {
    fault: "busy",
    message: /held by screen \(PID 812\)\./,
  });
});

testWith([], "a denied port is explained with the node's real group", async () => {
  using machine = fixtureMachine();
  machine.write("/etc/group", "root:x:0:\ndialout:x:20:\nuucp:x:986:");
  machine.addUsb("1-3", CH340)("ttyUSB0");
  assert.deepEqual(await diagnoseLinux(machine.files), []);
  machine.forbidden.add("/dev/ttyUSB0");
  const findings = await diagnoseLinux(machine.files);
  assert.equal(findings.length, 1);
  assert.match(findings[0], /ttyUSB0 \(group uucp, mode 660\).*usermod -aG uucp/);
});

testWith([], "an adapter without a port is blamed on brltty if it is there", async () => {
  using machine = fixtureMachine();
  machine.addUsb("1-1", { idVendor: "046d", idProduct: "c077" });
  machine.addUsb("1-3", CH340);
  assert.match((await diagnoseLinux(machine.files)).join(), /^A CH340 .*1-3.*modprobe ch341[^,]*$/);
  machine.addProcess(400, "brltty");
  assert.match((await diagnoseLinux(machine.files, "/dev/ttyUSB0")).join(), /CH340.*remove brltty/);
  machine.addUsb("1-4", PICO)("ttyACM0");
  assert.deepEqual(await diagnoseLinux(machine.files, "/dev/ttyACM0"), []);
});

testWith([], "ModemManager is named until udev tells it to stay away", async () => {
  using machine = fixtureMachine();
  machine.addUsb("1-2", PICO)("ttyACM0");
  machine.addProcess(500, "ModemManager");
  assert.match((await diagnoseLinux(machine.files, "/dev/ttyACM0")).join(), /ID_MM_DEVICE_IGNORE/);
  machine.write("/run/udev/data/c166:0", "E:ID_BUS=usb\nE:ID_MM_DEVICE_IGNORE=1");
  assert.deepEqual(await diagnoseLinux(machine.files, "/dev/ttyACM0"), []);
});
