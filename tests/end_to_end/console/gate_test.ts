import assert from "node:assert/strict";
import { join } from "node:path";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { APPROVE } from "../../support/server.ts";

const SEND = "send_serial_command";
const ASK_ALWAYS = { SERIAL_WRITE_CONFIRM: "" };
const WRITES: [string, Record<string, unknown>][] = [
  [SEND, { command: "help" }],
  ["run_serial_script", { steps: [{ send: "help" }] }],
  ["reset_board", {}],
  ["set_serial_signals", { dtr: false }],
  ["exchange_bytes", { hex: "01" }],
  ["transfer_file", { path: "deno.json", protocol: "raw" }],
  ["flash_board", {}],
];

testWith([], "only an explicit yes sends anything", async () => {
  let answer: unknown;
  await using server = await serve(scriptedBoard(), { ...ASK_ALWAYS, SERIAL_FLASH: "true" }, {
    onAsk: () => answer,
  });
  const refusals = [{ action: "decline" }, { action: "cancel" }, { action: "accept" }];
  const forms = [{}, { approve: false }, { approve: "true" }].map((content) => ({
    action: "accept",
    content,
  }));
  for (answer of [...refusals, ...forms]) {
    for (const [tool, args] of WRITES) {
      assert.match(await server.error(tool, args), /declined.*Do not retry/);
    }
  }
  assert.equal(server.board.received().length, 0);
  assert.equal((await server.ok("get_recent_logs")).cursor, 0);
  await eventually(async () =>
    /may not have asked.*SERIAL_WRITE_CONFIRM/.test(await server.error(...WRITES[0]))
  );

  answer = APPROVE;
  assert.deepEqual(
    (await server.ok(SEND, { command: 'say "a\\b"\t\u202e', eol: "crlf" })).ended,
    "prompt",
  );
  assert.equal(
    server.questions.at(-1)!.split("\n")[0],
    `${server.board.path}: send "say \\"a\\\\b\\"\\t\\u202e\\r\\n"?`,
  );
});

testWith(
  [],
  "a client that cannot ask, and SERIAL_WRITE=off, send nothing and name the setting",
  async () => {
    for (
      const [env, setting] of [[ASK_ALWAYS, /SERIAL_WRITE_CONFIRM/], [
        { SERIAL_WRITE: " OFF" },
        /SERIAL_WRITE is off/,
      ]] as const
    ) {
      await using server = await serve(scriptedBoard(), { ...env, SERIAL_FLASH: "true" });
      for (const [tool, args] of WRITES) assert.match(await server.error(tool, args), setting);
      assert.equal(server.board.received().length, 0);
    }
  },
);

testWith([], "bad arguments and ports are refused before anyone is asked", async () => {
  await using server = await serve(scriptedBoard(), ASK_ALWAYS, { onAsk: () => APPROVE });
  assert.match(await server.error(SEND, { command: "x", until: "(" }), /Bad regex/);
  assert.match(
    await server.error(SEND, { command: "x", port: "nope" }),
    /No watched port.*list_serial_ports/,
  );
  assert.match(
    await server.error(SEND, { command: "x", confirm: true }),
    /unknown argument confirm \(it takes command/,
  );
  assert.match(await server.error(SEND, { command: "a\nb", secret: true }), /no control character/);
  assert.deepEqual(server.questions, []);
});

testWith(
  [],
  "a yes that comes after a cancel, a reconnect or the limit sends nothing",
  async () => {
    using folder = scratchFolder();
    const link = join(folder.path, "port");
    const answers: ((answer: unknown) => void)[] = [];
    const onAsk = () => new Promise((resolve) => answers.push(resolve));
    await using server = await serve(scriptedBoard({}, link), ASK_ALWAYS, {
      onAsk,
      limits: { questionMs: 2000 },
    });

    const cancel = new AbortController();
    const cancelled = server.call(SEND, { command: "one" }, cancel);
    await eventually(() => answers.length === 1);
    cancel.abort();
    await assert.rejects(cancelled);

    const replugged = server.error(SEND, { command: "two" });
    await eventually(() => answers.length === 2);
    await server.board.close();
    await using returned = scriptedBoard({}, link);
    assert.match(await replugged, /not sent/);
    await eventually(async () =>
      (await server.ok("get_serial_status")).head.includes("state: open")
    );

    assert.match(await server.error(SEND, { command: "three" }), /not sent.*no answer within 2 s/);
    for (const answer of answers) answer(APPROVE);
    await delay(300);
    assert.equal(server.board.received().length + returned.received().length, 0);
  },
);

testWith([], "under risky, exactly the risky writes ask", async () => {
  let answer: unknown = { action: "decline" };
  const env = {
    SERIAL_WRITE_CONFIRM: "r3",
    SERIAL_RISKY: "selfdestruct, ^arm \\d{1,2}",
    SERIAL_CHAR_DELAY: "0",
  };
  await using server = await serve(openPty(), env, { onAsk: () => answer });
  const asks = async (command: string, eol?: string) => {
    const before = server.questions.length;
    await server.call(SEND, { command, eol, wait_ms: 0 });
    return server.questions.length > before;
  };
  for (
    const command of [
      "HELP",
      "information",
      "reboot",
      "",
      "\x03",
      "ls -l /tmp; df",
      "AT+CSQ",
      "dmesg",
    ]
  ) {
    assert.equal(await asks(command), false, command);
  }
  const risky = [
    "HELP\nFORMAT",
    "format",
    " d ",
    '{"a":1}',
    "ls; rm -rf x",
    "r'm' x",
    "sf erase 0 1000",
    "AT&F",
  ];
  for (
    const command of [...risky, "for\t", "\x1b[A", "forx\bmat", "SelfDestruct", "arm 12", "!!"]
  ) {
    assert.equal(await asks(command), true, command);
  }
  assert.deepEqual([await asks("FOR", ""), await asks("MAT"), await asks("K")], [
    false,
    true,
    false,
  ]);
  assert.deepEqual([await asks("FOR", "lf"), await asks("MAT", "cr")], [false, true]);
  const [first, second] = await Promise.all(
    ["REM", "FILE x"].map((command, at) =>
      server.call(SEND, { command, eol: at ? "lf" : "", wait_ms: 0 })
    ),
  );
  assert.deepEqual([first.isError, second.isError], [false, true]);
  await asks("x");
  for (
    const steps of [[{ send: "FOR", eol: "" }, { send: "MAT" }], [{ hex: "00" }], [{
      reset: "esp_bootloader",
    }]]
  ) {
    assert.match(await server.error("run_serial_script", { steps }), /declined/);
  }
  assert.doesNotMatch(await server.error("reset_board"), /declined/);
  assert.doesNotMatch(new TextDecoder().decode(server.board.received()), /MAT|FILE/);

  answer = APPROVE;
  assert.deepEqual([await asks("nand erase"), await asks("")], [true, true]);
});

const SECRET = "hunter2-format-S3cr3t";
const SECRET_BOARDS = {
  echoes: () => scriptedBoard({ answer: (line) => [`stored ${line}`] }),
  "echoes slowly": () => scriptedBoard({ keyMs: 90 }),
  "wraps its echo": () => echoing((typed, key) => typed.length % 8 === 0 ? `${key}\r\r\n` : key),
  "redraws at each key": () => echoing((typed) => `\r> ${typed}\x1b[0K\r\x1b[${typed.length + 2}C`),
  "logs while it is typed": () =>
    echoing((typed, key) => typed.length === 9 ? `${key}I (5) app: tick\r\n` : key),
};

function echoing(echo: (typed: string, key: string) => string) {
  const pty = openPty();
  let typed = "";
  pty.onData((bytes) => {
    for (const key of new TextDecoder().decode(bytes)) {
      pty.write(key === "\n" ? "\r\nok\r\n> " : echo(typed += key, key));
    }
  });
  pty.write("> ");
  return pty;
}

function filesIn(folder: string): string[] {
  return [...Deno.readDirSync(folder)].flatMap(({ name, isDirectory }) =>
    isDirectory ? filesIn(join(folder, name)) : [Deno.readTextFileSync(join(folder, name))]
  );
}

for (const [name, makeBoard] of Object.entries(SECRET_BOARDS)) {
  testWith([], `a secret is in no reply, file or question when the board ${name}`, async () => {
    using folder = scratchFolder();
    const env = {
      ...ASK_ALWAYS,
      SERIAL_LOG_DIR: folder.path,
      SERIAL_TEE: join(folder.path, "tee.txt"),
    };
    await using server = await serve(makeBoard(), env, { onAsk: () => APPROVE });
    const sent = await server.ok(SEND, { command: SECRET, secret: true });
    assert.equal(sent.ended, "prompt");
    assert.equal(new TextDecoder().decode(server.board.received()), `${SECRET}\n`);
    const script = await server.ok("run_serial_script", {
      steps: [{ send: `login ${SECRET}`, secret: SECRET }],
    });
    const again = await server.ok("run_serial_script", { steps: [{ send: `use ${SECRET}` }] });
    assert.match(server.questions[0], /a secret of 21 characters[^]*Risky: format/);
    await server.board.write(`config: ${SECRET.slice(0, 10)}`);
    await server.board.write(`${SECRET.slice(10)}\r\nend\r\n`);
    await server.ok("wait_for_output", { patterns: ["^end"] });
    const looks = await Promise.all(
      ["text", "escaped"].map((format) => server.ok("get_recent_logs", { format })),
    );
    await server.ok("close_serial_port");
    const seen = [
      ...[sent, script, again, ...looks].map(({ text }) => text),
      ...server.questions,
      ...filesIn(folder.path),
    ];
    for (const text of seen) assert.doesNotMatch(text, /hun|ter2|S3c|r3t/);
    assert.match(looks[0].text, /config: \*{21}\n/);
  });
}

testWith(
  [],
  "every write leaves a marker in the buffer, the history and the tee file",
  async () => {
    using folder = scratchFolder();
    const env = {
      SERIAL_LOG_DIR: join(folder.path, "logs"),
      SERIAL_TEE: join(folder.path, "tee.txt"),
      SERIAL_EXCLUDE: "TX",
    };
    await using server = await serve(scriptedBoard(), env);
    await server.ok("run_serial_script", { steps: [{ send: "help" }, { hex: "01ff" }] });
    const { text } = await server.ok("get_recent_logs");
    await server.ok("close_serial_port");
    const files = filesIn(folder.path);
    assert.equal(files.length, 2);
    for (const copy of [text, ...files]) {
      assert.match(
        copy,
        /[^|] \[TX\] help\n[^]*[^|] \[TX\] hex 01 ff/,
      );
    }
  },
);
