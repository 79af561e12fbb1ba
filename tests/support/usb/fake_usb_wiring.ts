import { sharedPosix } from "../pty.ts";
import type { modemLines } from "./modem_lines.ts";

export const ESP_BANNER =
  "ets Jul 29 2019 12:21:46\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\r\n";
export const ESP_DOWNLOAD =
  "rst:0x1 (POWERON_RESET),boot:0x3 (DOWNLOAD_BOOT(UART0/UART1/SDIO_REI_REO_V2))\r\n" +
  "waiting for download\r\n";

type Shim = Awaited<ReturnType<typeof modemLines>>;

/** Calls back with each change of the lines, for `using`. The shim's log must not be cleared. */
export function onLineChange(shim: Shim, react: (step: string, before: string) => void) {
  let seen = shim.steps().length;
  let before = "D1R1";
  const timer = setInterval(() => {
    for (const step of shim.steps().slice(seen)) {
      seen++;
      if (step !== before) react(step, before);
      before = step;
    }
  }, 3);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

/** An ESP behind the two-transistor circuit: it boots when RTS without DTR ends. */
export function wiredEsp(shim: Shim, print: (text: string) => void) {
  return onLineChange(shim, (step, before) => {
    if (before === "D0R1") print(step === "D1R0" ? ESP_DOWNLOAD : `${ESP_BANNER}app ready\r\n`);
  });
}

/** Reads a terminal's settings as the board's end sees them. Call it before the port is locked. */
export function watchSettings(node: string) {
  const { libc, dialect } = sharedPosix();
  const TCGETS2 = 0x802c542a;
  const CSTOPB = 0o100;
  const fd = libc.open(node, dialect.openFlags);
  const termios = () => {
    const words = new Uint32Array(11);
    libc.ioctl(fd, TCGETS2, words);
    return words;
  };
  return {
    baud: () => termios()[10],
    stopBits: () => termios()[2] & CSTOPB ? 2 : 1,
    [Symbol.dispose]: () => void libc.close(fd),
  };
}
