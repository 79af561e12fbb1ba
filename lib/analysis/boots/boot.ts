export interface Boot {
  /** From 1 on each port, through all its stored runs. */
  number: number;
  /** The number of its first line. */
  line: number;
  time: number;
  /** The server's words. A later stage may add them. */
  cause?: string;
  deepSleep: boolean;
  downloadMode: boolean;
  /** The host reset the board, or sent a command that does. */
  requested: boolean;
}
