/** RFC 2217 servers that confirm no line change, or report no modem state. */
import assert from "node:assert/strict";
import { DO, IAC, subnegotiation, TelnetParser } from "../../../lib/serial/remote/telnet.ts";
import { delay } from "../../../lib/common/time.ts";
import { serve } from "../../support/scripted_board.ts";
import { ESP_BANNER, ESP_DOWNLOAD } from "../../support/usb/fake_usb_wiring.ts";

const [SET_CONTROL, DTR_ON, DTR_OFF, RTS_ON, RTS_OFF] = [5, 8, 9, 11, 12];

/**
 * Acts as esptool's `esp_rfc2217_server` does: "DTR on" enters download mode, "RTS off" restarts
 * the chip, and neither is answered. It never reports the modem state.
 */
function lineServer({ query = "", confirms = false, banner = `${ESP_BANNER}app ready\r\n` }) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const events: string[] = [];
  let isDownloading = false;
  listener.accept().then(async (conn) => {
    const send = (bytes: Uint8Array) => conn.write(bytes).catch(() => {});
    const start = (event: string, text: string) => {
      events.push(event);
      send(new TextEncoder().encode(text));
    };
    const parser = new TelnetParser({
      onOption() {},
      onSubnegotiation([, code, ...value]) {
        const isLine = code === SET_CONTROL && value[0] >= DTR_ON - 1 && value[0] <= RTS_OFF;
        if (!isLine || confirms) send(subnegotiation([44, code + 100, ...value]));
        if (!isLine || value[0] === RTS_ON) return;
        if (value[0] === DTR_OFF) isDownloading = false;
        else if (value[0] === RTS_OFF && !isDownloading) start("run", banner);
        else if (value[0] === DTR_ON && !isDownloading) {
          isDownloading = true;
          start("download", ESP_DOWNLOAD);
        }
      },
    });
    await send(Uint8Array.of(IAC, DO, 44));
    for await (const chunk of conn.readable) parser.push(chunk);
  }).catch(() => {});
  return {
    path: `rfc2217://127.0.0.1:${listener.addr.port}${query}`,
    events,
    [Symbol.asyncDispose]: () => Promise.resolve(listener.close()),
  };
}

for (const query of ["", "?ign_set_control"]) {
  Deno.test(`on Espressif's server${query} only esp_bootloader enters download mode`, async () => {
    await using bench = await serve(lineServer({ query }));
    assert.deepEqual(bench.board.events, []);
    const reset = await bench.ok("reset_board", { until: "app ready" });
    assert.equal(reset.ended, "match");
    const { text } = await bench.ok("get_recent_logs", { since: 0 });
    assert.equal(text.includes("did not confirm"), query === "");
    const wait = { method: "esp_bootloader", until: "waiting for download" };
    assert.equal((await bench.ok("reset_board", wait)).ended, "match");
    await bench.ok("reset_board", { until: "app ready" });
    assert.deepEqual(bench.board.events, ["run", "download", "run"]);
  });

  Deno.test(`on Espressif's server${query} a silent board's reset is not undone`, async () => {
    await using bench = await serve(lineServer({ query, banner: "" }));
    const { text, isError } = await bench.call("reset_board", { wait_ms: 10 });
    assert.match(text, query ? /printed nothing/ : /did not confirm.*printed nothing/);
    const change = await bench.call("set_serial_signals", { dtr: false });
    assert.deepEqual([isError, change.isError], [query === "", query === ""]);
    // An undo would come 300 ms after the reset.
    await delay(400);
    assert.deepEqual(bench.board.events, ["run"]);
  });
}

Deno.test("a server that never reports its modem state can reset a board", async () => {
  await using bench = await serve(lineServer({ confirms: true }));
  const { ended, text } = await bench.ok("reset_board", { until: "app ready" });
  assert.equal(ended, "match");
  assert.doesNotMatch(text, /confirm/);
});
