import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { parseFirmware } from "../../../lib/firmware/parse_firmware.ts";
import { createApp } from "../../../lib/app.ts";
import { readSettings } from "../../../lib/config/settings.ts";
import { guruMeditation } from "../../../lib/demo/esp32_text.ts";
import { programImage } from "../../../lib/demo/program_image.ts";
import { PUMP_PROGRAM } from "../../../lib/demo/pump_program.ts";
import { espBoot } from "../../analysis/fed_timeline.ts";
import { crashText } from "../../support/crash_samples.ts";
import { scriptedBoard } from "../../support/scripted_board.ts";
import { terminalsOf } from "../../support/usb/fake_usb.ts";
import { isLockFree, isPortFree, linkIn, openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { APPROVE, type TestServer } from "../../support/server.ts";

const test = (name: string, fn: () => Promise<void>) => testWith(["flock"], name, fn);
const HERE = { inProcess: true };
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

test("of two servers that start together each has every tool, and its own place in the log", async () => {
  await using desk = openDesk();
  await using alpha = await desk.server("alpha");
  await using beta = await desk.server("beta");
  const [owner, guest] = [alpha, beta];
  await Promise.all([alpha, beta].map((one) => one.ok("clear_log_buffer")));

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

  await desk.board.write("four\nunfinished");
  await seen(owner, "unfinished");
  for (const [one, other] of [[alpha, beta], [beta, alpha]]) {
    await one.ok("clear_log_buffer");
    assert.deepEqual((await one.ok("get_recent_logs")).lines, []);
    if (other === beta) {
      assert.deepEqual((await seen(other, "unfinished")).lines, ["four", "unfinished"]);
    }
  }
  for (const one of [alpha, beta]) {
    await one.ok("send_serial_command", { command: "x", wait_ms: 0 });
  }
  await eventually(() => new TextDecoder().decode(desk.board.received()) === "x\nx\n");
});

test("each session has its own ports and gate, and a port closes with its last session", async () => {
  await using desk = openDesk();
  await using own = scriptedBoard();
  await using alpha = await desk.server("alpha", { ...HERE, env: { SERIAL_WRITE: "off" } });
  await alpha.ok("get_serial_status");
  {
    const env = { SERIAL_PORT: own.path, SERIAL_WRITE_CONFIRM: "all" };
    await using beta = await desk.server("beta", { ...HERE, env, onAsk: () => APPROVE });
    assert.deepEqual((await beta.ok("send_serial_command", { command: "hi" })).lines, ["got hi"]);
    assert.equal(beta.questions.length, 1);
    for (const [server, port] of [[alpha, own.path], [beta, desk.board.path]] as const) {
      assert.match(await server.error("get_recent_logs", { port }), /No watched port/);
      assert.match(await server.error("open_serial_port", { port }), /not in SERIAL_PORT/);
    }
  }
  await eventually(() => isPortFree(own));
  assert.ok(!await isPortFree(desk.board));
});

test("a question holds up no other session, and a yes does not cover what it did meanwhile", async () => {
  await using desk = openDesk();
  const answers: ((answer: unknown) => void)[] = [];
  const onAsk = () => new Promise((resolve) => answers.push(resolve));
  await using alpha = await desk.server("alpha", {
    ...HERE,
    env: { SERIAL_WRITE_CONFIRM: "all" },
    onAsk,
  });
  await using beta = await desk.server("beta", HERE);
  const asking = alpha.error("send_serial_command", { command: "MAT", wait_ms: 0 });
  await eventually(() => answers.length === 1);
  await beta.ok("send_serial_command", { command: "FOR", eol: "none", wait_ms: 0 });
  answers[0](APPROVE);
  await eventually(() => answers.length === 2);
  assert.match(alpha.questions[1], /Risky: FORMAT/);
  answers[1]({ action: "decline" });
  assert.match(await asking, /declined/);
  await eventually(() => assert.equal(new TextDecoder().decode(desk.board.received()), "FOR"));
});

test("a session's files and flasher are those of its own process", async () => {
  await using desk = openDesk();
  const root = `${desk.folder}/b`;
  Deno.mkdirSync(root);
  Deno.writeTextFileSync(`${root}/data.txt`, "from beta\n");
  await using alpha = await desk.server("alpha", { ...HERE, env: { SERIAL_FILE_ROOTS: "off" } });
  await alpha.ok("get_serial_status");
  const env = { SERIAL_FLASH: "sh -c 'echo $MARK $PWD'", MARK: "mine" };
  await using beta = await desk.server("beta", { cwd: root, env });
  await beta.ok("transfer_file", { path: "data.txt" });
  await eventually(() => new TextDecoder().decode(desk.board.received()) === "from beta\n");
  assert.deepEqual((await beta.ok("flash_board", { wait_ms: 0 })).lines, [`mine ${root}`]);
  assert.match(await alpha.error("transfer_file", { path: `${root}/data.txt` }), /no folder/);
});

test("a second server with SERIAL_ELF gets the whole report, as the host would", async () => {
  await using desk = openDesk();
  const elf = programImage(PUMP_PROGRAM);
  Deno.writeFileSync(`${desk.folder}/app.elf`, elf);
  const env = { SERIAL_ELF: `${desk.folder}/app.elf` };
  await using alpha = await desk.server("alpha");
  await using beta = await desk.server("beta", { env });
  await alpha.ok("get_serial_status");
  const dump = guruMeditation(parseFirmware(elf).sha256()).join("\n")
    .replace(/Backtrace: ?(\S+).*/, (_, frame) => `Backtrace: ${`${frame} `.repeat(20)}`);
  await desk.board.write(`${espBoot()}${dump}\n`.repeat(3));
  await eventually(async () => /crashes: 3/.test((await alpha.ok("get_serial_status")).text));
  const { text } = await beta.ok("get_crash_report");
  assert.match(text, /\ncrash 3 \(ESP32, boot 3/);
  assert.ok(text.match(/^#\d+ .*\.c:\d+/gm)!.length >= 20, text);
  assert.doesNotMatch((await alpha.ok("get_crash_report")).text, /\.c:\d+/);
});

test("a second server keeps its own port list, filters and reply size", async () => {
  await using desk = openDesk();
  await using hidden = openPty();
  await using owner = await desk.server("alpha", {
    ...HERE,
    env: { SERIAL_PORT: `${desk.board.path},${hidden.path}`, SERIAL_EXCLUDE: "kept" },
  });
  await using guest = await desk.server("beta", {
    ...HERE,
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
  await using owner = await desk.server("alpha", HERE);
  await using guest = await desk.server("beta", HERE);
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
  await using server = await desk.server("alpha", HERE);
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
  await using server = await desk.server("alpha", { ...HERE, onAsk: () => answer.promise });
  const opening = server.error("open_serial_port", { port: desk.board.path });
  await eventually(() => server.questions.length === 1);
  await desk.run(["release"]);
  answer.resolve(APPROVE);
  await opening;
  assert.ok(await isPortFree(desk.board));
});

test("after a release every session leaves the ports alone, and looks on at who takes them", async () => {
  await using desk = openDesk();
  await using alpha = await desk.server("alpha", HERE);
  await using beta = await desk.server("beta", HERE);
  const link = linkIn((await alpha.ok("get_serial_status")).text);
  await desk.board.write("first\n");
  const first = await seen(beta, "first");
  const waiting = beta.call("wait_for_output", { patterns: ["never"], timeout_ms: 40_000 });
  await beta.ok("get_serial_status");

  await (await link.api("release", "POST")).text();
  assert.equal((await waiting).ended, "disconnect");
  assert.match(await beta.error("send_serial_command", { command: "x" }), /released/);
  assert.ok(await isPortFree(desk.board));
  await beta.ok("open_serial_port");
  await desk.board.write("second\n");
  const second = await seen(alpha, "second");
  assert.ok(second.cursor > first.cursor);
  assert.match(second.text, /changed hands/);
  assert.doesNotMatch((await alpha.ok("get_serial_status")).text, /changed hands/);
});

for (const signal of ["SIGKILL", "SIGTERM"] as const) {
  test(`after the host's ${signal} a session takes over by itself, and keeps its place`, async () => {
    await using desk = openDesk();
    await using alpha = await desk.server("alpha");
    await using beta = await desk.server("beta");
    await using gamma = await desk.server("gamma");
    await alpha.ok("open_serial_port");
    await beta.ok("open_serial_port", { baud: 57600, name: "pump" });
    await desk.board.write("first\n");
    await seen(beta, "first");
    await seen(gamma, "first");
    await desk.board.write(`${crashText("ESP32 abort")}${espBoot()}unread\n`);
    await eventually(async () => (await alpha.ok("get_recent_logs")).lines.includes("unread"));
    // This saves what is waiting, so that the kill loses no line.
    await alpha.ok("get_log_buffer_info");
    Deno.kill(alpha.pid, signal);
    const node = Deno.realPathSync(desk.board.path);
    await eventually(() => [beta, gamma].some(({ pid }) => terminalsOf(pid).includes(node)));

    await desk.board.write("third\n");
    for (const server of [beta, gamma]) {
      const { text, lines } = await seen(server, "third");
      assert.match(text, /^pump [^]*\ncrash 1 [^]*\[GAP\] back on/);
      assert.deepEqual(lines.filter((line) => /^[a-z]+$/.test(line)), ["unread", "third"]);
      assert.match((await server.ok("get_serial_status")).head, /baud: 57600/);
    }
  });
}

test("a suspended owner is reported, also in mid-call, and answers again when resumed", async () => {
  await using desk = openDesk();
  await using owner = await desk.server("alpha");
  await using guest = await desk.server("beta", HERE);
  await owner.ok("get_serial_status");
  const waiting = guest.error("wait_for_output", { patterns: ["never"], timeout_ms: 45_000 });
  await guest.ok("get_serial_status");
  await guest.ok("get_serial_status");
  Deno.kill(owner.pid, "SIGSTOP");
  try {
    const release = desk.run(["release"]);
    for (
      const text of await Promise.all([
        waiting,
        guest.error("send_serial_command", { command: "late", wait_ms: 0 }),
      ])
    ) {
      assert.match(text, /does not answer.*suspended.*SERIAL_WEB/);
    }
    assert.equal((await release).code, 1);
  } finally {
    Deno.kill(owner.pid, "SIGCONT");
  }
  assert.match((await guest.ok("get_serial_status")).text, /state: open/);
  assert.equal(desk.board.received().length, 0, "a write that was given up is not made late");
});

test("with the page off the lock is kept, and a second server reads through it", async () => {
  await using desk = openDesk();
  // SERIAL_WEB=off means the default port, which the person who runs this test may be using.
  const settings = { ...readSettings(desk.env), web: { page: false, port: desk.port } };
  const app = await createApp(settings);
  try {
    await app.connection.join();
    await using guest = await desk.server("beta", HERE);
    assert.match((await guest.ok("get_serial_status")).text, /viewer_url: none/);
    assert.equal((await fetch(`http://127.0.0.1:${desk.port}/`)).status, 404);
    assert.match((await desk.run(["view"])).stderr, /SERIAL_WEB off/);
    assert.equal((await desk.run(["release"])).code, 0);
    assert.ok(await isPortFree(desk.board));
  } finally {
    await app.close();
  }
});
