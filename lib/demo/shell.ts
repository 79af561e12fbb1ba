import { delay } from "../common/time.ts";
import type { SimulatedUart } from "../serial/simulated_firmware.ts";

const MAX_INPUT = 256;
const MAX_TYPED_AHEAD = 4096;
const CTRL_C = 0x03;
const CR = 0x0d;
const LF = 0x0a;
const ERASE_KEYS = [0x08, 0x7f];

export interface ShellCommand {
  help: string;
  /** The shell is deaf and shows no prompt until this ends. */
  run(argument: string): void | Promise<void>;
}

export interface ShellOptions {
  prompt: string;
  /** The escape codes that wipe a prompt line of so many columns. */
  erase(columns: number): string;
  unknown(name: string): string;
  commands: Record<string, ShellCommand>;
}

/** An echoing command line that shares its UART with a log. */
export class Shell {
  readonly #uart: SimulatedUart;
  readonly #options: ShellOptions;
  readonly #commands: Map<string, ShellCommand>;
  #input = "";
  #lastByte = 0;
  #prompting = false;
  #typedAhead: number[] = [];

  constructor(uart: SimulatedUart, options: ShellOptions) {
    this.#uart = uart;
    this.#options = options;
    const help = { help: "List the commands", run: (): void => this.#listCommands() };
    this.#commands = new Map(Object.entries({ help, ...options.commands }));
  }

  /** Prints whole lines. A prompt that is in their way is erased and drawn again below them. */
  print(...lines: string[]): void {
    const text = lines.map((line) => `${line}\r\n`).join("");
    if (!this.#prompting) return this.#write(text);
    const promptLine = this.#options.prompt + this.#input;
    const columns = promptLine.replace(/\x1b\[[\d;]*m/g, "").length;
    this.#write(this.#options.erase(columns) + text + promptLine);
  }

  /** Runs `tick` at an interval, with a count from 1, while the shell waits for a command. */
  every(ms: number, tick: (count: number) => void): void {
    let count = 0;
    const timer = setInterval(() => this.#prompting && tick(++count), ms);
    this.#uart.signal.addEventListener("abort", () => clearInterval(timer), { once: true });
  }

  /** Rejects at a reset, which ends the running job. */
  sleep(ms: number): Promise<void> {
    return delay(ms, this.#uart.signal);
  }

  /** Runs a job, such as the boot or a command, and then prompts. */
  async run(job: () => void | Promise<void>): Promise<void> {
    this.#prompting = false;
    try {
      await job();
    } catch (error) {
      if (!this.#uart.signal.aborted) throw error;
    }
    if (this.#uart.signal.aborted) return;
    this.#prompting = true;
    this.#write(this.#options.prompt);
    this.receive(Uint8Array.from(this.#typedAhead.splice(0)));
  }

  receive(bytes: Uint8Array): void {
    for (const byte of bytes) {
      if (this.#prompting) this.#press(byte);
      else if (this.#typedAhead.length < MAX_TYPED_AHEAD) this.#typedAhead.push(byte);
    }
  }

  #press(byte: number): void {
    const endsCrLf = byte === LF && this.#lastByte === CR;
    this.#lastByte = byte;
    if (endsCrLf) return;
    if (byte === CR || byte === LF || byte === CTRL_C) {
      const line = byte === CTRL_C ? "" : this.#input;
      this.#input = "";
      this.#write("\r\n");
      this.run(() => this.#execute(line));
    } else if (ERASE_KEYS.includes(byte)) {
      if (this.#input) this.#write("\b \b");
      this.#input = this.#input.slice(0, -1);
    } else if (byte >= 0x20 && byte < 0x7f && this.#input.length < MAX_INPUT) {
      this.#input += String.fromCharCode(byte);
      this.#write(String.fromCharCode(byte));
    }
  }

  #execute(line: string): void | Promise<void> {
    const [name, ...words] = line.trim().split(/ +/);
    const command = this.#commands.get(name);
    if (command) return command.run(words.join(" "));
    if (name) this.print(this.#options.unknown(name));
  }

  #listCommands(): void {
    this.print(...[...this.#commands].map(([name, { help }]) => `  ${name.padEnd(9)}${help}`));
  }

  #write(text: string): void {
    if (!this.#uart.signal.aborted) this.#uart.print(text);
  }
}
