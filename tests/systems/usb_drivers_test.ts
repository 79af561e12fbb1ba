/** The product on the kernel's own `ftdi_sio` and `cdc_acm`, with no SERIAL_PORT. */
import assert from "node:assert/strict";
import { delay } from "../../lib/common/time.ts";
import { eventually } from "../support/eventually.ts";
import { testWith } from "../support/programs.ts";
import type { TestServer } from "../support/server.ts";
import { GUEST_NEEDS, PATIENCE_MS, startGuest } from "./guest/guest.ts";

const PICO = ["2e8a", "000a"] as const;
const untilNode = (node: string) => `until [ -e ${node} ]; do sleep 0.2; done`;

/** Calls a tool until its reply fits. */
function shows(server: TestServer, tool: string, args: Record<string, unknown>, pattern: RegExp) {
  return eventually(async () => {
    await delay(200);
    const { text } = await server.call(tool, args);
    assert.match(text, pattern);
    return text;
  }, PATIENCE_MS);
}

testWith(GUEST_NEEDS, "on Linux's USB serial drivers", async (t) => {
  await using guest = await startGuest();
  let ftdi = await guest.plugFtdi("AAA1", 1);
  await guest.plugAcm(...PICO);
  await guest.run(`${untilNode("/dev/ttyUSB0")}; ${untilNode("/dev/ttyACM0")}`);
  await using server = await guest.serve("root");
  const status = (pattern: RegExp) => shows(server, "get_serial_status", {}, pattern);
  const ask = async (port: string, command: string) => {
    const args = { port, command, until: `got ${command}`, wait_ms: 40_000 };
    assert.equal((await server.ok("send_serial_command", args)).ended, "match");
  };

  await t.step("both drivers' ports are listed, and only the Pico opens unasked", async () => {
    await status(/ttyACM0 +state: open/);
    const { text } = await server.ok("list_serial_ports");
    assert.match(text, /ttyACM0 +2e8a:000a .*serial: "ACM77" +monitored: yes/);
    assert.match(text, /ttyUSB0 +0403:6001 .*serial: "AAA1" +monitored: no .*a call names it/);
    assert.deepEqual(guest.lineChanges(), []);
  });

  await t.step("a command that names the adapter opens it, without a reset", async () => {
    await ask("/dev/ttyUSB0", "hello");
    assert.deepEqual([...new Set(guest.lineChanges())], ["D1R1"]);
    await server.ok("open_serial_port", { port: "/dev/ttyUSB0", name: "pump" });
  });

  await t.step("a reset gives the documented line changes at the adapter", async () => {
    const expected = {
      // No ESP banner follows, so the lines go back as they were.
      rts: ["D0R1", "D0R0", "D1R1"],
      dtr: ["D0R1", "D1R1"],
      esp_bootloader: ["D0R0", "D1R1", "D0R1", "D1R0", "D0R0"],
    };
    for (const [method, states] of Object.entries(expected)) {
      const start = guest.lineChanges().length;
      await server.ok("reset_board", { port: "pump", method, wait_ms: 500 });
      const changes = () =>
        guest.lineChanges().slice(start).filter((state, at, all) => state !== all[at - 1]);
      await eventually(() => assert.deepEqual(changes(), states), PATIENCE_MS);
    }
  });

  await t.step("a board is known again in another socket, under another path", async () => {
    await ftdi.unplug();
    await status(/pump .*state: waiting/);
    const other = await guest.plugFtdi("BBB2", 1);
    await status(/^\/dev\/ttyUSB0 +state: open/m);
    ftdi = await guest.plugFtdi("AAA1", 2);
    await status(/pump \(\/dev\/ttyUSB1\) +state: open/);
    await ask("pump", "again");
    assert.deepEqual([ftdi.heard.trim(), other.heard], ["again", ""]);
    const { text } = await server.ok("get_recent_logs", { port: "pump", since: 0 });
    assert.match(text, /got hello[^]*back on \/dev\/ttyUSB1[^]*got again/);
  });

  await t.step("what the kernel echoes while cdc_acm opens is told, and no more", async () => {
    const port = "/dev/ttyACM0";
    await guest.unplugAcm();
    await status(/ttyACM0 +state: waiting/);
    await guest.run(
      "exec 4<>/dev/ttyGS0; stty raw -echo <&4; printf early >&4; { cat <&4 >/tmp/heard & }",
    );
    await guest.plugAcm(...PICO);
    await status(/ttyACM0 +state: open/);
    await guest.run("printf ' late\\r\\n' >&4");
    const log = await shows(server, "get_recent_logs", { port, since: 0 }, /early late/);
    await server.ok("send_serial_command", { port, command: "ping", wait_ms: 100 });
    await guest.run("until grep -q ping /tmp/heard; do sleep 0.2; done");
    // The kernel's worker may or may not get to the early bytes before the echo is ended.
    const heard = (await guest.run("cat /tmp/heard")).trim();
    assert.match(heard, /^(early)?ping$/);
    if (heard !== "ping") assert.match(log, /echoed the next 5 bytes back to the board/);
  });

  await t.step("a user outside dialout is told the remedy", async () => {
    await server.ok("close_serial_port", { port: "/dev/ttyACM0" });
    // As udev would.
    await guest.run("chgrp dialout /dev/ttyACM0 && chmod 660 /dev/ttyACM0");
    await using user = await guest.serve("user");
    const remedy = /No permission to open \/dev\/ttyACM0 .*sudo usermod -aG dialout \$USER/;
    await shows(user, "get_serial_status", {}, remedy);
  });
});
