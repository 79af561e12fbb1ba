export const IAC = 255;
export const DONT = 254;
export const DO = 253;
export const WONT = 252;
export const WILL = 251;
const SB = 250;
const SE = 240;
/** RFC 2217's longest answer is a server's signature. The rest of a longer one is dropped. */
const MAX_SUBNEGOTIATION_BYTES = 256;

export interface TelnetEvents {
  onOption(verb: number, option: number): void;
  /** The option's number, then its bytes. */
  onSubnegotiation(bytes: number[]): void;
}

/** Doubles each 0xFF, which Telnet would take for the start of a command. */
export function escapeTelnet(bytes: Uint8Array): Uint8Array {
  if (!bytes.includes(IAC)) return bytes;
  const escaped = new Uint8Array(bytes.length * 2);
  let length = 0;
  for (const byte of bytes) {
    escaped[length++] = byte;
    if (byte === IAC) escaped[length++] = IAC;
  }
  return escaped.subarray(0, length);
}

export function subnegotiation(bytes: number[]): Uint8Array {
  return Uint8Array.of(IAC, SB, ...escapeTelnet(Uint8Array.from(bytes)), IAC, SE);
}

/** Separates a Telnet stream into data and commands, wherever it is cut. */
export class TelnetParser {
  readonly #events: TelnetEvents;
  #afterIac = false;
  #verb?: number;
  #subnegotiation?: number[];

  constructor(events: TelnetEvents) {
    this.#events = events;
  }

  /** Returns the data, in the chunk's own memory. */
  push(chunk: Uint8Array): Uint8Array {
    const inCommand = this.#afterIac || this.#verb || this.#subnegotiation;
    if (!inCommand && !chunk.includes(IAC)) return chunk;
    let length = 0;
    for (const byte of chunk) if (this.#isData(byte)) chunk[length++] = byte;
    return chunk.subarray(0, length);
  }

  #isData(byte: number): boolean {
    if (this.#verb) {
      const verb = this.#verb;
      this.#verb = undefined;
      this.#events.onOption(verb, byte);
      return false;
    }
    const afterIac = this.#afterIac;
    this.#afterIac = !afterIac && byte === IAC;
    if (this.#afterIac) return false;
    if (afterIac && byte !== IAC) {
      this.#command(byte);
      return false;
    }
    if (!this.#subnegotiation) return true;
    if (this.#subnegotiation.length < MAX_SUBNEGOTIATION_BYTES) this.#subnegotiation.push(byte);
    return false;
  }

  /** Any command ends a subnegotiation, so one that lacks its end cannot swallow the log. */
  #command(code: number): void {
    const finished = code === SE ? this.#subnegotiation : undefined;
    this.#subnegotiation = code === SB ? [] : undefined;
    if (code >= WILL) this.#verb = code;
    if (finished) this.#events.onSubnegotiation(finished);
  }
}
