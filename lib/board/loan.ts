import type { Bench } from "./bench.ts";
import type { Board } from "./board.ts";

/** Frees a port for another program. Returns the way to take it back. */
export async function lend(
  bench: Bench,
  board: Board,
  borrower: string,
): Promise<() => Promise<void>> {
  await board.settled;
  if (board.state === "lent") {
    throw new Error(`${board.label} is not free: ${board.problem?.message}`);
  }
  const wasClosed = board.state === "closed";
  await board.close("lent", `It is lent to ${borrower}.`);
  return async () => {
    if (board.state !== "lent") return;
    if (wasClosed) return await board.close("closed", "It was closed.");
    // A flasher's last act is a reset, so its boot surprises nobody.
    board.expectedBoot = (board.log.timeline.boots.at(-1)?.number ?? 0) + 1;
    await board.close("waiting", `It has not come back from ${borrower}.`, "lost");
    const info = bench.scanner.locate(
      board,
      board.info.usbVendorId ? await bench.scanner.list() : [],
    );
    if (info) await board.retry(info);
  };
}
