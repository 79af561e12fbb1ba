import type { SerialDriver } from "../serial/serial_driver.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import type { Board } from "./board.ts";
import { findAgain, isSameDevice } from "./identity.ts";
import { listedAs } from "./port_policy.ts";

/** A link stands for whatever it leads to. An address or a plain UART has nothing else to go by. */
export function isKnownByPath({ info, node }: Board): boolean {
  return info.usbVendorId === undefined || (node ?? info.path) !== info.path;
}

/** Tells which board a port is, and at which port a board is, while paths come and go. */
export class PortLocator {
  constructor(
    private readonly boards: readonly Board[],
    private readonly driver: SerialDriver,
  ) {}

  /** The board that is this port now. Another device may have had its path before. */
  boardAt(info: SerialPortInfo, listing: readonly SerialPortInfo[]): Board | undefined {
    const hasItsPath = (board: Board): boolean =>
      board.state === "open" || board.state === "opening" || isKnownByPath(board);
    const atPath = this.boards.find((board) => board.path === info.path && hasItsPath(board));
    if (atPath) return atPath;
    const node = this.driver.resolve(info.path);
    if (node === undefined) return undefined;
    return this.boards.find((board) => {
      if (board.state === "open") return board.node === node;
      const found = hasItsPath(board) ? board.info : this.locate(board, listing);
      return typeof found === "object" && this.driver.resolve(found.path) === node;
    });
  }

  /** Where a board that is not open can be found now. */
  locate(board: Board, listing: readonly SerialPortInfo[]): ReturnType<typeof findAgain> {
    const { path } = board;
    if (isKnownByPath(board)) {
      if (this.driver.resolve(path) === undefined) return undefined;
      return listedAs(this.driver, path, listing) ?? board.info;
    }
    const others = this.boards.filter((other) => other !== board);
    const open = others.filter(({ state }) => state === "open");
    const unclaimed = listing.filter((port) => !open.some(({ node }) => node === port.path));
    const found = findAgain(board.info, unclaimed, {
      open: open.map(({ info }) => info),
      away: others.filter(({ state }) => state !== "open").map(({ info }) => info),
    });
    if (found !== "ambiguous" || board.hasLeft) return found;
    // A twin that was only closed, lent or busy is still where it was.
    return unclaimed.find((port) => port.path === path && isSameDevice(port, board.info)) ?? found;
  }

  /** Whether an open board's path still leads to the device that it opened. */
  isInPlace(board: Board, listing: readonly SerialPortInfo[] | undefined): boolean {
    if (this.driver.resolve(board.path) !== board.node) return false;
    if (!listing || board.info.usbVendorId === undefined) return true;
    return listing.some((port) => port.path === board.node && isSameDevice(port, board.info));
  }
}
