/** What simulated firmware can do to its UART. */
export interface SimulatedUart {
  print(data: string | Uint8Array): void;
  /** Aborts at a reset and when the port closes, so that timers stop. */
  readonly signal: AbortSignal;
  /** Restarts the firmware from within, as a watchdog does. */
  restart(cause: string): void;
}

/** Boots the firmware, and returns its receive handler. `cause` is `power`, `pin` or its own. */
export type SimulatedFirmware = (uart: SimulatedUart, cause: string) => (bytes: Uint8Array) => void;
