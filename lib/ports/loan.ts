import type { PortRegistry } from "./port_registry.ts";
import type { Board } from "./board.ts";
import { isKnownByPath } from "./port_locator.ts";

/**
 * A flasher gets the board's path, which may be stale while the board is not open. Throws if that
 * would flash another device. A path that leads nowhere is passed on, as some flashers wait for it.
 */
export async function updatePath(registry: PortRegistry, board: Board): Promise<void> {
  const isAway = (): boolean => board.state === "closed" || board.state === "waiting";
  if (!isAway() || isKnownByPath(board)) return;
  const listing = await registry.scanner.list();
  if (!isAway()) return;
  const found = registry.locator.locate(board, listing);
  if (typeof found === "object") return board.moveTo(found);
  if (!listing.some(({ path }) => path === board.path)) return;
  throw new Error(
    `${board.label} is not there, and another device has its path. ` +
      `To flash that one, open and name it as ${board.path}.`,
  );
}

/** Frees a port for another program. Returns the way to take it back. */
export async function lend(
  registry: PortRegistry,
  board: Board,
  borrower: string,
): Promise<(mayHaveFlashed?: boolean) => Promise<void>> {
  await updatePath(registry, board);
  const endLoan = await board.lend(`It is lent to ${borrower}.`);
  return async (mayHaveFlashed = true) => {
    const { timeline, last } = board.log;
    const hasBooted = timeline.boots.at(-1)?.line === last;
    if (mayHaveFlashed) await board.log.decodings.noteFlash(board.log.clock());
    // A flash that is known to have succeeded has been marked as a boot already.
    if (!hasBooted) board.capture.noteFlashed();
    await endLoan();
    await registry.scanner.bringBack(board);
  };
}
