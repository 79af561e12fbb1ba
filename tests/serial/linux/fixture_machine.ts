import { dirname } from "node:path";
import type { LinuxFiles, NodeStatus } from "../../../lib/serial/linux/libc_files.ts";
import { DENO_FILES } from "../../../lib/serial/system_files.ts";
import { scratchFolder } from "../../support/scratch.ts";

export function deviceNode(major: number, minor: number): NodeStatus {
  return { isCharacterDevice: true, permissions: 0o660, groupId: 986, major, minor };
}

/** A folder that stands for the root of a Linux machine, laid out as the kernel does. */
export function fixtureMachine() {
  const folder = scratchFolder();
  const root = folder.path;
  const nodes = new Map<string, NodeStatus>();
  const forbidden = new Set<string>();
  function place(path: string) {
    Deno.mkdirSync(dirname(root + path), { recursive: true });
    return root + path;
  }
  const write = (path: string, text: string) => Deno.writeTextFileSync(place(path), `${text}\n`);
  const link = (path: string, target: string) => Deno.symlinkSync(target, place(path));
  const files: LinuxFiles = {
    list: (path) => DENO_FILES.list(root + path),
    readText: (path) => DENO_FILES.readText(root + path),
    readLink: (path) => DENO_FILES.readLink(root + path),
    realPath: (path) => DENO_FILES.realPath(root + path)?.slice(root.length),
    status: (path) => nodes.get(path),
    mayReadAndWrite: (path) => !forbidden.has(path),
  };

  function addUsb(location: string, attributes: Record<string, string>) {
    const device = `/sys/devices/pci0000:00/usb1/${location}`;
    for (const [name, value] of Object.entries(attributes)) write(`${device}/${name}`, value);
    link(`/sys/bus/usb/devices/${location}`, root + device);
    return (name: string, number = 0) => {
      const usbInterface = `${device}/${location}:1.${number}`;
      write(`${usbInterface}/bInterfaceNumber`, `0${number}`);
      // cdc-acm hangs the tty on the interface itself, usb-serial on a port below it.
      addTty(name, name.startsWith("ttyACM") ? usbInterface : `${usbInterface}/${name}`);
    };
  }
  function addTty(name: string, device: string) {
    write(`${device}/uevent`, "");
    write(`/sys/class/tty/${name}/dev`, "166:0");
    link(`/sys/class/tty/${name}/device`, root + device);
    nodes.set(`/dev/${name}`, deviceNode(166, 0));
  }
  function addProcess(pid: number, name: string, holds?: string) {
    write(`/proc/${pid}/comm`, name);
    if (holds) link(`/proc/${pid}/fd/3`, holds);
  }
  return {
    files,
    forbidden,
    write,
    addUsb,
    addTty,
    addProcess,
    [Symbol.dispose]: folder[Symbol.dispose],
  };
}
