import assert from "node:assert/strict";
import { PortLog } from "../../lib/log/port_log.ts";
import { TabSocket } from "../../lib/web/tab_socket.ts";
import { TabStream } from "../../lib/web/tab_stream.ts";
import { eventually } from "../support/eventually.ts";

function registryWith(log: PortLog) {
  const options = { baudRate: 115200, dataBits: 8, parity: "none", stopBits: 1 };
  return { boards: [{ id: "a", state: "open", options, log }], onChange: () => () => {} };
}

Deno.test("a new tab knows of every line before the stream has brought them", () => {
  const log = new PortLog({ clock: Date.now, bufferLines: 2000, bufferBytes: 64 });
  log.ingest(new TextEncoder().encode("the pump is running\n".repeat(2000)));
  log.endStream();
  using stream = new TabStream(registryWith(log), undefined, () => {});
  assert.equal(stream.take(0).extents!.a.last, 2000);
  assert.ok(stream.hasMore);
});

Deno.test("a tab that stops reading is sent nothing, and costs a bounded queue", async () => {
  const log = new PortLog({ clock: Date.now, bufferLines: 10, bufferBytes: 64 });
  const registry = registryWith(log);
  const sent: string[] = [];
  const socket = {
    readyState: WebSocket.OPEN,
    send: (text: string) => sent.push(text),
    close() {},
  };
  new TabSocket(socket, { registry, answers: {}, isAllowed: () => true, onClose() {} });
  socket.onopen();
  await eventually(() => sent.length === 1);

  const thousand = new TextEncoder().encode(`${"x".repeat(999)}\n`.repeat(1000));
  for (let megabytes = 0; megabytes < 20; megabytes++) {
    log.ingest(thousand);
    await new Promise((resolve) => setTimeout(resolve));
  }
  assert.equal(sent.length, 1);

  socket.onmessage({ data: JSON.stringify({ type: "result", id: JSON.parse(sent[0]).id }) });
  await eventually(() => sent.length === 2);
  socket.onclose();
  log.endStream();
  const oldestKept = Number(/"first":(\d+)/.exec(sent[1])![1]);
  assert.ok(oldestKept > 18_000, `The queue began at line ${oldestKept} of 20,000.`);
});
