import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import {
  type Cli,
  isLockFree,
  isPortFree,
  mcpCall,
  mcpSession,
  openDesk,
} from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";

const ENDINGS: Record<string, (cli: Cli) => unknown> = {
  "the end of stdin": (cli) => cli.closeStdin(),
  SIGTERM: (cli) => cli.child.kill("SIGTERM"),
  SIGINT: (cli) => cli.child.kill("SIGINT"),
  SIGHUP: (cli) => cli.child.kill("SIGHUP"),
};

function textOfFiles(folder: string): string {
  return [...Deno.readDirSync(folder)].map(({ name, isDirectory }) =>
    isDirectory ? textOfFiles(`${folder}/${name}`) : Deno.readTextFileSync(`${folder}/${name}`)
  ).join("");
}

for (const [name, end] of Object.entries(ENDINGS)) {
  testWith(
    ["flock"],
    `${name} frees everything and saves the log, with calls pending`,
    async () => {
      await using desk = openDesk({ SERIAL_WRITE_CONFIRM: "off" });
      await using cli = desk.start(["--tee", `${desk.folder}/tee/log.txt`]);
      await cli.write(mcpSession(
        ["wait_for_output", { patterns: ["never"], timeout_ms: 45_000 }],
        ["send_serial_command", { command: "go", until: "never", wait_ms: 45_000 }],
        ["wait_for_output", { patterns: ["last words"] }],
      ));
      await eventually(() => desk.board.received().length === 3);
      await desk.board.write("a whole line\nlast words");
      await cli.prints(/ended: match/);
      await end(cli);

      const { code, stdout, stderr } = await cli.ended;
      assert.deepEqual([code, stderr], [0, ""]);
      for (const line of stdout.trim().split("\n")) assert.equal(JSON.parse(line).jsonrpc, "2.0");
      assert.ok(isLockFree(desk.port) && await isPortFree(desk.board));
      for (const folder of [`${desk.env.XDG_STATE_HOME}/uartlens/logs`, `${desk.folder}/tee`]) {
        assert.match(textOfFiles(folder), /a whole line\n[^]*last words\n/);
      }
    },
  );
}

testWith(
  ["flock"],
  "a client that closes stdout and leaves stdin open ends the server",
  async () => {
    await using desk = openDesk();
    await using cli = desk.start([], { rawStdout: true });
    await cli.write(mcpSession(["get_serial_status"]));
    await eventually(() => existsSync(desk.env.XDG_STATE_HOME));
    await cli.child.stdout.cancel();
    await cli.write(mcpCall(2, "get_serial_status")).catch(() => {});
    const { code, stderr } = await cli.ended;
    assert.deepEqual([code, stderr], [0, ""]);
    assert.ok(isLockFree(desk.port) && await isPortFree(desk.board));
  },
);

testWith(["flock"], "a board that takes no bytes does not hold up a release", async () => {
  await using desk = openDesk({ SERIAL_WRITE_CONFIRM: "off", SERIAL_CHAR_DELAY: "0" });
  await using server = await desk.server("alpha");
  desk.board.stopReading();
  const sending = server.call("send_serial_command", { command: "x".repeat(60_000) });
  await eventually(async () => /running/.test((await server.ok("get_serial_status")).text));
  assert.equal((await desk.run(["release"])).code, 0);
  assert.ok(isLockFree(desk.port) && await isPortFree(desk.board));
  assert.ok((await sending).isError);
});

testWith([], "a server whose stdin is empty ends at once, and says nothing", async () => {
  await using desk = openDesk();
  assert.deepEqual(await desk.run([]), { code: 0, stdout: "", stderr: "" });
});

testWith(
  ["flock"],
  "a client that has stopped reading stops neither capture nor a signal",
  async () => {
    await using desk = openDesk();
    await using cli = desk.start([], { rawStdout: true });
    await cli.write(mcpSession(["get_serial_status"]));
    await eventually(() => existsSync(desk.env.XDG_STATE_HOME));
    await using guest = await desk.server("beta");
    await guest.ok("get_serial_status");
    await desk.board.write(`${`${"x".repeat(100)}\n`.repeat(70)}filled\n`);
    await guest.ok("wait_for_output", { patterns: ["filled"] });
    // More replies than a pipe holds.
    for (let id = 2; id < 100; id++) await cli.write(mcpCall(id, "get_recent_logs", { since: 0 }));
    await guest.ok("wait_for_output", { timeout_ms: 300 });

    await desk.board.write("still captured\n");
    await guest.ok("wait_for_output", { patterns: ["still captured"] });
    // Or it would take over.
    await guest.client.close();
    cli.child.kill("SIGTERM");
    assert.equal((await cli.ended).code, 0);
    assert.ok(isLockFree(desk.port) && await isPortFree(desk.board));
  },
);
