import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import {
  MICROPYTHON_NEEDS,
  SHELL_NEEDS,
  startMicroPython,
  startShell,
} from "../../support/real_boards.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { APPROVE } from "../../support/server.ts";

const SEND = "send_serial_command";
const PANIC = [
  "[    0.000000] Booting Linux on physical CPU 0x0",
  "[    0.000000] Linux version 6.1.0 (build@host) #1 SMP",
  "[   41.220318] Kernel panic - not syncing: Fatal exception",
  "[   41.220400] ---[ end Kernel panic - not syncing: Fatal exception ]---",
  "the last line",
];

testWith([], "a timeout says what the board did, and stops a script", async () => {
  await using dead = await serve(openPty());
  await dead.board.write("fw> ");
  await dead.ok("wait_for_output", { patterns: ["fw> "] });
  const steps = [{ send: "one", timeout_ms: 200 }, { send: "never" }];
  const script = await dead.error("run_serial_script", { steps });
  assert.match(script, /ended: timeout {2}steps: 0\/2[^]*no byte at all/);
  assert.equal(new TextDecoder().decode(dead.board.received()), "one\n");

  await using mute = await serve(openPty());
  assert.match((await mute.ok(SEND, { command: "x" })).text, /ended: idle[^]*answer is empty/);
  const timer = setInterval(() => mute.board.write("row\r\n"), 10);
  const { text } = await mute.ok(SEND, { command: "dump" }).finally(() => clearInterval(timer));
  assert.match(text, /ended: timeout[^]*still printing/);
});

testWith([], "an answer with no line end is never learned as a prompt", async () => {
  const board = scriptedBoard({ prompt: "", answer: () => void board.write("OK.") });
  await using server = await serve(board);
  for (const command of ["on", "off", "off"]) {
    const { ended, lines } = await server.ok(SEND, { command, wait_ms: 300 });
    assert.notEqual(ended, "prompt");
    assert.equal(lines.at(-1), "OK.");
  }
});

testWith([], "a crash and a reboot before a command are told as earlier", async () => {
  await using server = await serve(scriptedBoard());
  await server.board.write(`\r\n${PANIC[2]}\r\n${PANIC[3]}\r\n${PANIC[0]}\r\nfw> `);
  await delay(400);
  const { text, ended } = await server.ok(SEND, { command: "x" });
  assert.equal(ended, "prompt");
  assert.match(text, /crash: 1 \(earlier\)[^]*kernel panic.*earlier: [\d.]+ m?s before/);
  assert.match(text, /booted: .*earlier: /);
});

testWith(SHELL_NEEDS, "on a busybox shell", async (t) => {
  await using shell = await serve(await startShell(), { SERIAL_WRITE_CONFIRM: "all" }, {
    onAsk: () => APPROVE,
  });
  await shell.ok("wait_for_output", { patterns: ["board# "] });
  const send = (command: string, more = {}) => shell.ok(SEND, { command, ...more });
  const file = (name: string) => `${shell.board.folder}/${name}`;
  const blocked = "until [ -e go ]; do sleep 0.02; done; rm go";
  const release = () => Deno.writeTextFileSync(file("go"), "");

  await t.step("a running command times out, and its exit code is told when it comes", async () => {
    const early = await send(`${blocked}; (exit 3)`, { exit_code: true, wait_ms: 300 });
    assert.match(early.text, /ended: timeout {2}exit: unknown[^]*echoed the command and was then/);
    release();
    const late = await shell.ok("wait_for_output", { patterns: ["board# $"] });
    assert.match(late.head, /exit: 3/);
    assert.doesNotMatch(late.text, /rc_/);
  });
  await t.step("a command that is typed behind another gets only its own answer", async () => {
    assert.equal((await send(`${blocked}; echo one`, { wait_ms: 100 })).ended, "timeout");
    const second = send("echo two");
    await eventually(async () => (await shell.ok("get_recent_logs")).lines.includes("echo two"));
    release();
    const { ended, lines, head } = await second;
    assert.deepEqual([ended, lines], ["prompt", ["two"]]);
    assert.match(head, /unread/);
  });
  await t.step("a TAB arrives, hides no secret from the mask, or is told as eaten", async () => {
    await send("cat >mk <<'EOF'\nall:\n\techo 'it' \\n $x !\nEOF");
    assert.equal(Deno.readTextFileSync(file("mk")), "all:\n\techo 'it' \\n $x !\n");
    assert.deepEqual((await send("echo 'a\tb' | cut -f2")).lines, ["b"]);
    await send("cat >pw <<EOF\n\tkey=hunter!twenty\nEOF", { secret: "hunter!twenty" });
    assert.equal(Deno.readTextFileSync(file("pw")), "\tkey=hunter!twenty\n");
    const told = (await shell.ok("get_recent_logs")).text + shell.questions.at(-1);
    assert.doesNotMatch(told, /hunter|twenty/);
    assert.match((await send("echo zq\t")).text, /took a TAB/);
  });
  await t.step("a saved panic is text", async () => {
    Deno.writeTextFileSync(file("saved"), `${PANIC.join("\n")}\n`);
    const { ended, lines, text } = await send("cat saved");
    assert.deepEqual([ended, lines], ["prompt", PANIC]);
    assert.doesNotMatch(text, /crash|booted/);
    assert.doesNotMatch((await shell.ok("get_serial_status")).text, /crashes|boots/);
  });
  await t.step("a pager waits for input, and takes one key", async () => {
    const paged = await send("seq 40 | busybox more");
    assert.match(paged.head, /ended: idle {2}waits for input/);
    assert.equal((await send("q")).ended, "prompt");
    assert.match(shell.questions.at(-1)!, /send "q"\?/);
  });
  await t.step("what a cancel leaves of a line, or of a here-document, is erased", async () => {
    await shell.ok("open_serial_port", { char_delay_ms: 15 });
    const tail = "x".repeat(60);
    for (const command of [`echo lost ${tail}`, `cat <<EOF\necho lost ${tail}\nEOF`]) {
      const cancel = new AbortController();
      const cut = shell.call(SEND, { command }, cancel);
      await eventually(async () =>
        /echo lost x/.test((await shell.ok("get_recent_logs")).lines.at(-1)!)
      );
      cancel.abort();
      await assert.rejects(cut);
      assert.deepEqual((await send("echo next")).lines, ["next"]);
      assert.doesNotMatch(shell.questions.at(-1)!, /still hold/);
    }
  });
  await t.step("Ctrl-C stops the typing, so no tail runs", async () => {
    const cut = shell.error(SEND, { command: `echo never ${" ".repeat(55)}touch tail` });
    await eventually(async () => /never/.test((await shell.ok("get_recent_logs")).lines.at(-1)!));
    assert.equal((await send("\x03")).ended, "prompt");
    assert.match(await cut, /ended: cancelled[^]*Ctrl-C was sent/);
    assert.deepEqual((await send("echo t*")).lines, ["t*"]);
    await shell.ok("open_serial_port", { char_delay_ms: 1 });
  });
  await t.step("a changed prompt is found among kernel messages", async () => {
    await send("mkdir log; (while sleep 0.03; do echo '[  12.345678] usb 1-1: reset'; done) &");
    await send("PS1='\\W # '");
    assert.match((await send("cd log")).head, /ended: idle {2}waits for input/);
    for (const word of ["one", "two", "three"]) {
      const { ended, lines, text } = await send(`echo ${word} ${"y".repeat(30)}`);
      const own = lines.map((line) => line.replace(/(log # )?\[ {2}12.*/, "")).join("");
      assert.deepEqual([ended, own], ["prompt", `${word} ${"y".repeat(30)}`], text);
    }
    await send("kill %1");
  });
});

async function afterCutLine(confirm: string) {
  const board = scriptedBoard({ echo: "none" });
  const env = { SERIAL_WRITE_CONFIRM: confirm, SERIAL_CHAR_DELAY: "30" };
  const server = await serve(board, env, { onAsk: () => APPROVE });
  const cancel = new AbortController();
  const cut = server.call(SEND, { command: `setenv bootcmd ${"x".repeat(200)}` }, cancel);
  await eventually(() => board.receivedText().includes("set"));
  cancel.abort();
  await assert.rejects(cut);
  return server;
}

testWith([], "what cannot be seen to be erased is shown in a question", async () => {
  await using server = await afterCutLine("risky");
  assert.match((await server.ok(SEND, { command: "version" })).text, /cut short/);
  assert.match(server.questions[1], /may still hold "set.*would then read "set.*version"/);
  await server.ok(SEND, { command: "again" });
  assert.equal(server.questions.length, 2);
});

testWith([], "with approval off, what cannot be seen to be erased stops one write", async () => {
  await using server = await afterCutLine("off");
  assert.match(await server.error(SEND, { command: "version" }), /not sent.*may still hold "set/);
  assert.deepEqual(server.board.commands, []);
  await server.ok(SEND, { command: "version" });
});

testWith(MICROPYTHON_NEEDS, "MicroPython's answer with no line end comes every time", async () => {
  await using python = await serve(await startMicroPython());
  await python.ok("wait_for_output", { patterns: [">>> "] });
  const cases: [string, string[]][] = [
    ["print(6*7, end='')", ["42"]],
    ["print(6*7, end='')", ["42"]],
    ["print(42, end='')", ["42"]],
    ["1+1", ["2"]],
    ["print(ord('\t'))", ["9"]],
  ];
  for (const [command, wanted] of cases) {
    const { ended, lines } = await python.ok(SEND, { command });
    assert.deepEqual([ended, lines], ["prompt", wanted]);
  }
});
