import { messageOf } from "../../common/errors.ts";
import { lazily } from "../../common/lazily.ts";
import { type Addon, addonOptions } from "../addon.ts";
import { type LineSettings, settingsError, started } from "../connection.ts";
import { matchesGlob } from "../glob.ts";
import type { LocalPorts } from "../local_ports.ts";
import { busyError, missingError, notAPortError, unresponsiveError } from "../open_errors.ts";
import type { SerialError } from "../serial_like.ts";
import { Reading } from "../reader/reader_thread.ts";
import { type Kernel32, structure } from "./kernel32.ts";
import { WindowsConnection } from "./windows_connection.ts";
import { windowsListing } from "./windows_listing.ts";
import { type WindowsIo, WindowsReader } from "./windows_reader.ts";

/** `COM4`, or a null-modem driver's `CNCA0`. The addon copies at most nine characters. */
const PORT_NAME = /^(COM|CNC[AB])\d{1,5}$/;
const TARGET_BYTES = 1024;

/** The addon adds `\\.\` itself. */
function normalize(path: string): string {
  const name = path.replace(/^[\\/]{2}[.?][\\/]/, "").replace(/:$/, "").toUpperCase();
  return PORT_NAME.test(name) || /^COM[\d*?[\]!-]+$/.test(name) ? name : path;
}

/** A stand-in for Windows exists only on its own thread, and so passes `onThread` as false. */
export function createWindowsPorts(
  loadKernel: () => Kernel32,
  loadAddon: () => Promise<Addon>,
  onThread: boolean = true,
): LocalPorts {
  const kernel = lazily(loadKernel);
  const reading = new Reading<WindowsIo>(() => new WindowsReader(kernel()), onThread);
  const prepare = (): Promise<[Addon, WindowsIo]> => Promise.all([loadAddon(), reading.reader()]);
  const list = windowsListing(kernel, loadAddon);
  const resolve = (path: string): string | undefined => {
    const name = normalize(path);
    if (!PORT_NAME.test(name)) return undefined;
    const text = new TextEncoder().encode(`${name}\0`);
    return kernel().QueryDosDeviceA(text, structure(TARGET_BYTES), TARGET_BYTES) ? name : undefined;
  };
  return {
    list,
    normalize,
    resolve,
    expand: async (glob) =>
      (await list()).map(({ path }) => path).filter((path) => matchesGlob(normalize(glob), path)),
    isTerminal: (path) => resolve(path) !== undefined,
    connector: (path) => async (settings, inbox) => {
      if (!PORT_NAME.test(path)) throw notAPortError(path);
      const [addon, io] = await prepare();
      const windows = { kernel: kernel(), io };
      // On Windows `hupcl` means "open with DTR on".
      const options = { ...addonOptions(path, settings), hupcl: true };
      const port = await addon.open(options).catch((error) => {
        throw openError(path, settings, messageOf(error));
      });
      return started(new WindowsConnection(windows, path, port, inbox), settings);
    },
    prepare,
    close: () => reading.close(),
  };
}

function openError(path: string, settings: LineSettings, message: string): SerialError {
  if (message.includes("File not found")) return missingError(path);
  // COM ports have no owners or groups: this is how Windows says that one is open elsewhere.
  if (message.includes("Access denied")) {
    return busyError(path, "another program, such as an IDE's serial monitor");
  }
  if (message.includes("SetCommState")) return settingsError(path, settings, message);
  return unresponsiveError(path, message);
}
