import { covers } from "../range_index.ts";
import { type Chain, type ChainEnd, type ChainFrame, MAX_CHAIN } from "./chain.ts";
import { interrupted, isExceptionReturn } from "./cortex_m.ts";
import type { FrameRules } from "./frame_rules.ts";
import { endOf, type MemoryRun, runAt, wordAt } from "./machine_state.ts";
import type { Program } from "./program.ts";

/** A frame, and its registers by their DWARF numbers. */
export interface Cursor {
  frame: ChainFrame;
  registers: Map<number, number | undefined>;
  /** The stack pointer rests on an assumption, so only a call that fits counts as the caller. */
  assumed: boolean;
}

export interface Stacks {
  memory: readonly MemoryRun[];
  /** The stack of the task that a Cortex-M handler has interrupted. */
  psp?: number;
  /** False if the words' addresses are made up, so that no pointer into them can be followed. */
  hasAddresses: boolean;
}

/** `sp` is where a scan can go on. `outside` is a return address that lies in no code of the ELF. */
interface Stop {
  end: ChainEnd;
  sp?: number;
  outside?: number;
}

type Step = { caller: Cursor; tailCalls?: number[] } | Stop;

const NO_RETURN_ADDRESS = [0, 0xffffffff];
/** A function saves its return address at the top of its frame, below any variadic arguments. */
const BYTES_ABOVE_RETURN_ADDRESS = [0, 4, 8, 12, 16, 20, 24, 28, 32];

/** The address of the instruction that a frame is at. */
function placeOf({ address, exact }: ChainFrame): number {
  return exact ? address : address - 2;
}

/** Follows a stack by the unwind tables, and checks each step against the code. */
export class StackWalker {
  readonly #sp: number;
  readonly #link: number;

  constructor(private readonly program: Program, private readonly stacks: Stacks) {
    this.#sp = program.numbers!.sp;
    this.#link = program.numbers!.link;
  }

  /** Where the tables give out, it goes on with guesses. */
  chainFrom(start: Cursor): Chain {
    const { frames, last, stop } = this.#walk(start);
    const guesses = this.#guessFromLink(last, stop.end);
    const mayGoOn = stop.end === "no tables" || stop.outside !== undefined ||
      (stop.end === "broken" && last.assumed);
    if (!mayGoOn || stop.sp === undefined) {
      return { frames: [...frames, ...guesses], end: stop.end };
    }
    const slots = this.#returnAddressesAbove(stop.sp);
    const resumed = this.#resume(slots, stop.outside ?? placeOf(last.frame));
    if (resumed) {
      const outside = stop.outside === undefined ? [] : [{ address: stop.outside }];
      const rest = resumed.frames.map((frame) => ({ ...frame, guess: true }));
      return { frames: [...frames, ...outside, ...rest], end: resumed.end };
    }
    const known = guesses[0]?.address ?? last.frame.address;
    const found = slots.filter(({ address }, index) => index > 0 || address !== known)
      .map(({ address }) => ({ address, guess: true }));
    return { frames: [...frames, ...guesses, ...found], end: stop.end };
  }

  #walk(start: Cursor): { frames: ChainFrame[]; last: Cursor; stop: Stop } {
    const frames = [start.frame];
    for (let last = start;;) {
      const step = frames.length < MAX_CHAIN ? this.#step(last) : { end: "stack ends" as const };
      if ("end" in step) return { frames, last, stop: step };
      last = step.caller;
      const { guess } = last.frame;
      for (const address of step.tailCalls ?? []) {
        frames.push({ address, remark: "tail call", ...(guess && { guess }) });
      }
      frames.push(last.frame);
    }
  }

  #step(cursor: Cursor): Step {
    const { program } = this;
    const { frame, registers } = cursor;
    const place = placeOf(frame);
    if (program.functionAt(place)?.name === "main") return { end: "complete" };
    const sp = registers.get(this.#sp);
    const tables = program.rulesAt(place);
    // A jump to a bad address has pushed nothing, and a function in ROM may not have.
    const isOutside = !!frame.exact && !program.isCode(place);
    const isEntered = !tables && this.#wasCalledByLink(cursor);
    const rules = isOutside || isEntered || (tables && this.#isBeforePrologue(cursor, tables))
      ? this.#leafRules()
      : tables;
    if (!rules) return { end: "no tables", sp };
    const caller = this.#apply(rules, cursor);
    caller.assumed ||= rules !== tables || (!!rules.bodyOnly && !!frame.exact);
    const rule = rules.saved.get(rules.returnColumn);
    const address = caller.registers.get(rules.returnColumn);
    if (rule === "lost" || (!rule && !frame.exact)) return { end: "complete" };
    if (address === undefined) return { end: this.#lackOfStack() };
    const inLink = !rule && frame.remark !== "interrupted";
    if (rules.returnColumn === this.#link) caller.registers.delete(this.#link);
    caller.frame = { address, ...(inLink && { inLink }), ...(frame.guess && { guess: true }) };
    if (rules.isTrapFrame) {
      return {
        caller: { ...caller, frame: { ...caller.frame, exact: true, remark: "interrupted" } },
      };
    }
    return this.#returnTo(caller, cursor);
  }

  /** Judges the return address that the tables led to. */
  #returnTo(caller: Cursor, callee: Cursor): Step {
    const { program } = this;
    const { address } = caller.frame;
    if (program.machine === "arm" && isExceptionReturn(address)) return this.#leaveHandler(caller);
    const place = placeOf(callee.frame);
    const call = program.callBefore(address);
    const tailCalls = call && program.wayFrom(call, place);
    // What an interrupt handler saves is the return address of the code that it interrupted.
    if (tailCalls && !program.returnsFromTrap(place)) return { caller, tailCalls };
    const entry = address - address % 2;
    // An RTOS gives a task the start of a function to return to, or nothing.
    const isFirst = NO_RETURN_ADDRESS.includes(address) ||
      program.functionAt(entry)?.start === entry;
    if (isFirst && !caller.assumed) return { end: "complete" };
    if (call && !caller.assumed) {
      return { caller: { ...caller, frame: { ...caller.frame, guess: true } } };
    }
    if (caller.assumed) {
      const sp = callee.registers.get(this.#sp);
      const hasTables = program.rulesAt(place) !== undefined;
      if (!hasTables) return { end: "no tables", sp };
      return isFirst && callee.assumed ? { end: "complete" } : { end: "broken", sp };
    }
    const sp = caller.registers.get(this.#sp);
    return { end: "broken", sp, outside: program.isCode(entry) ? undefined : address };
  }

  #leaveHandler({ frame, registers, assumed }: Cursor): Step {
    const { memory, psp } = this.stacks;
    const saved = interrupted(memory, frame.address, { sp: registers.get(this.#sp), psp });
    if (!saved) return { end: this.#lackOfStack() };
    if (!this.program.isCode(saved.pc)) return { end: "broken" };
    registers.set(this.#sp, saved.sp).set(this.#link, saved.link);
    const at = { address: saved.pc, exact: true, remark: "interrupted" as const };
    return {
      caller: { frame: { ...at, ...(frame.guess && { guess: true }) }, registers, assumed },
    };
  }

  /** The caller's registers. One whose place the dump does not have is unknown. */
  #apply({ cfa, frameSize, saved }: FrameRules, cursor: Cursor): Cursor {
    const { memory, hasAddresses } = this.stacks;
    const sp = cursor.registers.get(this.#sp);
    const base = cursor.registers.get(cfa.register);
    // Few handlers print the frame pointer, and some print their own.
    const hasBase = base !== undefined &&
      (cfa.register === this.#sp || (hasAddresses && base >= (sp ?? 0)));
    const top = hasBase ? base + cfa.offset : (sp ?? NaN) + (frameSize ?? NaN);
    const registers = new Map(cursor.registers);
    for (const [register, rule] of saved) {
      const value = rule === "lost"
        ? undefined
        : "offset" in rule
        ? wordAt(memory, top + rule.offset)
        : cursor.registers.get(rule.register);
      registers.set(register, value);
    }
    registers.set(this.#sp, Number.isNaN(top) ? undefined : top);
    const assumed = cursor.assumed || (!hasBase && !Number.isNaN(top));
    return { frame: cursor.frame, registers, assumed };
  }

  #leafRules(): FrameRules {
    return { cfa: { register: this.#sp, offset: 0 }, saved: new Map(), returnColumn: this.#link };
  }

  #lackOfStack(): ChainEnd {
    return this.stacks.memory.length > 0 ? "stack ends" : "no stack";
  }

  /** Whether the link register follows a call of this very function from another. */
  #wasCalledByLink({ frame, registers }: Cursor): boolean {
    const link = registers.get(this.#link);
    if (!frame.exact || link === undefined) return false;
    const own = this.program.functionAt(frame.address);
    return !!own && !covers(own, link - 2) && this.program.callBefore(link)?.target === own.start;
  }

  /** A compiler may put off the pushes that `.ARM.exidx` describes until they are needed. */
  #isBeforePrologue(cursor: Cursor, rules: FrameRules): boolean {
    if (!rules.bodyOnly || !this.#wasCalledByLink(cursor)) return false;
    const pushed = this.#apply(rules, cursor).registers.get(rules.returnColumn);
    return pushed !== undefined && pushed !== cursor.registers.get(this.#link);
  }

  /** The link register as a guess, where nothing better is known and it is not plainly stale. */
  #guessFromLink(cursor: Cursor, end: ChainEnd): ChainFrame[] {
    const { program } = this;
    const { frame, registers } = cursor;
    const address = registers.get(this.#link);
    if (end === "complete" || !frame.exact || address === undefined) return [];
    const call = program.callBefore(address);
    const own = program.functionAt(frame.address);
    const mayBeCaller = end === "no tables"
      ? call && !(own && (covers(own, address - 2) || !program.wayFrom(call, frame.address)))
      : this.#wasCalledByLink(cursor);
    return mayBeCaller ? [{ address, inLink: !frame.remark, guess: true }] : [];
  }

  #returnAddressesAbove(sp: number): { address: number; slot: number }[] {
    const { memory } = this.stacks;
    const run = runAt(memory, sp);
    const found = [];
    for (let slot = sp; run && slot < endOf(run) && found.length < MAX_CHAIN; slot += 4) {
      const address = wordAt(memory, slot) ?? 0;
      if (this.program.callBefore(address)) found.push({ address, slot });
    }
    return found;
  }

  /** The longest chain that the tables give from a stack word whose call can lead to `callee`. */
  #resume(slots: { address: number; slot: number }[], callee: number): Chain | undefined {
    const { program } = this;
    let best: Chain | undefined;
    for (const { address, slot } of slots) {
      if (!program.wayFrom(program.callBefore(address)!, callee)) continue;
      for (const above of BYTES_ABOVE_RETURN_ADDRESS) {
        const registers = new Map([[this.#sp, slot + 4 + above]]);
        const { frames, stop } = this.#walk({ frame: { address }, registers, assumed: true });
        const holds = stop.end === "complete" || stop.end === "stack ends";
        if (holds && frames.length > (best?.frames.length ?? 1)) best = { frames, end: stop.end };
      }
    }
    return best;
  }
}
