import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { parseFirmware } from "../../../lib/firmware/parse_firmware.ts";
import { createApp } from "../../../lib/app.ts";
import { readSettings } from "../../../lib/config/settings.ts";
import { guruMeditation } from "../../../lib/demo/esp32_text.ts";
import { programImage } from "../../../lib/demo/program_image.ts";
import { PUMP_PROGRAM } from "../../../lib/demo/pump_program.ts";
import { isLockFree, isPortFree, linkIn, openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { APPROVE, type TestServer } from "../../support/server.ts";

const test = (name: string, fn: () => Promise<void>) => testWith(["flock"], name, fn);
const seen = (server: TestServer, pattern: string) =>
  server.ok("wait_for_output", { patterns: [pattern] });

test("a server is dormant until a call needs a port", async () => {
  await using desk = openDesk();
  await using server = await desk.server("alpha");
  await server.client.listTools();
  await server.ok("list_serial_ports");
  await server.error("get_recent_logs", { lines: "many" });
  assert.ok(isLockFree(desk.port) && await isPortFree(desk.board));
  assert.ok(!existsSync(desk.env.XDG_STATE_HOME));

  await Promise.all([1, 2, 3].map(() => server.ok("clear_log_buffer")));
  assert.ok(!isLockFree(desk.port) && !await isPortFree(desk.board));
});

test("of two servers that start together one owns, and the other reads its log", async () => {
  await using desk = openDesk();
  await using alpha = await desk.server("alpha");
  await using beta = await desk.server("beta");
  const answers = await Promise.all([alpha, beta].map((one) => one.call("clear_log_buffer")));
  assert.equal(answers.filter(({ isError }) => isError).length, 1);
  const [owner, guest, name] = answers[0].isError ? [beta, alpha, "beta"] : [alpha, beta, "alpha"];

  await desk.board.write("one\ntwo\n");
  assert.deepEqual((await seen(owner, "two")).lines, ["one", "two"]);
  assert.deepEqual((await seen(guest, "one")).lines.at(0), "one", "its own read position");
  await guest.ok("get_recent_logs", { unread: true });
  await desk.board.write("three\n");
  assert.deepEqual((await seen(guest, "two|three")).lines, ["three"]);
  assert.deepEqual((await owner.ok("get_recent_logs", { unread: true })).lines, ["three"]);
  for (const tool of ["get_serial_status", "summarize_logs", "get_log_buffer_info"]) {
    assert.ok((await guest.ok(tool)).text.includes(desk.board.path));
  }
  assert.deepEqual((await guest.ok("query_serial_logs", { pattern: "^t" })).lines, [
    "two",
    "three",
  ]);

  const controlling = {
    send_serial_command: { command: "x" },
    run_serial_script: { steps: [{ send: "x" }] },
    exchange_bytes: { hex: "01" },
    set_serial_signals: { dtr: false },
    reset_board: {},
    open_serial_port: {},
    close_serial_port: {},
    clear_log_buffer: {},
    cancel_operation: {},
  };
  for (const [tool, args] of Object.entries(controlling)) {
    assert.match(await guest.error(tool, args), new RegExp(`^busy: .*${name}.*uartlens release`));
  }
  assert.equal(desk.board.received().length, 0);
});

test("a second server keeps its own port list, filters and reply size", async () => {
  await using desk = openDesk();
  await using hidden = openPty();
  await using owner = await desk.server("alpha", {
    env: { SERIAL_PORT: `${desk.board.path},${hidden.path}`, SERIAL_EXCLUDE: "kept" },
  });
  await using guest = await desk.server("beta", {
    env: { SERIAL_EXCLUDE: "noise", SERIAL_REPLY_BYTES: "600" },
  });
  await owner.ok("get_serial_status");
  await hidden.write("private\n");
  await desk.board.write(`${"long line of text\n".repeat(200)}noise\nkept\n`);
  await seen(guest, "kept");
  assert.deepEqual((await guest.ok("get_recent_logs", { lines: 2 })).lines.at(-1), "kept");
  assert.doesNotMatch((await guest.ok("get_recent_logs", { since: 199 })).text, /\| noise/);
  await guest.ok("get_recent_logs", { since: 0 });
  assert.doesNotMatch(await guest.error("get_recent_logs", { port: hidden.path }), /private/);
  for (const tool of ["get_serial_status", "get_log_buffer_info", "get_topology"]) {
    assert.ok(!(await guest.ok(tool)).text.includes(hidden.path), tool);
  }
});

test("a second server reads an ELF file from its own roots, and not the owner's", async () => {
  await using desk = openDesk();
  const [ownerRoot, guestRoot] = [`${desk.folder}/a`, `${desk.folder}/b`];
  const elf = programImage(PUMP_PROGRAM);
  for (const root of [ownerRoot, guestRoot]) {
    Deno.mkdirSync(root);
    Deno.writeFileSync(`${root}/app.elf`, elf);
  }
  await using owner = await desk.server("alpha", { cwd: ownerRoot });
  await using guest = await desk.server("beta", { cwd: guestRoot });
  await owner.ok("get_serial_status");
  await desk.board.write(`starting\n${guruMeditation(parseFirmware(elf).sha256()).join("\n")}\n`);
  await eventually(async () => /crashes: 1/.test((await owner.ok("get_serial_status")).text));

  const frames = async (server: TestServer) =>
    (await server.ok("get_crash_report", { elf: "app.elf" })).text.split("\n")
      .filter((line) => /\.c:\d+/.test(line));
  assert.ok((await frames(owner)).length > 1);
  assert.deepEqual(await frames(guest), await frames(owner));
  assert.match((await guest.ok("get_crash_report", { elf: "app.elf" })).text, /\| starting/);
  assert.match(
    await guest.error("get_crash_report", { elf: `${ownerRoot}/app.elf` }),
    /SERIAL_FILE_ROOTS/,
  );
});

test("a second server's wait may be long, and a cancelled one takes no line", async () => {
  await using desk = openDesk();
  await using owner = await desk.server("alpha");
  await using guest = await desk.server("beta");
  await owner.ok("get_serial_status");
  const waiting = guest.ok("wait_for_output", { patterns: ["never"], timeout_ms: 3500 });
  await assert.rejects(
    guest.call("wait_for_output", { patterns: ["ready"] }, { signal: AbortSignal.timeout(1000) }),
  );
  assert.equal((await waiting).ended, "timeout");
  await desk.board.write("ready\n");
  await seen(owner, "ready");
  assert.equal((await seen(guest, "ready")).ended, "match");
});

test("Release frees the port, and only open_serial_port takes it back", async () => {
  await using desk = openDesk();
  await using server = await desk.server("alpha");
  const link = linkIn((await server.ok("get_serial_status")).text);
  await desk.board.write("before\n");
  const { cursor } = await seen(server, "before");
  const waiting = server.call("wait_for_output", { patterns: ["never"], timeout_ms: 40_000 });
  await server.ok("get_serial_status");

  assert.deepEqual(await (await link.api("release", "POST")).json(), { released: true });
  assert.ok(await isPortFree(desk.board), "the answer comes when the port is free");
  assert.equal((await waiting).ended, "disconnect");
  for (const tool of ["get_serial_status", "get_recent_logs", "clear_log_buffer", "reset_board"]) {
    assert.match(await server.error(tool), /released.*open_serial_port/);
  }
  assert.match((await server.ok("wait_for_output", { timeout_ms: 1 })).text, /released/);
  assert.ok(isLockFree(desk.port) && await isPortFree(desk.board));

  await server.ok("open_serial_port");
  await desk.board.write("after\n");
  assert.ok((await seen(server, "after")).cursor > cursor);
  assert.equal((await link.api("owner")).status, 401, "a link lasts for one run");
});

test("an approval that comes after a release opens nothing", async () => {
  await using desk = openDesk({ SERIAL_PORT: "", SERIAL_WRITE_CONFIRM: "all" });
  const answer = Promise.withResolvers<unknown>();
  await using server = await desk.server("alpha", { onAsk: () => answer.promise });
  const opening = server.error("open_serial_port", { port: desk.board.path });
  await eventually(() => server.questions.length === 1);
  await desk.run(["release"]);
  answer.resolve(APPROVE);
  await opening;
  assert.ok(await isPortFree(desk.board));
});

test("the next call takes over after a release or a kill, and line numbers go on", async () => {
  await using desk = openDesk();
  await using alpha = await desk.server("alpha");
  await using beta = await desk.server("beta");
  const link = linkIn((await alpha.ok("get_serial_status")).text);
  await desk.board.write("first\n");
  const first = await seen(beta, "first");
  const waiting = beta.call("wait_for_output", { patterns: ["never"], timeout_ms: 40_000 });
  await beta.ok("get_serial_status");
  await beta.ok("get_serial_status");

  await (await link.api("release", "POST")).text();
  await beta.ok("send_serial_command", { command: "mine", wait_ms: 0 });
  assert.match((await waiting).text, /ended: disconnect|let go|has gone/);
  await desk.board.write("second\n");
  const second = await seen(alpha, "second");
  assert.ok(second.cursor > first.cursor);
  assert.match(second.text, /changed hands/);
  assert.match(await alpha.error("open_serial_port"), /^busy: .*beta/);

  await using gamma = await desk.server("gamma");
  // A search saves what is waiting, so that the kill loses no line.
  await gamma.ok("query_serial_logs", { pattern: "first", history: true });
  const cut = gamma.call("wait_for_output", { patterns: ["never"], timeout_ms: 40_000 });
  await gamma.ok("get_serial_status");
  await gamma.ok("get_serial_status");
  Deno.kill(beta.pid, "SIGKILL");
  assert.match((await cut).text, /beta.*has gone/);
  assert.match((await gamma.ok("clear_log_buffer")).text, /\ngap: .*changed hands/);
  assert.doesNotMatch((await gamma.ok("get_serial_status")).text, /changed hands/);
  await desk.board.write("third\n");
  assert.ok((await seen(gamma, "third")).cursor > second.cursor);
  const all = await gamma.ok("query_serial_logs", { pattern: "^[a-z]+$", history: true });
  assert.deepEqual(all.lines, ["first", "second", "third"]);
});

test("a suspended owner is reported, also in mid-call, and answers again when resumed", async () => {
  await using desk = openDesk();
  await using owner = await desk.server("alpha");
  await using guest = await desk.server("beta");
  await owner.ok("get_serial_status");
  const waiting = guest.error("wait_for_output", { patterns: ["never"], timeout_ms: 45_000 });
  await guest.ok("get_serial_status");
  await guest.ok("get_serial_status");
  Deno.kill(owner.pid, "SIGSTOP");
  try {
    const release = desk.run(["release"]);
    for (const text of await Promise.all([waiting, guest.error("get_recent_logs")])) {
      assert.match(text, /does not answer.*suspended.*SERIAL_WEB/);
    }
    assert.equal((await release).code, 1);
  } finally {
    Deno.kill(owner.pid, "SIGCONT");
  }
  assert.match((await guest.ok("get_serial_status")).text, /state: open/);
});

test("with the page off the lock is kept, and a second server reads through it", async () => {
  await using desk = openDesk();
  // SERIAL_WEB=off means the default port, which the person who runs this test may be using.
  const settings = { ...readSettings(desk.env), web: { page: false, port: desk.port } };
  const app = await createApp(settings);
  try {
    await app.ownership.claim(false);
    await using guest = await desk.server("beta");
    assert.match((await guest.ok("get_serial_status")).text, /viewer_url: none/);
    assert.doesNotMatch(await guest.error("reset_board"), /viewer/);
    assert.equal((await fetch(`http://127.0.0.1:${desk.port}/`)).status, 404);
    assert.match((await desk.run(["view"])).stderr, /SERIAL_WEB off/);
    assert.equal((await desk.run(["release"])).code, 0);
    assert.ok(await isPortFree(desk.board));
  } finally {
    await app.close();
  }
});
