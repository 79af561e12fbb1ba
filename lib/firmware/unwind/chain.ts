/** One function in a call chain. */
export interface ChainFrame {
  address: number;
  /** The address is that of the instruction itself. Otherwise it is the one after a call. */
  exact?: boolean;
  /** It comes from the link register. */
  inLink?: boolean;
  /** The tables do not vouch for it. */
  guess?: boolean;
  remark?: "tail call" | "interrupted";
}

export type ChainEnd =
  /** At `main`, or where a task or the program began. */
  | "complete"
  /** The next return address is on the stack, and the dump has no stack words. */
  | "no stack"
  /** It lies past the words that the dump has. */
  | "stack ends"
  /** It is no return address: the stack was overwritten, or a task began here. */
  | "broken"
  /** No table describes the last frame. */
  | "no tables";

export interface Chain {
  /** Innermost first. */
  frames: ChainFrame[];
  end: ChainEnd;
}

export const MAX_CHAIN = 64;
