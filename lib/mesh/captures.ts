export const SESSIONS_PER_PORT = 32;

/** One stretch of capture on a port. A board may be swapped between two, so ids last for one. */
export interface Session {
  readonly serial: number;
  readonly port: string;
  readonly from: number;
  /** `Infinity` while it lasts. */
  until: number;
}

/** When each port was being captured. */
export class Sessions {
  readonly #byPort = new Map<string, Session[]>();
  #opened = 0;

  setCapturing(port: string, capturing: boolean, time: number): void {
    const sessions = this.#byPort.get(port) ?? [];
    if (capturing === this.isCapturing(port)) return;
    if (capturing) {
      const session = { serial: ++this.#opened, port, from: time, until: Infinity };
      this.#byPort.set(port, [...sessions.slice(1 - SESSIONS_PER_PORT), session]);
    } else {
      sessions.at(-1)!.until = time;
    }
  }

  isCapturing(port: string): boolean {
    return this.#byPort.get(port)?.at(-1)?.until === Infinity;
  }

  /** The session that a line of this port belongs to. A port's first line proves its capture. */
  current(port: string, time: number): Session {
    if (!this.#byPort.has(port)) this.setCapturing(port, true, time);
    return this.#byPort.get(port)!.at(-1)!;
  }

  /** The session whose ids hold at `time`: the last one begun by then, or else the first. */
  at(port: string, time: number): Session | undefined {
    const sessions = this.#byPort.get(port);
    return sessions?.findLast((session) => session.from <= time) ?? sessions?.[0];
  }
}
