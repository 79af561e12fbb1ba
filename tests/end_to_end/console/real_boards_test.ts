import assert from "node:assert/strict";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import {
  CORTEX_M_NEEDS,
  CORTEX_M_SOURCE,
  SHELL_NEEDS,
  startCortexM,
  startShell,
  startUBoot,
  U_BOOT_NEEDS,
} from "../../support/real_boards.ts";
import { AS_PROCESS, serve } from "../../support/scripted_board.ts";

testWith(
  U_BOOT_NEEDS,
  "one script stops U-Boot's countdown and runs each command once",
  async () => {
    await using uBoot = await serve(await startUBoot(), {}, AS_PROCESS);
    const running = uBoot.ok("run_serial_script", {
      steps: [
        { expect: "Hit any key to stop autoboot", timeout_ms: 30_000 },
        { send: " ", eol: "", expect: "=> " },
        { send: "printenv" },
        { send: "crc32 0x0 0x1000" },
        { send: "setenv runs ${runs}x" },
        { send: "printenv runs" },
      ],
    });
    await uBoot.ok("get_log_buffer_info");
    await uBoot.board.powerOn();
    const { lines, head, text } = await running;
    assert.match(head, /ended: prompt {2}steps: 6\/6/);
    assert.ok(lines.includes("baudrate=115200"), text);
    assert.equal(lines.filter((line) => /^crc32 for .* ==> [0-9a-f]{8}$/.test(line)).length, 1);
    assert.equal(lines.at(-1), "runs=x");
    assert.ok(!lines.some((line) => line.startsWith("=> ")), text);

    assert.match(
      (await uBoot.ok("send_serial_command", { command: "false", exit_code: true })).head,
      /exit: 1/,
    );
    const unended = await uBoot.ok("send_serial_command", { command: "echo -n abc" });
    assert.deepEqual(unended.lines, ["abc"]);
    assert.equal((await uBoot.ok("send_serial_command", { command: "version" })).ended, "prompt");
    // U-Boot drops what is typed while it sleeps.
    await uBoot.ok("send_serial_command", { command: "sleep 2; echo one", wait_ms: 100 });
    const behind = await uBoot.call("send_serial_command", { command: "echo two" });
    assert.match(behind.text, /never echoed this|Send it again|\n\| two$/);
    assert.ok(!behind.lines.includes("one"), behind.text);
    assert.equal((await uBoot.ok("send_serial_command", { command: "reset" })).ended, "reboot");
  },
);

testWith(SHELL_NEEDS, "a busybox shell", async (t) => {
  await using shell = await serve(await startShell(), {}, AS_PROCESS);
  await shell.ok("wait_for_output", { patterns: ["board# "] });
  const send = (command: string, more = {}) =>
    shell.ok("send_serial_command", { command, ...more });

  await t.step("five commands in one call come back without echo or prompt", async () => {
    const commands = [
      "echo one",
      "echo two; echo three",
      "printf 'a b\\n'",
      "true",
      "expr 6 \\* 7",
    ];
    const { lines, text } = await shell.ok("run_serial_script", {
      steps: commands.map((send) => ({ send })),
    });
    assert.deepEqual(lines, ["one", "two", "three", "a b", "42"]);
    assert.ok(text.length < 1000 && !text.includes("board#"), text);
  });
  await t.step("exit codes are right, whatever the command ends in", async () => {
    const cases: [string, number, string[]][] = [
      ["echo fine", 0, ["fine"]],
      ["(exit 42)", 42, []],
      ["printf abc", 0, ["abc"]],
      ["false # why not", 1, []],
      ["echo semi;", 0, ["semi"]],
      ["echo rc=7; false", 1, ["rc=7"]],
      ["cat <<EOF\nhere\nEOF", 0, ["here"]],
      ["sleep 0.7; echo late", 0, ["late"]],
    ];
    for (const [command, code, expected] of cases) {
      const { head, lines, text } = await send(command, { exit_code: true });
      assert.match(head, new RegExp(`ended: prompt {2}exit: ${code} `), text);
      assert.deepEqual(lines, expected, text);
    }
    assert.match((await send("fi", { exit_code: true })).head, /exit: unknown/);
    const { text } = await shell.ok("run_serial_script", {
      steps: [{ send: "false", exit_code: true }, { send: "true", exit_code: true }],
    });
    assert.match(text, /step 1: false {2}exit: 1\nstep 2: true {2}exit: 0$/);
  });
  await t.step("a wrapped echo is removed at every length around the wrap", async () => {
    for (const length of [72, 73, 74, 152, 153, 154, 200]) {
      const word = "x".repeat(length - "echo ".length - 1) + "y";
      const { lines, head } = await send(`echo ${word}`);
      assert.deepEqual(lines, [word], `${length}`);
      assert.doesNotMatch(head, /differs/);
    }
  });
  await t.step(
    "output without a final newline is shown every time, and so is a new prompt",
    async () => {
      for (const command of ["printf abc >f; cat f", "cat f", "cat f", "head f"]) {
        const { lines, ended } = await send(command);
        assert.deepEqual([ended, lines], ["prompt", ["abc"]]);
      }
      assert.deepEqual((await send("cat f\necho d")).lines, ["abc", "d"]);
      assert.deepEqual((await send("PS1='new$ '")).lines, ["new$ "]);
      const next = await send("echo after");
      assert.deepEqual([next.ended, next.lines], ["prompt", ["after"]]);
    },
  );
  await t.step("a slow answer that looked like a question is not the next command's", async () => {
    const waiting = "printf 'Result: '; until [ -e go ]; do sleep 0.05; done; echo late";
    assert.match((await send(waiting)).head, /waits for input/);
    const next = send("echo next");
    await eventually(async () => {
      assert.ok((await shell.ok("get_recent_logs")).lines.includes("Result: echo next"));
    });
    Deno.writeTextFileSync(`${shell.board.folder}/go`, "");
    assert.deepEqual((await next).lines, ["next"]);
  });
  await t.step("several lines wait for each other", async () => {
    assert.deepEqual((await send("sleep 0.2; echo 1\r\necho 2\n")).lines, ["1", "2"]);
  });
  await t.step("Ctrl-C passes a command that is still waiting", async () => {
    const sleeping = send("echo begun; sleep 100", { wait_ms: 40_000 });
    await shell.ok("wait_for_output", { patterns: ["^begun"] });
    assert.equal((await send("\x03")).ended, "prompt");
    assert.equal((await sleeping).ended, "prompt");
  });
});

testWith(CORTEX_M_NEEDS, "Cortex-M firmware", async (t) => {
  const board = await startCortexM();
  await using firmware = await serve(board, { SERIAL_ELF: board.elf }, AS_PROCESS);
  await board.powerOn();
  await firmware.ok("wait_for_output", { patterns: ["fw> "] });

  await t.step("one search finds the error that left the buffer long ago", async () => {
    await firmware.ok("send_serial_command", { command: "spam 6000", wait_ms: 45_000 });
    const { lines, head } = await firmware.ok("query_serial_logs", {
      pattern: ".",
      level: "error",
    });
    assert.deepEqual(lines, ["E (1867) i2c: bus stuck, SDA low addr=0x48"], head);
  });
  await t.step("the crash command alone gives the cause, function, file and line", async () => {
    const source = Deno.readTextFileSync(CORTEX_M_SOURCE).split("\n");
    const lineOf = (tag: string) => source.findIndex((line) => line.includes(tag)) + 1;
    const { ended, text } = await firmware.ok("send_serial_command", { command: "crash" });
    assert.equal(ended, "crash");
    assert.match(text, /precise.*bus/i);
    assert.match(text, new RegExp(`sensor_raw at \\S*main.c:${lineOf("FAULT-LINE")}\\b`));
    assert.match(text, new RegExp(`cmd_crash at \\S*main.c:${lineOf("CALLER-LINE")}\\b`));
  });
});

testWith([...SHELL_NEEDS, "bash"], "bash's wrapped and padded echo is removed", async () => {
  await using shell = await serve(await startShell());
  await shell.ok("wait_for_output", { patterns: ["board# "] });
  const send = (command: string) => shell.ok("send_serial_command", { command });
  await send("bash --norc");
  for (const length of [72, 73, 74, 152, 153, 154]) {
    const word = "x".repeat(length - "echo ".length - 1) + "y";
    assert.deepEqual((await send(`echo ${word}`)).lines, [word], `${length}`);
  }
});
