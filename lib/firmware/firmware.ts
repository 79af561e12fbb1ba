import type { Chain } from "./unwind/chain.ts";
import type { MachineState } from "./unwind/machine_state.ts";

export interface SourceLocation {
  function?: string;
  file?: string;
  line?: number;
}

/** What an ELF file knows about the addresses in a crash. No method throws. */
export interface Firmware {
  /** `arm`, `riscv`, `xtensa`, or the name of another processor. */
  readonly machine: string;
  /** The address at which the program starts. */
  readonly entry: bigint;
  /** Why lookups give less than function, file and line: a stripped or damaged file, say. */
  readonly note?: string;
  /** Of the whole file, in hex. */
  sha256(): string;
  isCode(address: bigint): boolean;
  /**
   * The innermost inlined frame first, then its callers; empty when nothing is known.
   * The caller moves a return address back into the call instruction.
   */
  locate(address: bigint): SourceLocation[];
  /** Whether the instruction before this address is a call, or may be. */
  followsCall(address: bigint): boolean;
  /** The calls that led to this state; undefined if this processor's stack cannot be followed. */
  unwind(state: MachineState): Chain | undefined;
}
