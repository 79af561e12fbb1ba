import assert from "node:assert/strict";
import { join } from "node:path";
import { delay } from "../../../lib/common/time.ts";
import { crashText } from "../../support/crash_samples.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { startServer, type TestServer } from "../../support/server.ts";

const WAIT = "wait_for_output";
const BOOT =
  "ets Jun  8 2016 00:22:57\r\n\r\nrst:0xc (SW_CPU_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\r\n";
const CRASH = crashText("ESP32 Xtensa store to null");

/** Starts a wait, and resolves once the server has it, since calls are taken in order. */
async function pendingWait(server: Pick<TestServer, "ok">, args: Record<string, unknown>) {
  const answer = server.ok(WAIT, { timeout_ms: 30_000, ...args });
  await server.ok("get_log_buffer_info", { port: args.port });
  return { answer };
}

testWith([], "a wait misses nothing between two calls, and never matches old text", async () => {
  await using server = await serve(openPty());
  await server.board.write(`tick 1\ntick 2\n${"filler\n".repeat(5000)}tick 3\n`);
  await eventually(async () => (await server.ok("get_recent_logs")).lines.includes("tick 3"));
  for (const tick of [1, 2, 3]) {
    const { lines, head } = await server.ok(WAIT, { patterns: ["nothing", "^tick \\d$"] });
    assert.equal(lines.at(-1), `tick ${tick}`);
    assert.match(head, /ended: match {2}matched: "\^tick.* ago/);
  }
  const late = await server.ok(WAIT, { patterns: ["tick"], timeout_ms: 100 });
  assert.equal(late.ended, "timeout");
  assert.match(late.text, /line 5003 matched before this wait began; since=5002/);
  assert.equal(late.lines.at(-1), "tick 3");
  assert.equal((await server.ok(WAIT, { patterns: ["tick"], since: 5002 })).ended, "match");
});

testWith(
  [],
  "the unfinished line is readable and matchable, and is not doubled",
  async () => {
    await using server = await serve(openPty());
    const wait = (pattern: string, timeout_ms = 10_000) =>
      server.ok(WAIT, { patterns: [pattern], timeout_ms });
    await server.board.write("pump> ");
    assert.deepEqual((await wait("pump> ")).lines, ["pump> "]);
    assert.equal((await wait("pump> ")).ended, "match");
    assert.deepEqual((await server.ok("get_recent_logs")).lines, ["pump> "]);
    assert.deepEqual((await server.ok("query_serial_logs", { pattern: "pump" })).lines, ["pump> "]);
    await server.board.write("on\n");
    await eventually(async () =>
      assert.deepEqual((await server.ok("get_recent_logs")).lines, ["pump> on"])
    );
    assert.equal((await wait("pump> ", 100)).ended, "timeout");

    await server.board.write("Joining...");
    await wait("Joining");
    await server.board.write(" ok\n");
    assert.equal((await wait("^Joining\\.+ ok")).ended, "match");

    await server.board.write("login: ");
    await wait("login: ");
    await server.ok("clear_log_buffer");
    assert.deepEqual((await server.ok("get_recent_logs")).lines, []);
    assert.equal((await wait("login", 100)).ended, "timeout");
    await server.board.write("root\n");
    assert.equal((await wait("login", 100)).ended, "timeout");
  },
);

testWith(
  [],
  "a wait matches neither an echo, finished or not, nor the prompt before a write",
  async () => {
    const board = scriptedBoard({ answer: () => undefined });
    await using server = await serve(board);
    for (const eol of ["none", "lf"]) {
      await server.ok("send_serial_command", { command: "needle", eol, wait_ms: 0 });
      assert.equal(
        (await server.ok(WAIT, { patterns: ["needle", "fw>"], timeout_ms: 200 })).ended,
        "timeout",
      );
    }
  },
);

testWith(
  [],
  "a long wait delays nothing else, and cancelling it keeps its lines unread",
  async () => {
    await using quiet = openPty();
    await using other = scriptedBoard();
    await using server = await startServer({
      env: {
        SERIAL_PORT: `${quiet.path},${other.path}`,
        SERIAL_NAMES: `${quiet.path}=quiet,${other.path}=other`,
      },
    });
    const cancel = new AbortController();
    let settled = false;
    const waiting = server.call(
      WAIT,
      { port: "quiet", patterns: ["later"], timeout_ms: 30_000 },
      cancel,
    )
      .finally(() => settled = true);
    await quiet.write("first\n");
    await server.ok(WAIT, { port: "other", patterns: ["fw> "] });
    assert.deepEqual(
      (await server.ok("send_serial_command", { port: "OTHER", command: "hi" })).lines,
      ["got hi"],
    );
    assert.deepEqual((await server.ok("get_recent_logs", { port: "quiet" })).lines, ["first"]);
    assert.ok(!settled);
    cancel.abort();
    await assert.rejects(waiting);
    await server.ok("get_serial_status");
    await quiet.write("later\n");
    assert.deepEqual((await server.ok(WAIT, { port: "quiet", patterns: ["later"] })).lines, [
      "first",
      "later",
    ]);
    assert.match((await server.ok(WAIT, { timeout_ms: 10 })).head, /ended: timeout/);
  },
);

testWith([], "a regex that runs away is stopped, and capture goes on", async () => {
  await using server = await serve(openPty());
  const waiting = server.error(WAIT, { patterns: ["(a+)+$"] });
  await server.board.write(`${"a".repeat(10_000)}b\nafter\n`);
  assert.match(await waiting, /backtracks too much/);
  assert.match(
    await server.error("query_serial_logs", { pattern: "(a+)+$" }),
    /backtracks too much/,
  );
  assert.equal((await server.ok(WAIT, { patterns: ["^after"] })).ended, "match");
});

testWith([], "crashes, reboots and unplugging", async (t) => {
  await using server = await serve(openPty());
  const { board } = server;

  await t.step("a crash ends a wait with its cause, also with no end marker", async () => {
    const { answer } = await pendingWait(server, { patterns: ["never"] });
    await board.write(CRASH.split("\nBacktrace")[0]);
    const { ended, text } = await answer;
    assert.equal(ended, "crash");
    assert.match(text, /likely a null pointer/);
  });
  await t.step("a reboot ends a wait with its cause, and the next wait goes on", async () => {
    const { answer } = await pendingWait(server, { patterns: ["ready"] });
    await board.write(`${BOOT}app\r\nready\r\n`);
    assert.match((await answer).text, /ended: reboot.*\n.*SW_CPU_RESET/);
    assert.deepEqual((await server.ok(WAIT, { patterns: ["ready"] })).lines, ["app", "ready"]);
  });
  await t.step(
    "a pattern that matches first wins, and the crash is told at the next call",
    async () => {
      const { answer } = await pendingWait(server, { patterns: ["Guru"] });
      await board.write(CRASH.slice(0, 100));
      assert.equal((await answer).ended, "match");
      await board.write(CRASH.slice(100) + BOOT);
      await delay(200);
      assert.match(
        (await server.ok("get_recent_logs", { lines: 1 })).text,
        /crash: 2[^]*rebooted: boot 2/,
      );
      assert.doesNotMatch(
        (await server.ok("get_recent_logs", { lines: 1 })).text,
        /crash|rebooted/,
      );
    },
  );
  await t.step("a command with until lives through one reboot, and no more", async () => {
    board.onData((bytes) => bytes.includes(10) && board.write(`${BOOT}up\r\n`));
    assert.equal(
      (await server.ok("send_serial_command", { command: "r", until: "^up" })).ended,
      "match",
    );
    const looping = server.ok("send_serial_command", { command: "r", until: "never" });
    await delay(200);
    await board.write(BOOT);
    assert.equal((await looping).ended, "reboot");
  });
  await t.step(
    "unplugging ends a wait, keeps the last words, and leaves the server up",
    async () => {
      const { answer } = await pendingWait(server, { patterns: ["never"] });
      await board.write("last wor");
      await board.close();
      const { ended, lines, text } = await answer;
      assert.deepEqual([ended, lines.at(-1)], ["disconnect", "last wor"]);
      assert.match(text, /gap: /);
      assert.match(await server.error("send_serial_command", { command: "x" }), /is not open/);
    },
  );
});

testWith(
  [],
  "a traceback that is followed by a prompt ends at the prompt, with its crash",
  async () => {
    const traceback = [
      "Traceback (most recent call last):",
      '  File "pump.py", line 6, in start',
      "OSError: [Errno 19] ENODEV",
    ];
    await using server = await serve(scriptedBoard({ prompt: ">>> ", answer: () => traceback }));
    assert.match(
      (await server.ok("send_serial_command", { command: "start()" })).head,
      /ended: prompt {2}crash: 1/,
    );
  },
);

testWith(
  [],
  "no call outlasts the client's patience, and each can be taken up again",
  async () => {
    await using server = await serve(scriptedBoard(), {}, { limits: { callMs: 2000 } });
    let notifications = 0;
    const [wait, script] = await Promise.all([
      server.call(WAIT, { patterns: ["READY"], timeout_ms: 75_000 }, {
        onprogress: () => notifications++,
      }),
      server.ok("run_serial_script", {
        steps: [{ expect: "READY", timeout_ms: 75_000 }, { send: "go" }],
      }),
    ]);
    assert.deepEqual([wait.ended, script.ended], ["running", "running"]);
    assert.ok(notifications > 0);
    assert.match((await server.ok("get_serial_status")).text, /running: script \(step 1 of 2\)/);
    assert.match(
      await server.error("send_serial_command", { command: "x" }),
      /busy.*cancel_operation/,
    );
    await server.board.log("READY");
    assert.equal(
      (await server.ok(WAIT, { patterns: ["READY"], since: wait.cursor })).ended,
      "match",
    );
    await eventually(async () => (await server.ok("get_serial_status")).lines.includes("got go"));
  },
);

testWith([], "a second wait follows a replug through its boot", async () => {
  using folder = scratchFolder();
  const link = join(folder.path, "port");
  await using server = await serve(openPty({ link }));
  await server.board.close();
  assert.equal((await server.ok(WAIT, { patterns: ["ready"] })).ended, "disconnect");
  const { answer } = await pendingWait(server, { patterns: ["ready"] });
  await using returned = openPty({ link });
  await returned.write(`${BOOT}ready\r\n`);
  assert.match((await answer).text, /ended: match[^]*GAP\] back on/);

  const again = await pendingWait(server, { patterns: ["ready"], allow_reboot: true });
  await returned.close();
  await using third = openPty({ link });
  await third.write(`${BOOT}ready\r\n`);
  assert.equal((await again.answer).ended, "match");
});
