import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { CP2102, fakeUsb, heard, statusShows } from "../../support/usb/fake_usb.ts";
import { testWith } from "../../support/programs.ts";

const PORTS = 64;
const SECONDS = Number(Deno.env.get("UARTLENS_TEST_SECONDS") ?? 3);
const LINE_BYTES = 64;
/** 115200 baud with a start and a stop bit. */
const LINES_PER_SECOND = 11_520 / LINE_BYTES;

function lineOf(port: number, index: number) {
  return `port ${port} line ${index} `.padEnd(LINE_BYTES - 1, ".");
}

testWith([], "64 ports at full rate lose nothing, while one of them takes commands", async () => {
  await using usb = fakeUsb();
  const boards = Array.from(
    { length: PORTS },
    (_, index) => usb.plug(`ttyUSB${index}`, { ...CP2102, serialNumber: `SN${index}X` }),
  );
  boards[0].onData((bytes) => bytes.at(-1) === 0x0a && boards[0].write("pong\n"));
  await using server = await usb.start({
    SERIAL_PORT: "*",
    SERIAL_HOTPLUG: "1",
    SERIAL_CHAR_DELAY: "0",
    SERIAL_REPLY_BYTES: "10000000",
  });
  await statusShows(server, new RegExp(`^(.*state: open.*\n){${PORTS}}`));

  const total = SECONDS * LINES_PER_SECOND;
  const started = performance.now();
  let sent = 0;
  const sending = (async () => {
    while (sent < total) {
      await delay(20);
      const due = Math.min(total, (performance.now() - started) / 1000 * LINES_PER_SECOND | 0);
      await Promise.all(boards.map((board, port) =>
        board.write(
          Array.from({ length: due - sent }, (_, n) => `${lineOf(port, sent + n)}\n`).join(""),
        )
      ));
      sent = due;
    }
  })();
  const times = [];
  while (sent < total) {
    const asked = performance.now();
    const command = { port: boards[0].path, command: "ping", until: "pong" };
    assert.equal((await server.ok("send_serial_command", command)).ended, "match");
    times.push(performance.now() - asked);
    await delay(50);
  }
  await sending;
  const seconds = (performance.now() - started) / 1000;

  for (const [index, { path: port }] of boards.entries()) {
    await boards[index].write("the end\n");
    await heard(server, "the end", port);
    const { lines } = await server.ok("get_recent_logs", { port, since: 0, lines: total * 2 });
    const expected = Array.from({ length: total }, (_, line) => lineOf(index, line));
    const captured = lines.filter((line) => line.startsWith("port"));
    assert.ok(captured.join() === expected.join(), `${port} has ${captured.length} of ${total}`);
  }
  times.sort((a, b) => a - b);
  const [median, slow] = [0.5, 0.99].map((share) => times[times.length * share | 0].toFixed(1));
  console.log(`sent in ${seconds.toFixed(1)} s; commands: median ${median} ms, p99 ${slow} ms`);
});
