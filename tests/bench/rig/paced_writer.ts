// Arguments: a link, a baud rate. Makes a pseudo-terminal and says so. From the next input until
// the one after, it writes numbered lines at that rate, and drops each that would overflow the 4 KB
// that a real driver holds. It then prints how many it wrote and how many it dropped.
import { delay } from "../../../lib/common/time.ts";
import { LINUX } from "../../../lib/serial/linux/linux_dialect.ts";
import { openPty, sharedPosix } from "../../support/pty.ts";
import { routineLine } from "./logs.ts";

const DRIVER_BYTES = 4096;
const FIONREAD = 0x541b;
const TICK_MS = 1;
/** After a stall of its own the writer goes on at the rate, as a wire would, and does not burst. */
const MAX_BURST_BYTES = 1200;

const [link, baud] = Deno.args;
const pty = openPty({ link });
const { libc } = sharedPosix();
const driver = libc.open(link, LINUX.openFlags);
const orders = Deno.stdin.readable.getReader();
console.log("ready");
await orders.read();
let isOver = false;
orders.read().then(() => isOver = true);

const waiting = new Int32Array(1);
let [written, dropped, credit, then] = [0, 0, 0, performance.now()];
while (!isOver) {
  await delay(TICK_MS);
  const now = performance.now();
  credit = Math.min(credit + (now - then) * Number(baud) / 10_000, MAX_BURST_BYTES);
  then = now;
  libc.ioctl(driver, FIONREAD, waiting);
  let text = "";
  while (credit > 0) {
    const line = `${routineLine(written + dropped)}\r\n`;
    credit -= line.length;
    if (waiting[0] + text.length + line.length > DRIVER_BYTES - 1) dropped++;
    else [text, written] = [text + line, written + 1];
  }
  pty.writeBlocking(new TextEncoder().encode(text));
}
console.log(written, dropped);
await orders.read();
Deno.exit();
