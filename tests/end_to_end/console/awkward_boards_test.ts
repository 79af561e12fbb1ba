import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";

const SEND = "send_serial_command";

/** A board that shows `prompt`, and prints what `reply` makes of each key and the line so far. */
function keyedBoard(
  prompt: string,
  reply: (key: string, typed: string) => string | Promise<string>,
) {
  const pty = openPty();
  let typed = "";
  let busy = Promise.resolve();
  pty.onData((bytes) => {
    for (const key of new TextDecoder().decode(bytes)) {
      const ends = "\r\n".includes(key);
      const line = ends ? typed : typed + key;
      typed = ends ? "" : line;
      busy = busy.then(async () => pty.write(await reply(key, line)));
    }
  });
  pty.write(prompt);
  return { ...pty, receivedText: () => new TextDecoder().decode(pty.received()) };
}

testWith([], "a shell that ends its echo only with its answer gets no extra CR", async () => {
  await using server = await serve(keyedBoard("fw> ", async (key, typed) => {
    if (key !== "\n") return key;
    await delay(350);
    return `\r\ngot ${typed}\r\nfw> `;
  }));
  assert.deepEqual((await server.ok(SEND, { command: "go" })).lines, ["got go"]);
  assert.equal(server.board.receivedText(), "go\n");
});

testWith([], "a command that is typed ahead still ends at its own prompt", async () => {
  await using server = await serve(scriptedBoard({ answerAfterMs: 700 }));
  await server.ok(SEND, { command: "one", wait_ms: 100 });
  const { ended, lines } = await server.ok(SEND, { command: "two" });
  assert.deepEqual([ended, lines.at(-1)], ["prompt", "got two"]);
});

testWith([], "a prompt counts when a log line follows it on the same row", async () => {
  await using server = await serve(
    keyedBoard("fw> ", (key) => key === "\n" ? "\r\ndone\r\nfw> I (5) app: tick\r\n" : key),
  );
  const { ended, lines } = await server.ok(SEND, { command: "go" });
  assert.deepEqual([ended, lines], ["prompt", ["done", "fw> I (5) app: tick"]]);
});

testWith([], "output that cuts into an echo can be matched, and the echo cannot", async () => {
  await using server = await serve(
    keyedBoard(
      "fw> ",
      (key, typed) => key === "\n" ? "\r\nfw> " : typed === "sta" ? "aLINK UP\r\n" : key,
    ),
    { SERIAL_CHAR_DELAY: "60" },
  );
  const send = (until: string) => server.ok(SEND, { command: "status", until, wait_ms: 300 });
  assert.equal((await send("sta")).ended, "timeout");
  assert.equal((await send("LINK UP")).ended, "match");
});

testWith([], "an answer that is a little like its command is no mangled echo", async () => {
  await using server = await serve(scriptedBoard({ echo: "none", answer: () => ["PONG"] }));
  assert.doesNotMatch((await server.ok(SEND, { command: "PING" })).head, /differs/);
});

const LINE_EDITORS: Record<string, (key: string, typed: string) => string> = {
  "prints the last character of a full row again": (key, typed) =>
    key === "\n" ? `\x1b[A\x1b[19C\x1b[K${typed.at(-1)}` : typed.length === 18 ? `${key} \r` : key,
  "draws the whole line again after a wrap": (key, typed) =>
    key === "\n" ? "" : typed.length === 16 ? `${key}\n\r\x1b[0K\x1b[1A\r\x1b[0K$ ${typed}` : key,
};

for (const [name, echo] of Object.entries(LINE_EDITORS)) {
  testWith([], `nothing is left of the echo of a line editor that ${name}`, async () => {
    await using server = await serve(
      keyedBoard("$ ", (key, typed) => echo(key, typed) + (key === "\n" ? "\r\nok\r\n$ " : "")),
    );
    assert.deepEqual((await server.ok(SEND, { command: "echo 0123456789abc" })).lines, ["ok"]);
  });
}

testWith([], "a Python with no paste mode gets no Ctrl-D, which would end it", async () => {
  await using server = await serve(keyedBoard(">>> ", (key, typed) => {
    if (key === "\x05") return "";
    return "\r\n".includes(key) ? `\r\n${/^(if| )/.test(typed) ? "... " : ">>> "}` : key;
  }));
  assert.equal((await server.ok(SEND, { command: "x=1\ny=2" })).ended, "prompt");
  assert.equal(server.board.receivedText(), "\x05x=1\ry=2\r");
  for (const command of ["if x:", " pass"]) {
    assert.deepEqual((await server.ok(SEND, { command })).lines, ["... "]);
  }
});

testWith(
  [],
  "the CR for a board that ignores LF never runs a risky line that it joined",
  async () => {
    await using server = await serve(scriptedBoard({ lineEnds: "\r", prompt: ">>> " }), {
      SERIAL_WRITE_CONFIRM: "risky",
    });
    await server.ok(SEND, { command: "FOR", wait_ms: 0 });
    await eventually(async () => (await server.ok("get_recent_logs")).lines.includes(">>> FOR"));
    await server.ok(SEND, { command: "MAT", wait_ms: 1000 });
    assert.equal(server.board.receivedText(), "FOR\nMAT\n");
  },
);

/** It drops what does not fit its FIFO, and looks there every `loopMs`. It wraps at 40 columns. */
function fifoBoard(prompt: string, depth: number, loopMs: number, banner = "") {
  const pty = openPty();
  const [commands, pieces]: [string[], number[]] = [[], []];
  const quirks = { depth, loopMs };
  let [fifo, typed] = ["", ""];
  function serveFifo() {
    let output = "";
    for (const key of fifo) {
      if (key === "\b") {
        output += typed && "\b \b";
        typed = typed.slice(0, -1);
        continue;
      }
      if (key === "\n") commands.push(typed);
      typed = key === "\n" ? "" : typed + key;
      output += key === "\n" ? `\r\n${prompt}` : typed.length % 40 === 0 ? `${key}\r\n` : key;
    }
    fifo = "";
    pty.write(output);
  }
  pty.onData((bytes) => {
    pieces.push(bytes.length);
    const { depth, loopMs } = quirks;
    if (fifo === "") loopMs > 0 ? setTimeout(serveFifo, loopMs) : queueMicrotask(serveFifo);
    fifo = (fifo + new TextDecoder().decode(bytes)).slice(0, depth);
  });
  pty.write(banner + prompt);
  return { ...pty, commands, pieces, quirks };
}

const LINUX_PROMPT = "board# \x1b[6n";
const LONG_LINE = `echo ${Array.from({ length: 30 }, (_, n) => n * 37).join(" ")}`;

const U_BOOT_BANNER = "\r\nU-Boot 2024.01 (Jan 08 2024 - 10:00:00 +0000)\r\n\r\n";

for (
  const [name, prompt, banner] of [
    ["a Linux shell", LINUX_PROMPT, ""],
    ["Python", ">>> ", ""],
    ["U-Boot", "=> ", U_BOOT_BANNER],
  ]
) {
  testWith([], `${name} gets its very first line in bursts`, async () => {
    await using server = await serveAtPrompt(fifoBoard(prompt, 16, 0, banner));
    await server.ok(SEND, { command: LONG_LINE });
    assert.deepEqual(server.board.commands, [LONG_LINE]);
    assert.ok(server.board.pieces.length < LONG_LINE.length / 4, String(server.board.pieces));
  });
}

async function serveAtPrompt(board: ReturnType<typeof fifoBoard>) {
  const server = await serve(board);
  await eventually(async () => assert.match((await server.ok("get_recent_logs")).text, /[#>]/));
  return server;
}

testWith([], "a line whose burst lost characters is erased and typed again slowly", async () => {
  await using server = await serveAtPrompt(fifoBoard("=> ", 8, 0, U_BOOT_BANNER));
  const command = "md 0x80000000 0x10";
  const { ended, lines } = await server.ok(SEND, { command });
  assert.deepEqual([ended, lines, server.board.commands], ["prompt", [], [command]]);
});

testWith([], "a line that loses characters far from its start is never run", async () => {
  const board = fifoBoard(">>> ", 16, 0);
  board.onData(() => board.pieces.length === 6 && (board.quirks.depth = 8));
  await using server = await serveAtPrompt(board);
  assert.match(await server.error(SEND, { command: LONG_LINE }), /line was not ended/);
  assert.deepEqual(board.commands, []);
});

testWith([], "a board that stalls in the middle of a line is waited for", async () => {
  const board = fifoBoard(LINUX_PROMPT, 4096, 0);
  board.onData(() => board.quirks.loopMs = board.pieces.length === 6 ? 2200 : 0);
  await using server = await serveAtPrompt(board);
  await server.ok(SEND, { command: LONG_LINE });
  assert.deepEqual(board.commands, [LONG_LINE]);
  assert.ok(!board.received().includes(8));
});

testWith([], "a burst may end in text that only starts like a secret", async () => {
  await using server = await serveAtPrompt(fifoBoard(LINUX_PROMPT, 16, 0));
  await server.ok(SEND, { command: "hunter22", secret: true });
  await server.ok(SEND, { command: "echo abcde hunter is no secret" });
  assert.equal(server.board.commands[1], "echo abcde hunter is no secret");
  assert.ok(!server.board.received().includes(8));
});

for (
  const [name, prompt, depth, loopMs] of [
    ["Linux with a 16-byte FIFO and a slow loop", LINUX_PROMPT, 16, 25],
    ["Linux with a 16-byte FIFO and a loop that just keeps up", LINUX_PROMPT, 16, 6],
    ["Linux with a 16-byte FIFO and a loop that is one key late", LINUX_PROMPT, 16, 15],
    ["firmware that echoes at once from a 4-byte FIFO", "fw> ", 4, 0],
    ["firmware that has U-Boot's prompt and an 8-byte FIFO", "=> ", 8, 0],
  ] as const
) {
  testWith([], `no character is lost on ${name}`, async () => {
    await using server = await serve(fifoBoard(prompt, depth, loopMs));
    const commands = ["true", LONG_LINE.slice(0, 60), "1".repeat(40)];
    for (const command of commands) await server.ok(SEND, { command });
    assert.deepEqual(server.board.commands, commands);
  });
}

testWith(
  [],
  "a value before a short prompt is shown alone, and a submenu's prompt whole",
  async () => {
    const board = scriptedBoard({
      prompt: "> ",
      answer: (line) => line === "help" ? ["none"] : void board.write(`${line.slice(4)}> `),
    });
    await using server = await serve(board);
    const cases = [["help", "none"], ["say 21.5", "21.5"], ["say 21.5", "21.5"], [
      "say wifi",
      "wifi> ",
    ]];
    for (const [command, line] of cases) {
      assert.deepEqual((await server.ok("send_serial_command", { command })).lines, [line]);
    }
  },
);
