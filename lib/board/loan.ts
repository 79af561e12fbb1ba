import type { Bench } from "./bench.ts";
import type { Board } from "./board.ts";
import { tallyOf } from "./wait.ts";

/** Frees a port for another program. Returns the way to take it back. */
export async function lend(
  bench: Bench,
  board: Board,
  borrower: string,
): Promise<() => Promise<void>> {
  const endLoan = await board.lend(`It is lent to ${borrower}.`);
  return async () => {
    // A flasher's last act is a reset, so its boot surprises nobody.
    board.expectedBoot = tallyOf(board.log).boot + 1;
    await endLoan();
    await bench.scanner.bringBack(board);
  };
}
