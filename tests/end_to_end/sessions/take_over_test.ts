import assert from "node:assert/strict";
import { join } from "node:path";
import { isPortFree, openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { scriptedBoard } from "../../support/scripted_board.ts";
import { freePort, type ServerOptions, startServer } from "../../support/server.ts";
import { CP2102, fakeUsb, LEONARDO, statusShows } from "../../support/usb/fake_usb.ts";
import { watchSettings } from "../../support/usb/fake_usb_wiring.ts";

/** A host and a second session. The test ends the host. */
async function twoSessions(
  folder: string,
  settings: Record<string, string>,
  options: ServerOptions = {},
) {
  const env = { XDG_STATE_HOME: folder, SERIAL_WEB: String(freePort()), ...settings };
  const host = await startServer({ env, inProcess: true });
  await host.ok("get_serial_status");
  const heir = await startServer({ env, inProcess: true, ...options });
  await heir.ok("get_serial_status");
  return { ...heir, host };
}

testWith(
  [],
  "the next host masks the same secrets, knows the prompt and judges a write with what came before",
  async () => {
    using folder = scratchFolder();
    await using board = scriptedBoard({ answer: () => ["key is hunter2-key"] });
    await using heir = await twoSessions(
      folder.path,
      { SERIAL_PORT: board.path, SERIAL_WRITE_CONFIRM: "risky" },
      { onAsk: () => ({ action: "decline" }) },
    );
    const { host } = heir;
    await host.ok("send_serial_command", { command: "hunter2-key", secret: true });
    await host.ok("send_serial_command", { command: "era", eol: "none", wait_ms: 0 });
    await host[Symbol.asyncDispose]();
    await eventually(async () => (await heir.ok("get_recent_logs")).text.includes("back on"));

    assert.match(await heir.error("send_serial_command", { command: "se all" }), /declined/);
    const { ended, lines } = await heir.ok("send_serial_command", { command: "x" });
    assert.deepEqual([ended, lines.at(-1)], ["prompt", "key is ***********"]);
  },
);

testWith(
  [],
  "a port that is unplugged at a take-over comes back with its name and rate",
  async () => {
    using folder = scratchFolder();
    const link = join(folder.path, "board");
    const first = openPty({ link });
    await using heir = await twoSessions(folder.path, { SERIAL_PORT: link });
    await heir.ok("open_serial_port", { name: "gps", baud: 9600 });
    await first.close();
    await statusShows(heir, /state: waiting/);
    await heir.host[Symbol.asyncDispose]();
    await statusShows(heir, /^gps .*state: waiting/);
    await using _second = openPty({ link });
    await statusShows(heir, /^gps .*state: open +baud: 9600/);
  },
);

testWith(
  [],
  "a take-over repeats no 1200-baud touch, and gives no name to another device",
  async () => {
    await using usb = fakeUsb();
    const native = usb.plug("ttyACM0", LEONARDO);
    const pump = { ...CP2102, serialNumber: "PUMP" };
    const bridged = usb.plug("ttyUSB0", pump);
    using settings = watchSettings(native.node);
    await using host = await usb.start();
    await host.ok("get_serial_status");
    await using heir = await usb.start();
    await heir.ok("open_serial_port", { port: native.path, baud: 1200 });
    await heir.ok("open_serial_port", { port: bridged.path, name: "pump" });
    await bridged.unplug();
    usb.plug("ttyUSB0", { ...CP2102, serialNumber: "OTHER" });
    await statusShows(heir, /^\/\S+ttyUSB0 +state: open/m);
    await host.client.close();

    await eventually(async () =>
      (await heir.ok("get_recent_logs", { port: native.path })).text.includes("back on")
    );
    assert.equal(settings.baud(), 115200);
    await statusShows(heir, /^\/\S+ttyUSB0 +state: open/m);
    await statusShows(heir, /^pump .*state: waiting/m);
    usb.plug("ttyUSB1", pump);
    await statusShows(heir, /^pump \(\S+ttyUSB1\) +state: open/m);
  },
);

testWith(["flock"], "a release holds for a session that has not yet taken over", async () => {
  await using desk = openDesk();
  await using late = await desk.server("late");
  for (const hasHeir of [true, false]) {
    const host = await desk.server("host", { inProcess: true });
    await using heir = await desk.server("heir", { inProcess: true });
    await host.ok("get_serial_status");
    await late.ok("open_serial_port");
    if (hasHeir) await heir.ok("get_serial_status");
    Deno.kill(late.pid, "SIGSTOP");
    try {
      await host[Symbol.asyncDispose]();
      if (hasHeir) await statusShows(heir, /state: open/);
      assert.equal((await desk.run(["release"])).code, 0);
    } finally {
      Deno.kill(late.pid, "SIGCONT");
    }
    await eventually(async () => /released/.test((await late.call("get_recent_logs")).text));
    assert.ok(await isPortFree(desk.board));
  }
});
