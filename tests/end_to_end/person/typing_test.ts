import assert from "node:assert/strict";
import { createApp } from "../../../lib/app.ts";
import { NO_CONTEXT } from "../../../lib/common/rpc.ts";
import { readSettings } from "../../../lib/config/settings.ts";
import { openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { MAIN, type TestServer } from "../../support/server.ts";
import { textOf } from "./support.ts";

const test = (name: string, fn: () => Promise<void>) => testWith([], name, fn);
const SEND = "send_serial_command";

/** What `uartlens term` does with the host, without its process. */
async function terminalAt(server: TestServer, env: Record<string, string> = {}) {
  const app = await createApp(readSettings({ ...server.env, ...env }));
  const { link } = await app.connection.join();
  const port = await link.terminalPort("", NO_CONTEXT);
  let shown = "";
  app.connection.client.print = (text) => Promise.resolve(void (shown += text));
  link.terminal(port, NO_CONTEXT).catch(() => {});
  return {
    shown: () => shown,
    press: (text: string) => link.press({ port, text }, NO_CONTEXT),
    [Symbol.asyncDispose]: () => app.close(),
  };
}

test("the person's keys wait for an agent's command, and are refused during a transfer", async () => {
  await using server = await serve(scriptedBoard(), { SERIAL_CHAR_DELAY: "20" });
  await using terminal = await terminalAt(server);
  const command = server.ok(SEND, { command: "a slow command" });
  await eventually(() => textOf(server.board) !== "");
  await Promise.all([..."ls\r"].map(terminal.press));
  assert.deepEqual((await command).lines, ["got a slow command"]);
  await eventually(() => assert.deepEqual(server.board.commands, ["a slow command", "ls"]));

  const transfer = server.call("transfer_file", { path: "deno.json", protocol: "xmodem" });
  await eventually(async () =>
    /running: transfer/.test((await server.ok("get_serial_status")).text)
  );
  await assert.rejects(terminal.press("x"), /Not sent: a transfer is running/);
  await assert.rejects(terminal.press("\x03"), /Not sent: a transfer is running/);
  await server.ok("cancel_operation");
  await transfer;
  assert.doesNotMatch(textOf(server.board), /x|\x03/);
});

test("the person's Ctrl-C stops a command that hangs, but only once it has been typed", async () => {
  await using server = await serve(scriptedBoard({ answer: () => undefined }), {
    SERIAL_CHAR_DELAY: "20",
  });
  await using terminal = await terminalAt(server);
  const command = server.call(SEND, { command: "sleep 100", eol: "cr", wait_ms: 30_000 });
  await eventually(() => textOf(server.board) !== "");
  await terminal.press("\x03");
  await eventually(() => assert.equal(textOf(server.board), "sleep 100\r\x03"));
  await server.board.write("^C\r\nfw> ");
  assert.match((await command).text, /ended: prompt[^]*\[TX\] \\x03 {2}\(by the person\)/);
});

test("an agent's write never joins a line that the person has begun", async () => {
  await using server = await serve(scriptedBoard());
  await using terminal = await terminalAt(server);
  await terminal.press("ver");
  const waits = server.ok(SEND, { command: "one" });
  await terminal.press("sion\r");
  await waits;
  assert.deepEqual(server.board.commands, ["version", "one"]);

  await terminal.press("rm -rf /x\x7f");
  const writes = { [SEND]: { command: "tmp" }, exchange_bytes: { hex: "0d" } };
  for (const [tool, args] of Object.entries(writes)) {
    assert.match(await server.error(tool, args), /person has typed "rm -rf \/"/);
  }
  assert.match((await server.ok("get_recent_logs")).text, /rm -rf \/ {2}\(no line end yet\)/);
  await server.ok(SEND, { command: "\x03", wait_ms: 0 });
  await server.ok(SEND, { command: "two", wait_ms: 0 });
  await eventually(() => assert.ok(textOf(server.board).endsWith("\x7f\x03two\n")));
});

test("a key that a pager or a countdown takes begins no line", async () => {
  await using server = await serve(openPty());
  await using terminal = await terminalAt(server);
  for (const prompt of ["--More-- (12% of 900 bytes)", ":", "Hit any key to stop autoboot:  2 "]) {
    await server.board.write(`\r\n${prompt}`);
    await eventually(() => terminal.shown().endsWith(prompt));
    await terminal.press("q");
    await server.board.write("\r\n=> ");
    await eventually(() => terminal.shown().endsWith("=> "));
    await server.ok(SEND, { command: "ls", wait_ms: 0 });
  }
  await eventually(() => assert.equal(textOf(server.board), "qls\n".repeat(3)));
  assert.match((await server.ok("get_recent_logs")).text, /\[TX\] q {2}\(by the person\)/);
});

test("the person's line does not join an agent's unseen", async () => {
  await using server = await serve(scriptedBoard({ echo: "none" }));
  await using terminal = await terminalAt(server);
  await server.ok(SEND, { command: "erase ", eol: "none", wait_ms: 0 });
  await assert.rejects(terminal.press("all\r"), /Not sent: .* may still hold "erase "/);
  await terminal.press("none\r");
  await eventually(() => assert.deepEqual(server.board.commands, ["erase none"]));
});

test("a password that is typed key by key is in no log, also if the board echoes it", async () => {
  await using server = await serve(scriptedBoard({ prompt: "Password: ", answer: () => ["no"] }));
  await using terminal = await terminalAt(server);
  await eventually(() => terminal.shown().includes("Password: "));
  for (const key of "hunter3\x7f2\r") await terminal.press(key);
  await eventually(() => terminal.shown().includes("no"));
  assert.deepEqual(server.board.commands, ["hunter2"]);
  assert.doesNotMatch((await server.ok("get_recent_logs")).text + terminal.shown(), /hun|ter/);
});

test("a terminal neither answers the board by itself nor takes commands from it", async () => {
  await using server = await serve(openPty());
  await using terminal = await terminalAt(server);
  for (
    const piece of ["a\x1b]52;c;", "ZXZpbA==\x1b", "\\b\x1b\x1b]0;t\x07]0;u\x07", "\x1b[1mend"]
  ) {
    await server.board.write(piece);
  }
  await eventually(() => assert.equal(terminal.shown(), "ab]0;u\x07\x1b[1mend"));
  await terminal.press("\x1b[24;80R\x1b[?1;2c\x1b[0n\x1b[A");
  await eventually(() => assert.equal(textOf(server.board), "\x1b[A"));

  await using readOnly = await terminalAt(server, { SERIAL_WRITE: "off" });
  await assert.rejects(readOnly.press("x"), /SERIAL_WRITE is off/);
});

testWith(
  ["script"],
  "term types on a real terminal, outlasts the host, and ends at Ctrl-T q",
  async () => {
    await using desk = openDesk({ SERIAL_WRITE_CONFIRM: "", SHELL: "/bin/sh" });
    const agent = await desk.server("alpha", { inProcess: true });
    await agent.ok("get_serial_status");
    const line = `exec "${Deno.execPath()}" run -A "${MAIN}" term`;
    await using term = desk.start([], { command: ["script", "-qec", line, "/dev/null"] });
    await term.prints(/Ctrl-T q quits/);
    await term.write("q\x14\x14\x03help\r");
    await eventually(() => assert.equal(textOf(desk.board), "q\x14\x03help\r"));
    assert.match((await agent.ok("get_recent_logs")).text, /\[TX\] help {2}\(by the person\)/);
    await agent[Symbol.asyncDispose]();
    await desk.board.write("\x1b[1mstill here\r\n");
    await term.prints(/\x1b\[1mstill here/);
    await term.write("x\r\x14q");
    assert.equal((await term.ended).code, 0);
    assert.equal(textOf(desk.board), "q\x14\x03help\rx\r");
  },
);

test("the next host knows the line that the person has begun", async () => {
  await using desk = openDesk();
  const host = await desk.server("alpha", { inProcess: true });
  await host.ok("get_serial_status");
  await using terminal = await terminalAt(host);
  await using agent = await desk.server("beta", { inProcess: true });
  await terminal.press("reboot");
  await agent.ok("get_serial_status");
  await host[Symbol.asyncDispose]();
  await eventually(async () => /state: open/.test((await agent.ok("get_serial_status")).text));
  assert.match(await agent.error(SEND, { command: "x" }), /person has typed "reboot"/);
});

test("Ctrl-C stops a long paste", async () => {
  await using server = await serve(openPty());
  await using terminal = await terminalAt(server);
  const paste = assert.rejects(terminal.press("x".repeat(10_000)), /cancelled/);
  await eventually(() => textOf(server.board).length > 150);
  await terminal.press("\x03");
  await paste;
  await eventually(() => assert.match(textOf(server.board), /^x{151,5000}\x03$/));
});
