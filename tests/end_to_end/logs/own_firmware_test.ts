import assert from "node:assert/strict";
import { join } from "node:path";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { serve } from "../../support/scripted_board.ts";
import { startServer } from "../../support/server.ts";

const BOOT = "sensornode v1.1 starting\r\ntick 1\r\ntick 2\r\n";

async function digestWith(server, pattern, args = {}) {
  let text = "";
  await eventually(async () => pattern.test(text = (await server.ok("summarize_logs", args)).text))
    .catch(() => assert.match(text, pattern));
  return text;
}

testWith([], "a flash teaches the banner, which ends waits in this run and the next", async () => {
  using folder = scratchFolder();
  const link = join(folder.path, "board");
  const env = { SERIAL_LOG_DIR: join(folder.path, "logs"), SERIAL_FLASH: "true" };
  const endsAWait = async (server) => {
    const waiting = server.ok("wait_for_output", { patterns: ["never"], timeout_ms: 20_000 });
    await server.ok("get_serial_status");
    await server.board.write(BOOT);
    assert.equal((await waiting).ended, "reboot");
  };
  {
    await using server = await serve(openPty({ link }), env);
    await server.board.write(BOOT);
    await digestWith(server, /boots: unknown[^]*cannot be recognised.*uartlens\.yaml/);
    assert.match((await server.ok("flash_board", { wait_ms: 0 })).text, /boot 1 .*cause: flashed/);
    await server.board.write(BOOT);
    assert.doesNotMatch(await digestWith(server, /lines: 6 .*boots: 1 /), /recognised/);
    await endsAWait(server);
  }
  await using server = await serve(openPty({ link }), env);
  await endsAWait(server);
  await digestWith(server, /boots: 3 /, { history: true });
  assert.match((await server.ok("summarize_logs", { compare_boot: -1 })).text, /boot 3 .*boot 2/);
});

testWith([], "an assertion in no known format ends a wait, with its place", async () => {
  await using server = await serve(openPty());
  const waiting = server.ok("wait_for_output", { patterns: ["never"], timeout_ms: 20_000 });
  await server.board.write("ASSERT! Line 960, file rtos/queue.c\r\n");
  const { ended, text } = await waiting;
  assert.equal(ended, "crash");
  assert.match(text, /assertion failed[^]*rtos\/queue\.c:960/);
});

testWith([], "the project's patterns give the same events live, stored and in a file", async () => {
  using folder = scratchFolder();
  const [link, project, file] = ["board", "uartlens.yaml", "saved.log"]
    .map((name) => join(folder.path, name));
  const env = {
    SERIAL_LOG_DIR: join(folder.path, "logs"),
    SERIAL_PROJECT: project,
    SERIAL_FILE_ROOTS: folder.path,
  };
  const entry = "boards:\n  node:\n    port: ./board\n";
  // Enough text for an index file, which must not outlive the patterns that it was made with.
  const log = `${BOOT}${
    "temperature and humidity are as they were\r\n".repeat(2500)
  }DEAD: stuck\r\n`;
  const found = /boots: 4 +crashes: 4/;
  Deno.writeTextFileSync(project, entry);
  Deno.writeTextFileSync(file, log.repeat(4));
  {
    await using server = await serve(openPty({ link }), env);
    await server.board.write(log.repeat(3));
    await digestWith(server, /lines: 7512 .*boots: unknown +crashes: 0/);
    Deno.writeTextFileSync(project, `${entry}    boot: '^sensornode v'\n    crash: '^DEAD:'\n`);
    await digestWith(server, /boots: 3 +crashes: 3/);
    await server.board.write(log);
    assert.match(await digestWith(server, found), /latest boot: 4 [^]*crash 4 .*boot 4/);
    assert.match((await server.ok("get_crash_report", { index: 1 })).text, /\| DEAD: stuck/);
    await digestWith(server, found, { file });
  }
  await using unplugged = await startServer({ env: { ...env, SERIAL_PORT: link } });
  await digestWith(unplugged, found, { port: "node", history: true });
  Deno.writeTextFileSync(project, entry);
  await digestWith(unplugged, /boots: unknown +crashes: 0/, { port: "node", history: true });
});
