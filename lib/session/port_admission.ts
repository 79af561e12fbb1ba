/** Which port a name means to `open_serial_port`, and whether it may be opened. */
import { type Board, labelsOf } from "../ports/board.ts";
import { isAny, isBarePseudoTerminal, listedAs } from "../ports/port_policy.ts";
import { isNativeUsb, TOUCH_BAUD } from "../ports/usb_devices.ts";
import { escapeControls, shorten } from "../common/text.ts";
import { isUrl } from "../serial/port_url.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import { confirmOnce, getApproval } from "./approval.ts";
import type { Call } from "./call.ts";
import { refuseIfWritesAreOff } from "./write_gate.ts";

export interface Admitted {
  info: SerialPortInfo;
  listing: SerialPortInfo[];
  /** The board that is this port, if it is watched already. */
  board?: Board;
}

/** Throws unless the port may be opened. The person is asked where that takes approval. */
export async function admit(call: Call, port: string): Promise<Admitted> {
  const { scanner, locator } = call.registry;
  const { policy } = call.session;
  const known = port === "" ? await call.board() : call.findBoard(port);
  await known?.settled;
  if (known?.state === "lent") known.connection.throwIfAborted();
  if (known?.state === "open") return { info: known.info, listing: [], board: known };
  const listing = await scanner.list();
  let name = port;
  if (known) {
    const info = locator.locate(known, listing);
    // The number of a pseudo-terminal that was lost may be someone's shell by now.
    const changedHands = known.vanished && isBarePseudoTerminal(known.path) && !policy.restricted;
    if (typeof info === "object" && !changedHands) return { info, listing, board: known };
    // An alias means that device. A path means whichever device is there now.
    if (changedHands) name = known.path;
    else if (!policy.names(port, known.path)) throw notThere(known);
  }
  const info = await admitNewPort(call, name, listing);
  return { info, listing, board: locator.boardAt(info, listing) };
}

function notThere({ label, state }: Board): Error {
  const nextStep = state === "waiting" ? "it reopens by itself" : "open it again";
  return new Error(`${label} is missing. Check the cable; once it is back, ${nextStep}.`);
}

async function admitNewPort(
  call: Call,
  name: string,
  listing: SerialPortInfo[],
): Promise<SerialPortInfo> {
  const { policy } = call.session;
  const { driver } = call.registry;
  const path = (await policy.lookUp(name, listing))?.path ??
    driver.normalize(policy.entryCalled(name)?.port ?? name);
  const listed = listedAs(driver, path, listing);
  const refusal = (cause: string, nextStep: string): Error => {
    const labels = labelsOf(call.boards);
    const watched = labels && ` Watched: ${shorten(labels, 400)}.`;
    return new Error(escapeControls(`${shorten(path, 200)} ${cause}.${watched} ${nextStep}`));
  };
  if (policy.restricted) {
    if (policy.specFor(path)) return listed ?? { path };
    throw refusal("is not in SERIAL_PORT, and no other port opens", "Ask the person to add it.");
  }
  if (listed) return listed;
  if (isUrl(path)) {
    if (policy.project.some(({ port }) => port && driver.normalize(port) === path)) {
      const question = "connect to this address? It comes from the project file.";
      await confirmOnce(call, path, path, { question });
      return { path };
    }
    throw refusal("is an address, which opens only from SERIAL_PORT", "Ask the person to add it.");
  }
  if (driver.resolve(path) === undefined) {
    throw refusal("does not exist", "Check the name and the cable with list_serial_ports.");
  }
  if (!driver.isTerminal(path)) throw refusal("is not a serial port", "See list_serial_ports.");
  if (call.settings.writeConfirm !== "off") {
    await getApproval(call, path, {
      question: "open and read this terminal? It is not a listed serial device.",
    });
  }
  return { path };
}

/** Opens a board of the project file that was waiting for the person's yes. */
export async function openProjectBoard(call: Call, name: string): Promise<Board | undefined> {
  const { registry, session } = call;
  const { policy } = session;
  const isOnlyOne = name.trim() === "" && policy.project.length === 1 && call.boards.length === 0;
  const entry = isOnlyOne ? policy.project[0] : policy.entryCalled(name);
  if (!entry?.port || session.passive) return undefined;
  const listing = await registry.scanner.list();
  const info = await admitNewPort(call, entry.alias, listing);
  return policy.reasonToLeave(info) ? undefined : registry.provide(info, listing, session, listing);
}

/** Throws if another port has this name, also one that only another session can reach. */
export function admitName(call: Call, name: string, board: Board | undefined): void {
  const other = call.session.find(name, call.registry.boards);
  if (!other || other === board || isAny([board?.alias], name)) return;
  throw new Error(`Another port is already called ${JSON.stringify(name)}. Choose another name.`);
}

/** Whether the rate sends the board to its bootloader, in which case it has passed the gate. */
export async function admitRate(
  call: Call,
  info: SerialPortInfo,
  board: Board | undefined,
  baud: number | undefined,
): Promise<boolean> {
  const isSoAlready = board?.state === "open" && board.options.baudRate === TOUCH_BAUD;
  const node = call.registry.driver.resolve(info.path) ?? info.path;
  const isNative = isNativeUsb(info) || isNativeUsb({ ...info, path: node });
  if (baud !== TOUCH_BAUD || isSoAlready || !isNative) return false;
  refuseIfWritesAreOff(call);
  if (call.settings.writeConfirm === "off") return true;
  await getApproval(call, board?.label ?? info.path, {
    question: `open at ${TOUCH_BAUD} baud?`,
    risk: "a native USB board enters its bootloader",
  }, board?.state === "open" ? [board.connection] : []);
  return true;
}
