import { basename, dirname } from "node:path/posix";
import { escapeControls } from "../../common/text.ts";
import type { SerialPortInfo } from "../serial_like.ts";
import type { SystemFiles } from "../system_files.ts";

const TTYS = "/sys/class/tty";
/** Consoles and the like, which are most of the folder: skipping them keeps a listing cheap. */
const NEVER_A_PORT = /^(tty\d*|console|ptmx|ttyprintk|[pt]ty[a-ep-z][0-9a-f])$/;
/** From a tty's device up to its USB interface: usb-serial and serial-core add levels between. */
const MAX_DEPTH = 4;

export function readAttribute(
  files: SystemFiles,
  folder: string,
  name: string,
): string | undefined {
  return escapeControls(files.readText(`${folder}/${name}`)?.trim() ?? "") || undefined;
}

/** Lists ports from sysfs alone, so it needs no udev and opens no device. */
export function listSysfsPorts(files: SystemFiles): SerialPortInfo[] {
  return files.list(TTYS).filter((name) => !NEVER_A_PORT.test(name)).flatMap((name) => {
    const path = `/dev/${name.replaceAll("!", "/")}`;
    if (name.startsWith("rfcomm")) return [{ path }];
    // Type 0 is a slot that the 8250 driver reserves with no UART behind it.
    if (name.startsWith("ttyS") && readAttribute(files, `${TTYS}/${name}`, "type") === "0") {
      return [];
    }
    const device = files.realPath(`${TTYS}/${name}/device`);
    return device ? [{ path, ...usbDetails(files, device) }] : [];
  });
}

function usbDetails(files: SystemFiles, device: string): Omit<SerialPortInfo, "path"> {
  let folder = device;
  for (let depth = 0; depth < MAX_DEPTH; depth++, folder = dirname(folder)) {
    const usbInterface = readAttribute(files, folder, "bInterfaceNumber");
    if (usbInterface === undefined) continue;
    const usb = dirname(folder);
    const [vendor, product] = ["idVendor", "idProduct"].map((id) => readAttribute(files, usb, id));
    if (!vendor || !product) break;
    return {
      usbVendorId: parseInt(vendor, 16),
      usbProductId: parseInt(product, 16),
      serialNumber: readAttribute(files, usb, "serial"),
      manufacturer: readAttribute(files, usb, "manufacturer"),
      product: readAttribute(files, usb, "product"),
      location: basename(usb),
      usbInterface,
    };
  }
  return {};
}
