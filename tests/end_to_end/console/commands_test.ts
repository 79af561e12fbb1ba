import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { type Behaviour, scriptedBoard, serve } from "../../support/scripted_board.ts";

const SEND = "send_serial_command";

const BOARDS: Record<string, Behaviour> = {
  "echoes": {},
  "does not echo": { echo: "none" },
  "echoes whole lines": { echo: "line" },
  "answers late": { answerAfterMs: 700 },
  "ignores LF": { lineEnds: "\r", prompt: ">>> " },
  "ignores LF and echoes slowly": { lineEnds: "\r", prompt: ">>> ", keyMs: 70 },
  "has a coloured prompt": { prompt: "\x1b[?2004h\x1b[1;32mdev# \x1b[m" },
};

for (const [name, behaviour] of Object.entries(BOARDS)) {
  testWith(
    [],
    `a board that ${name} gives the same answer to the same command, twice`,
    async () => {
      await using server = await serve(scriptedBoard(behaviour));
      for (const command of ["status", "status", "get ü 2"]) {
        const { ended, lines, head } = await server.ok(SEND, { command });
        assert.deepEqual([ended, lines], ["prompt", [`got ${command}`]]);
        assert.doesNotMatch(head, /differs|unread/);
      }
      assert.deepEqual(server.board.commands, ["status", "status", "get ü 2"]);
      const ends = behaviour.lineEnds ? ["\n\r", "\r", "\r"] : ["\n", "\n", "\n"];
      assert.equal(
        server.board.receivedText(),
        server.board.commands.map((line, at) => line + ends[at]).join(""),
      );
    },
  );
}

testWith([], "an answer that equals its command stays, since the echo goes only once", async () => {
  await using server = await serve(scriptedBoard({ answer: (line) => [line, line] }));
  assert.deepEqual((await server.ok(SEND, { command: "ping" })).lines, ["ping", "ping"]);
});

testWith([], "a board with no echo keeps a later line that equals the command", async () => {
  await using server = await serve(
    scriptedBoard({ echo: "none", prompt: "", answer: (line) => ["state:", line] }),
  );
  const { ended, lines } = await server.ok(SEND, { command: "ON" });
  assert.deepEqual([ended, lines], ["idle", ["state:", "ON"]]);
});

testWith(
  [],
  "log lines that redraw the prompt stay, and neither end nor spoil a command",
  async () => {
    const board = scriptedBoard({ prompt: "uart:~$ " });
    await using server = await serve(board);
    let keys = 0;
    board.onData(() =>
      ++keys % 3 === 0 && keys < 12 && setTimeout(() => board.log(`<inf> m: tick ${keys}`))
    );
    const { lines, ended, head } = await server.ok(SEND, { command: "kernel version" });
    assert.equal(ended, "prompt");
    assert.doesNotMatch(head, /differs/);
    assert.deepEqual(lines.filter((line) => !line.startsWith("<inf> m: tick")), [
      "got kernel version",
    ]);
    assert.ok(lines.length > 1);
  },
);

testWith([], "a prompt counts even if a log line erases it at once", async () => {
  const board = scriptedBoard({
    prompt: "uart:~$ ",
    answer: () => void board.write("done\r\nuart:~$ \x1b[8D\x1b[J<inf> m: hi\r\n"),
  });
  await using server = await serve(board);
  const { lines, ended } = await server.ok(SEND, { command: "go" });
  assert.deepEqual([ended, lines], ["prompt", ["done", "<inf> m: hi"]]);
});

testWith([], "only a whole unfinished line is the prompt", async () => {
  const board = scriptedBoard({
    prompt: "=> ",
    async answer() {
      await board.write("crc ==> ");
      await delay(100);
      return ["9a87a1d4"];
    },
  });
  await using server = await serve(board);
  assert.deepEqual((await server.ok(SEND, { command: "crc32" })).lines, ["crc ==> 9a87a1d4"]);
});

testWith([], "until, idle_ms and wait_ms end a command as they say", async () => {
  const board = scriptedBoard();
  await using server = await serve(board);
  const early = await server.ok(SEND, {
    command: "echo DONE",
    until: "^(fw> )?echo DONE",
    wait_ms: 300,
  });
  assert.equal(early.ended, "timeout");

  const waiting = server.ok(SEND, { command: "start", until: "finished \\d+" });
  await eventually(() => board.commands.includes("start"));
  await delay(100);
  await board.log("finished 30");
  const { ended, lines } = await waiting;
  assert.deepEqual([ended, lines], ["match", ["got start", "finished 30"]]);

  const idle = await server.ok(SEND, { command: "a", idle_ms: 500 });
  assert.deepEqual([idle.ended, idle.lines], ["idle", ["got a"]]);
  assert.deepEqual((await server.ok(SEND, { command: "marco", wait_ms: 0 })).lines, []);
  const later = await server.ok("wait_for_output", { patterns: ["marco"] });
  assert.deepEqual(later.lines, ["got marco"]);
});

testWith([], "an AT command gets CRLF and ends at its whole result code", async () => {
  const board = scriptedBoard({
    prompt: "",
    async answer(line) {
      if (line === "AT+CSQ") return ["", "+CSQ: 17,99", "", "OK"];
      await board.write("\r\n+CME ERROR: 3");
      return ["0"];
    },
  });
  await using server = await serve(board);
  const good = await server.ok(SEND, { command: "AT+CSQ" });
  assert.deepEqual([good.ended, good.lines], ["match", ["+CSQ: 17,99", "", "OK"]]);
  assert.deepEqual((await server.ok(SEND, { command: "AT+COPS?" })).lines, ["+CME ERROR: 30"]);
  const both = await server.ok(SEND, { command: "AT+CSQ\nAT+COPS?" });
  assert.deepEqual(both.lines.filter(Boolean), ["+CSQ: 17,99", "OK", "+CME ERROR: 30"]);
  assert.equal(board.receivedText(), "AT+CSQ\r\nAT+COPS?\r\n".repeat(2));
});

testWith(
  [],
  "a question ends a command as idle and is shown; a set prompt needs no learning",
  async () => {
    const board = scriptedBoard({
      prompt: "",
      answer: (line) => void board.write(line === "su" ? "Password: " : "ok\r\nREADY"),
    });
    await using server = await serve(board);
    const asked = await server.ok(SEND, { command: "su", wait_ms: 20_000 });
    assert.deepEqual([asked.ended, asked.lines], ["idle", ["Password: "]]);
    await server.ok("open_serial_port", { prompt: "READY" });
    const { ended, lines } = await server.ok(SEND, { command: "x" });
    assert.deepEqual([ended, lines], ["prompt", ["ok"]]);
  },
);

testWith(
  [],
  "every spelling of eol is sent as named, also inside the command",
  async () => {
    await using server = await serve(openPty());
    const cases = [["a", "CRLF"], ["b\nc", "\r"], ["d", "none"], ["e", ""], ["f\r\ng", "\\n"], [
      "\x03",
      "crlf",
    ]];
    for (const [command, eol] of cases) await server.ok(SEND, { command, eol, wait_ms: 0 });
    await eventually(() =>
      assert.equal(new TextDecoder().decode(server.board.received()), "a\r\nb\rc\rdef\ng\n\x03")
    );
    assert.match(await server.error(SEND, { command: "x", eol: "enter" }), /lf, cr, crlf or none/);
  },
);

testWith([], "several lines at a Python prompt go in by paste mode", async () => {
  const pty = openPty();
  let pasted = "";
  pty.onData((bytes) => {
    for (const key of new TextDecoder().decode(bytes)) {
      if (key === "\x05") pty.write("\r\npaste mode; Ctrl-C to cancel, Ctrl-D to finish\r\n=== ");
      else if (key === "\x04") pty.write("\r\n0\r\n1\r\n>>> ");
      else {
        pasted += key;
        pty.write(key === "\r" ? "\r\n=== " : key);
      }
    }
  });
  await pty.write(">>> ");
  await using server = await serve(pty);
  const { ended, lines } = await server.ok(SEND, { command: "for i in range(2):\n    print(i)" });
  assert.deepEqual([ended, lines], ["prompt", ["0", "1"]]);
  assert.equal(pasted, "for i in range(2):\r    print(i)\r");
});

testWith(
  [],
  "text is paced for slow firmware, and a mangled echo is flagged",
  async () => {
    const pty = openPty();
    let line = "";
    pty.onData((bytes) => {
      const kept = new TextDecoder().decode(bytes.subarray(0, 32));
      line += kept;
      if (!bytes.includes(10)) return;
      pty.write(`${line.trim()}\r\nlength ${line.trim().length}\r\n> `);
      line = "";
    });
    await pty.write("> ");
    await using server = await serve(pty);
    const command = `set ${"abcdefghij".repeat(9).slice(4)}`;
    assert.deepEqual((await server.ok(SEND, { command })).lines, ["length 90"]);
    await server.ok("open_serial_port", { char_delay_ms: 0 });
    const { head, lines } = await server.ok(SEND, { command });
    assert.match(head, /echo: differs/);
    assert.deepEqual(lines, [command.slice(0, 32), "length 32"]);
  },
);

testWith([], "a delay that the user set is a minimum gap, echo or not", async () => {
  const board = scriptedBoard();
  await using server = await serve(board, { SERIAL_CHAR_DELAY: "40" });
  const started = performance.now();
  await server.ok(SEND, { command: "abcde" });
  assert.ok(performance.now() - started >= 200);
});

testWith(
  [],
  "a long response is cut with a cursor, never folded, and unread lines are counted",
  async () => {
    const rows = Array.from({ length: 3000 }, (_, index) => `row ${index}`);
    const board = scriptedBoard({ answer: (line) => line === "dump" ? rows : ["ok"] });
    await using server = await serve(board);
    const first = await server.ok(SEND, { command: "dump" });
    assert.deepEqual(first.lines, rows.slice(0, first.lines.length));
    const page = await server.ok("get_recent_logs", { since: first.cursor, lines: 2 });
    assert.deepEqual(page.lines, rows.slice(first.lines.length, first.lines.length + 2));
    const { head } = await server.ok(SEND, { command: "next" });
    assert.ok(head.includes(`unread: ${3000 - first.lines.length} (since=${first.cursor})`), head);
  },
);

testWith([], "commands sent at once each get their own answer", async () => {
  await using server = await serve(scriptedBoard());
  const commands = Array.from({ length: 20 }, (_, index) => `cmd${index}`);
  const answers = await Promise.all(commands.map((command) => server.ok(SEND, { command })));
  assert.deepEqual(
    answers.map(({ lines }) => lines),
    commands.map((command) => [`got ${command}`]),
  );
});

testWith([], "a write to a board that never reads ends with the count of bytes sent", async () => {
  await using server = await serve(openPty(), { SERIAL_CHAR_DELAY: "0" });
  server.board.stopReading();
  const steps = Array.from({ length: 5 }, () => ({ hex: "55".repeat(65_536) }));
  assert.match(
    await server.error("run_serial_script", { steps }),
    /after \d+ of 65536 bytes were sent.*stopped taking/,
  );
  assert.match(
    await server.error(SEND, { command: "x".repeat(60_000) }),
    /after \d+ of 60001 bytes were sent/,
  );
  assert.match(await server.error(SEND, { command: "x".repeat(70_000) }), /limited to 64 KiB/);
});

testWith([], "a script", async (t) => {
  const board = scriptedBoard({
    answer: (line) =>
      ({ both: ["alpha beta", "gamma"], reboot: ["*** Booting Zephyr OS build v4.1.0 ***", "up"] })[
        line
      ] ?? [`got ${line}`],
  });
  await using server = await serve(board);
  const script = (steps: unknown[]) => server.call("run_serial_script", { steps });

  await t.step(
    "first sees the standing prompt, and then only what follows each match",
    async () => {
      await server.ok("clear_log_buffer");
      const good = await script([{ expect: "fw> " }, { send: "both", expect: "alpha" }, {
        expect: "beta",
      }, { expect: "fw> " }]);
      assert.match(good.head, /steps: 4\/4/);
      assert.deepEqual(good.lines.filter((line) => line !== "fw> "), ["alpha beta", "gamma"]);
      const again = await script([{ send: "both", expect: "gamma" }, {
        expect: "alpha",
        timeout_ms: 200,
      }, { send: "never" }]);
      assert.deepEqual([again.isError, again.ended], [true, "timeout"]);
      assert.match(again.text, /step 2 failed/);
    },
  );
  await t.step("lets an expect see the answer to the send before it", async () => {
    assert.match((await script([{ send: "a" }, { expect: "got a" }])).head, /steps: 2\/2/);
  });
  await t.step("follows a reboot that a command causes only if the next step waits", async () => {
    assert.match((await script([{ send: "reboot" }, { expect: "^up" }])).head, /steps: 2\/2/);
    assert.match(
      (await script([{ send: "reboot" }, { send: "never" }])).text,
      /step 1 failed: reboot/,
    );
  });
  await t.step("stops where fail matches", async () => {
    const { isError, text } = await script([{ send: "bad", fail: "got bad" }, { send: "never" }]);
    assert.ok(isError);
    assert.match(text, /step 1 failed: \/got bad\/ matched/);
    assert.ok(!board.commands.includes("never"));
  });
  await t.step("is checked whole before its first step runs", async () => {
    assert.match((await script([{ send: "never" }, { expect: "(" }])).text, /Step 2: Bad regex/);
    assert.match((await script([{ send: "never" }, { hex: "0g" }])).text, /Step 2/);
    assert.match((await script(Array(101).fill({ send: "never" }))).text, /100 steps/);
    assert.ok(!board.commands.includes("never"));
  });
  await t.step("is stopped by cancel_operation", async () => {
    const running = script([{ send: "begin" }, { delay_ms: 40_000 }, { send: "never" }]);
    await eventually(async () =>
      (await server.ok("get_serial_status")).text.includes("step 2 of 3")
    );
    assert.equal((await server.ok("cancel_operation")).ended, "cancelled");
    assert.equal((await running).ended, "cancelled");
    assert.ok(!board.commands.includes("never"));
  });
  await t.step("of 100 steps shows every answer", async () => {
    const { lines } = await script(
      Array.from({ length: 100 }, (_, index) => ({ send: `c${index}` })),
    );
    assert.deepEqual(lines, Array.from({ length: 100 }, (_, index) => `got c${index}`));
  });
});
