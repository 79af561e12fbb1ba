import { settlesWithin } from "../../common/waiting.ts";
import type { Socket } from "./socket.ts";
import { DO, DONT, IAC, subnegotiation, TelnetParser, WILL, WONT } from "./telnet.ts";

const BINARY = 0;
const SUPPRESS_GO_AHEAD = 3;
const COM_PORT = 44;
const WANTED_OPTIONS = [BINARY, SUPPRESS_GO_AHEAD, COM_PORT];
const NOTIFY_MODEMSTATE = 7;
/** A server answers a command under its number plus this. */
const ANSWER = 100;
const NEGOTIATION_LIMIT_MS = 3000;
const ANSWER_LIMIT_MS = 1500;

interface Question {
  command: number;
  accepts(value: number[]): boolean;
  answer(value: number[]): void;
}

/** The Telnet side of RFC 2217: agrees on options, sends commands and pairs them with answers. */
export class ComPortOption {
  /** The input lines as last reported. A server sends them unasked, when they change. */
  modemState?: number;
  readonly #socket: Socket;
  readonly #agreed = Promise.withResolvers<boolean>();
  readonly #said = new Set<number>();
  readonly #questions = new Set<Question>();

  constructor(socket: Socket) {
    this.#socket = socket;
    const parser = new TelnetParser({
      onOption: (verb, option) => this.#onOption(verb, option),
      onSubnegotiation: (bytes) => this.#onSubnegotiation(bytes),
    });
    socket.receive((chunk) => parser.push(chunk)).then(() => {
      this.#agreed.resolve(false);
      for (const { answer } of this.#questions) answer([]);
    });
  }

  /** Whether the server speaks RFC 2217. */
  async negotiate(): Promise<boolean> {
    for (const option of WANTED_OPTIONS) this.#sayOnce(WILL, option);
    for (const option of [BINARY, SUPPRESS_GO_AHEAD]) this.#sayOnce(DO, option);
    const { promise } = this.#agreed;
    return await settlesWithin(NEGOTIATION_LIMIT_MS, promise) && await promise;
  }

  tell(command: number, ...value: number[]): void {
    this.#socket.post(subnegotiation([COM_PORT, command, ...value]));
  }

  /** The answer, or no bytes if none comes: servers stay silent about what they could not do. */
  async ask(
    command: number,
    value: number[],
    accepts: Question["accepts"] = () => true,
  ): Promise<number[]> {
    const { promise, resolve } = Promise.withResolvers<number[]>();
    const question = { command, accepts, answer: resolve };
    this.#questions.add(question);
    this.tell(command, ...value);
    const answered = await settlesWithin(ANSWER_LIMIT_MS, promise);
    this.#questions.delete(question);
    return answered ? promise : [];
  }

  /** Saying nothing twice keeps two polite ends from confirming each other for ever. */
  #sayOnce(verb: number, option: number): void {
    if (this.#said.has(verb << 8 | option)) return;
    this.#said.add(verb << 8 | option);
    this.#socket.post(Uint8Array.of(IAC, verb, option));
  }

  #onOption(verb: number, option: number): void {
    const wanted = WANTED_OPTIONS.includes(option);
    if (verb === DO) this.#sayOnce(wanted ? WILL : WONT, option);
    if (verb === WILL) this.#sayOnce(wanted ? DO : DONT, option);
    if (option === COM_PORT && verb !== WONT) this.#agreed.resolve(verb !== DONT);
  }

  #onSubnegotiation([option, code, ...value]: number[]): void {
    if (option !== COM_PORT) return;
    if (code === ANSWER + NOTIFY_MODEMSTATE) this.modemState = value[0];
    for (const { command, accepts, answer } of this.#questions) {
      if (code === ANSWER + command && accepts(value)) answer(value);
    }
  }
}
