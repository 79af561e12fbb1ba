import { Listeners } from "../common/listeners.ts";
import type { PortState } from "../console/console_port.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import type { SerialFault, SerialPortInfo } from "../serial/serial_like.ts";

export interface Problem {
  fault?: SerialFault;
  message: string;
}

/** Where a port is, whether it is open, and why not. `PortLifecycle` makes the changes. */
export abstract class PortPresence {
  protected readonly changes: Listeners = new Listeners();
  #info: SerialPortInfo;
  #node: string | undefined;
  #displaced = false;
  #state: PortState = "opening";
  #stateSince = performance.now();
  #problem: Problem | undefined;
  #lastError: string | undefined;

  constructor(info: SerialPortInfo, protected readonly driver: SerialDriver) {
    this.#info = info;
    this.#node = driver.resolve(info.path);
  }

  /** What errors call it. */
  abstract get label(): string;

  get info(): SerialPortInfo {
    return this.#info;
  }

  get path(): string {
    return this.#info.path;
  }

  /** What its path led to when it last opened. */
  get node(): string | undefined {
    return this.#node;
  }

  /** It is away, and another device has its path. */
  get displaced(): boolean {
    return this.#displaced;
  }

  get state(): PortState {
    return this.#state;
  }

  /** When the state last changed, by `performance.now`. */
  get stateSince(): number {
    return this.#stateSince;
  }

  /** Why it is not open. */
  get problem(): Readonly<Problem> | undefined {
    return this.#problem;
  }

  /** Why it last failed to open or was lost. It stays when the port is back. */
  get lastError(): string | undefined {
    return this.#lastError;
  }

  onChange(listener: () => void): () => void {
    return this.changes.add(listener);
  }

  moveTo(info: SerialPortInfo, node: string | undefined = this.driver.resolve(info.path)): void {
    this.#info = info;
    this.#node = node;
    this.#displaced = false;
  }

  markDisplaced(): void {
    this.#displaced = true;
  }

  /** Says why a board that is waiting cannot be found. */
  markMissing(message: string): void {
    this.#problem = { fault: "missing", message };
  }

  /** Takes over what another process knew of a port that is away. */
  protected restoreAbsence(node: string | undefined, problem: Problem): void {
    this.#node = node;
    this.#problem = problem;
  }

  /** A close that was asked for is no failure. */
  protected noteProblem(problem: Problem, isFailure: boolean): void {
    this.#problem = problem;
    if (isFailure) this.#lastError = problem.message;
  }

  /** `first` runs in the new state, before the listeners. */
  protected enter(state: PortState, first?: () => void): void {
    this.#state = state;
    this.#stateSince = performance.now();
    if (state === "open") this.#problem = undefined;
    first?.();
    this.changes.emit();
  }

  protected notOpen(): Error {
    const nextSteps: Partial<Record<PortState, string>> = {
      waiting: " It reopens by itself when it can.",
      closed: " Call open_serial_port to use it again.",
      lent: " It comes back when the borrower ends.",
    };
    const cause = this.problem?.message ?? "It is still opening.";
    return new Error(`${this.label} is not open: ${cause}${nextSteps[this.state] ?? ""}`);
  }
}
