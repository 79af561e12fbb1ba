import { messageOf } from "../common/errors.ts";
import { escapeControls, shorten } from "../common/text.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import type { PortRegistry } from "./port_registry.ts";
import type { PortUser } from "./port_user.ts";
import { usbIdOf } from "./usb_devices.ts";

const NONE_FOUND = "No serial port was found. Check the cable (some only charge) and the driver.";
const WAITS_FOR_ITS_NAME =
  "it may be no development board, and opening can reset it; it opens when a call names it";

/** Puts into words whether a port is being captured, and what keeps it from that, if anything. */
export type Verdict = (monitored: boolean, obstacle: string | undefined) => string | undefined;

/** One line for each port that is listed, configured or watched. Opens nothing. */
export async function describePorts(
  user: PortUser,
  driver: SerialDriver,
  verdict: Verdict,
  registry?: PortRegistry,
): Promise<string[]> {
  const { policy } = user;
  const boards = registry?.boardsOf(user) ?? [];
  const notes: string[] = [];
  const listing = await driver.list().catch((error) => {
    notes.push(`The listing failed: ${messageOf(error)}`);
    return [];
  });
  const wanted = await policy.wanted(listing);
  const watched = boards.map(({ info }) => info);
  // A listed port that is wanted through a link is shown once, under that link.
  const linked = wanted.map(({ path }) => driver.resolve(path));
  const unwanted = listing.filter(({ path }) => !linked.includes(path));
  const ports = new Map<string, SerialPortInfo>(
    [...watched, ...wanted, ...unwanted].map((info) => [info.path, info]),
  );

  const lines = await Promise.all([...ports.values()].map(async (info) => {
    const atPath = registry?.locator.boardAt(info, listing);
    const board = boards.find((board) => board === atPath || board.info === info);
    const obstacle = board
      ? board.problem?.message
      : user.waitsForItsName(info, listing)
      ? WAITS_FOR_ITS_NAME
      : await obstacleFor(info, wanted.includes(info), user, driver, registry);
    const alias = board?.alias ?? policy.aliasFor(info);
    return [...factsOf(info, alias), verdict(board?.state === "open", obstacle)]
      .filter(Boolean).join("  ");
  }));
  if (lines.length === 0 && notes.length === 0) notes.push(NONE_FOUND);
  if (!policy.restricted && !listing.some(usbIdOf)) notes.push(...await driver.diagnose());
  return [...lines, ...notes].map(escapeControls);
}

async function obstacleFor(
  info: SerialPortInfo,
  isWanted: boolean,
  { policy, settings }: PortUser,
  driver: SerialDriver,
  registry: PortRegistry | undefined,
): Promise<string | undefined> {
  if (!isWanted) {
    return policy.restricted ? "it is not in SERIAL_PORT" : "it is not USB, so open it by name";
  }
  const reason = policy.reasonToLeave(info);
  if (reason) return reason;
  if (driver.resolve(info.path) === undefined) return "it does not exist now";
  const holder = await driver.holderOf(info.path);
  if (holder) return `it is held by ${holder}`;
  if (registry && settings.hotplug === 0) return "SERIAL_HOTPLUG is off, so open it by name";
}

function factsOf(info: SerialPortInfo, alias: string | undefined): (string | undefined)[] {
  // A device chooses these strings itself, so they are quoted.
  const named = (key: string, value?: string): string | undefined =>
    value && `${key}: ${JSON.stringify(shorten(value, 80))}`;
  return [
    info.path,
    alias && `alias: ${alias}`,
    usbIdOf(info),
    named("maker", info.manufacturer),
    named("product", info.product),
    named("serial", info.serialNumber),
  ];
}
