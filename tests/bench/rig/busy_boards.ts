// Arguments: a folder, a number of boards, seconds. Links the boards into the folder and says so.
// At the next input they log at the rate of 115200 baud, and it prints how many lines each sent.
// `port0` is a shell that redraws its prompt after each log line, as Zephyr's does.
import { join } from "node:path";
import { delay } from "../../../lib/common/time.ts";
import { openPty } from "../../support/pty.ts";
import { scriptedBoard } from "../../support/scripted_board.ts";
import { routineLine } from "./logs.ts";

const BYTES_PER_MS = 11.52;
/** How often a USB adapter hands over what it has. */
const TICK_MS = 16;

const [folder, count, seconds] = Deno.args;
const shell = scriptedBoard({ prompt: "uart:~$ " }, join(folder, "port0"));
const others = Array.from(
  { length: Number(count) - 1 },
  (_, index) => openPty({ link: join(folder, `port${index + 1}`) }),
);
const orders = Deno.stdin.readable.getReader();
console.log("ready");
await orders.read();

const started = performance.now();
let [lines, bytes] = [0, 0];
while (performance.now() - started < Number(seconds) * 1000) {
  let text = "";
  while (bytes + text.length < (performance.now() - started) * BYTES_PER_MS) {
    const line = routineLine(lines++);
    shell.log(line);
    text += `${line}\r\n`;
  }
  bytes += text.length;
  for (const board of others) board.write(text);
  await delay(TICK_MS);
}
await Promise.all([shell, ...others].map((board) => board.write("")));
console.log(String(lines));
await orders.read();
Deno.exit();
