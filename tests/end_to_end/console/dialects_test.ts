/** Consoles that are no shell: modems, G-code, and line editors that query the terminal. */
import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { APPROVE } from "../../support/server.ts";

const SEND = "send_serial_command";

function keyedBoard(onKey: (key: string, say: (text: string) => void) => void) {
  const pty = openPty();
  pty.onData((bytes) =>
    [...new TextDecoder().decode(bytes)].forEach((key) => onKey(key, pty.write))
  );
  return pty;
}

function modem(end: string, dataPrompt: string) {
  const payloads: string[] = [];
  let [typed, wanted] = ["", 0];
  const pty = keyedBoard((key, say) => {
    typed += key;
    if (wanted > 0) {
      if (typed.length < wanted) return;
      payloads.push(typed);
      [typed, wanted] = ["", 0];
      return say("\r\nSEND OK\r\n");
    }
    say(key);
    if (!typed.endsWith(end)) return;
    const line = typed.trim();
    [typed, wanted] = ["", Number(/(?:SEND|DATA)=(?:0,)?(\d+)/.exec(line)?.[1] ?? 0)];
    const code = { "AT+CIPSHUT": "SHUT OK", "AT+CIPCLOSE=1": "1, CLOSE OK" }[line] ?? "OK";
    say(line.includes("DATA") ? "\r\nDOWNLOAD\r\n" : wanted ? dataPrompt : `\r\n${code}\r\n`);
  });
  return { ...pty, payloads };
}

const MODEMS = { "V.250": ["\r", "\r\n> "], "ESP-AT": ["\r\n", "\r\nOK\r\n\r\n>"] };

for (const [name, [end, dataPrompt]] of Object.entries(MODEMS)) {
  testWith([], `a ${name} modem gets its data as it is, and each result code ends`, async () => {
    await using server = await serve(modem(end, dataPrompt));
    for (const command of ["AT+QISEND=0,6", "AT+HTTPDATA=6,1000"]) {
      assert.match((await server.ok(SEND, { command })).head, /waits for input/);
      const { ended, lines } = await server.ok(SEND, { command: "hello!" });
      assert.deepEqual([ended, lines.at(-1)], ["match", "SEND OK"]);
    }
    assert.deepEqual(server.board.payloads, ["hello!", "hello!"]);
    for (const command of ["AT+CIPSHUT", "AT+CIPCLOSE=1", "AT"]) {
      const { ended, lines } = await server.ok(SEND, { command });
      assert.deepEqual([ended, lines.length], ["match", 1]);
    }
  });
}

testWith([], "G-code ends at ok or error, and a late ok is not the next command's", async () => {
  let homed = Promise.withResolvers<void>();
  const board = scriptedBoard({
    prompt: "",
    echo: "none",
    async answer(line) {
      if (line === "$H") await homed.promise;
      return { "$I": ["[VER:1.1h]", "ok"], G99: ["error:20"] }[line] ?? ["ok"];
    },
  });
  await using server = await serve(board);
  const send = async (command: string, more = {}) => {
    const { ended, lines } = await server.ok(SEND, { command, ...more });
    return [ended, ...lines];
  };
  delay(1000).then(() => homed.resolve());
  assert.deepEqual(await send("$H"), ["match", "ok"]);
  assert.deepEqual(await send("G99"), ["match", "error:20"]);
  assert.deepEqual(await send("G0 X1\nX2"), ["match", "ok", "ok"]);

  homed = Promise.withResolvers();
  assert.deepEqual(await send("$H", { wait_ms: 100 }), ["timeout"]);
  const behind = send("$I");
  await eventually(() => board.receivedText().endsWith("$I\n"));
  homed.resolve();
  assert.deepEqual(await behind, ["match", "[VER:1.1h]", "ok"]);
});

testWith([], "a console that echoes LF and waits for CR runs the command", async () => {
  let typed = "";
  const board = keyedBoard((key, say) => {
    if (key !== "\r") return say(key), void (typed += key.trim());
    say(`\r\ngot ${typed}\r\nfw> `);
    typed = "";
  });
  await board.write("fw> ");
  await using server = await serve(board);
  for (const command of ["one", "two"]) {
    const { ended, lines } = await server.ok(SEND, { command });
    assert.deepEqual([ended, lines], ["prompt", [`got ${command}`]]);
  }
});

testWith([], "a terminal query is answered only by an approved write", async () => {
  let [typed, queries] = ["", 2];
  const answers: string[] = [];
  const board = keyedBoard((key, say) => {
    typed += key;
    if (queries > 0) {
      if (key !== "R") return;
      answers.push(typed);
      typed = "";
      return say(--queries > 0 ? "\x1b[999C\x1b[6n" : "\x1b[79Desp32> ");
    }
    if (key !== "\n") return say(key);
    say(`\r\ngot ${typed.trim()}\r\n\x1b[6n`);
    [typed, queries] = ["", 2];
  });
  await board.write("ready\r\n\x1b[6n");
  let answer: unknown = { action: "decline" };
  await using server = await serve(board, { SERIAL_WRITE_CONFIRM: "all" }, { onAsk: () => answer });
  assert.match((await server.ok("get_serial_status")).text, /ESC\[6n/);
  await server.error(SEND, { command: "free" });
  assert.equal(board.received().length, 0);
  assert.match(server.questions[0], /query ESC\[6n is answered first/);

  answer = APPROVE;
  for (const command of ["free", "heap"]) {
    const { ended, lines } = await server.ok(SEND, { command });
    assert.deepEqual([ended, lines], ["prompt", [`got ${command}`]]);
  }
  assert.deepEqual(answers.slice(0, 2), ["\x1b[24;1R", "\x1b[24;80R"]);
});

testWith([], "a status query that swallows input is answered before the command", async () => {
  const board = scriptedBoard({ prompt: "", echo: "none" });
  await board.write("\x1b[5n");
  await using server = await serve(board);
  assert.match((await server.ok("get_serial_status")).text, /ESC\[5n/);
  await server.ok(SEND, { command: "help", wait_ms: 0 });
  await eventually(() => assert.equal(board.receivedText(), "\x1b[0nhelp\n"));
});

testWith(
  [],
  "a console that ends the row at LF and runs nothing gets a hint, and then CR",
  async () => {
    const board = keyedBoard((key, say) =>
      say({ "\n": "\r\n", "\r": "\r\nran\r\nfw> " }[key] ?? key)
    );
    await board.write("fw> ");
    await using server = await serve(board);
    const { text } = await server.ok(SEND, { command: "go", wait_ms: 1000 });
    assert.match(text, /ended: timeout[^]*eol=cr/);
    assert.deepEqual((await server.ok(SEND, { command: "", eol: "cr" })).lines, ["ran"]);
    assert.deepEqual((await server.ok(SEND, { command: "go" })).lines, ["ran"]);
  },
);
