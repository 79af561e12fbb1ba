import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { linkIn, openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { SHELL_NEEDS, startShell } from "../../support/real_boards.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { APPROVE, type TestServer } from "../../support/server.ts";
import { fileFolder } from "../data/transfer_support.ts";

const SEND = "send_serial_command";
const SECRET = "hunter2-key";
const STARS = "*".repeat(SECRET.length);
const ASKING = [{ SERIAL_WRITE_CONFIRM: "all" }, { onAsk: () => APPROVE }] as const;

/** The questions, the raw bytes and every stored file. It closes the port. */
async function everything(server: TestServer) {
  const raw = await server.ok("get_recent_logs", { format: "escaped" });
  await server.ok("close_serial_port");
  const files = readdirSync(server.logFolder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
  assert.match(files.join(), /\[TX\]/);
  return [...server.questions, raw.text, ...files].join("\n");
}

testWith(SHELL_NEEDS, "what is typed at a password prompt is a secret by default", async () => {
  await using shell = await serve(await startShell(), ...ASKING);
  await shell.ok("wait_for_output", { patterns: ["board# "] });
  const asking = (prompt: string, flag: string) =>
    `read ${flag} -p '${prompt}' p; echo; echo n=\${#p}`;
  await shell.ok(SEND, { command: asking("Password: ", "-s"), until: "^Password: " });
  assert.ok((await shell.ok(SEND, { command: SECRET })).lines.includes("n=11"));
  const script = await shell.ok("run_serial_script", {
    steps: [
      { send: asking("Enter PIN> ", ""), expect: "^Enter PIN> " },
      { send: "907153", expect: "n=6" },
    ],
  });
  await shell.ok(SEND, { command: "echo plain" });
  const seen = script.text + await everything(shell);
  assert.doesNotMatch(seen, /hunter|9071/);
  assert.match(seen, /\[TX\] echo plain/);
});

testWith(
  [],
  "a password prompt counts also under kernel messages, and other text does not",
  async () => {
    await using server = await serve(openPty());
    const outputs = {
      "Password: [   12.000000] eth0: up\r\n[   12.100000] eth1: up\r\n": "*****",
      "[sudo] password for pi: ": "*****",
      "\r\nWrong password\r\nfw> ": "word2",
      "\r\npassword: set\r\n": "word3",
      "Enter pin number: ": "word4",
    };
    for (const [index, [output, marker]] of Object.entries(outputs).entries()) {
      const { cursor } = await server.ok("get_recent_logs");
      await server.board.write(output);
      const raw = async () =>
        (await server.ok("get_recent_logs", { format: "hex" })).lines.join(" ");
      await eventually(async () =>
        (await raw()).replaceAll(" ", "").endsWith(Buffer.from(output).toString("hex"))
      );
      await server.ok(SEND, { command: `word${index}`, wait_ms: 0 });
      const { text } = await server.ok("get_recent_logs", { since: cursor });
      assert.ok(text.includes(`[TX] ${marker}`), text);
    }
  },
);

testWith([], "a secret that only a later step marks is masked from the first", async () => {
  await using server = await serve(scriptedBoard(), ...ASKING);
  const steps = [{ send: `check ${SECRET}` }, { send: `set ${SECRET}`, secret: SECRET }];
  const { text } = await server.ok("run_serial_script", { steps });
  assert.doesNotMatch(text + await everything(server), /hunter/);
});

testWith([], "a script's question shows no password that a prompt will ask for", async () => {
  await using server = await serve(openPty(), ASKING[0], { onAsk: () => ({ action: "decline" }) });
  async function questionFor(...steps: object[]) {
    await server.error("run_serial_script", { steps });
    return server.questions.at(-1)!;
  }
  async function prompt(text: string) {
    await server.board.write(`\r\n${text}`);
    await server.ok("wait_for_output", { patterns: [text] });
  }
  const [root, password] = [{ send: "root" }, { send: SECRET }];
  const hides = async (...steps: object[]) =>
    assert.doesNotMatch(await questionFor(...steps), /hunter/);
  const shows = async (...steps: object[]) => assert.match(await questionFor(...steps), /hunter/);
  await shows(root, password);
  await hides({ expect: "Password:" }, { delay_ms: 5 }, password);
  await hides({ expect: "[Pp]assword for .*:" }, password);
  await hides({ expect: "login: $" }, root, password);
  await hides({ send: "su" }, password);
  await shows({ send: "su", expect: "# " }, password);
  await shows({ send: "su" }, { send: `cat ${SECRET}` });
  assert.match(await questionFor({ send: "su" }, { send: "poweroff" }), /2\. send "poweroff/);
  await shows({ send: `su\ncat ${SECRET}` });
  await hides({ send: `su\n${SECRET}` });
  await shows({ send: "su" }, { send: `./${SECRET}` });
  await shows({ send: "su" }, { ...password, secret: false });
  await prompt("box login: ");
  await hides(root, password);
  await shows({ reset: "auto" }, root, password);
  await prompt("New password: ");
  await hides({ delay_ms: 5 }, password);
  await hides(password, password);
  await shows({ send: `pass\ncat ${SECRET}` });
});

testWith([], "what a question hid as a password is never run as a command", async () => {
  const run = async (server: TestServer, first: object) =>
    await server.call("run_serial_script", { steps: [first, { send: "selftest" }] });
  await Promise.all([{ send: "su" }, { send: "show password", expect: "password" }].map(
    async (first) => {
      await using server = await serve(scriptedBoard(), ...ASKING);
      assert.match((await run(server, first)).text, /no password prompt came/);
      assert.doesNotMatch(server.questions[0], /selftest/);
      assert.deepEqual(server.board.commands, [first.send]);
    },
  ));
  await using unasked = await serve(scriptedBoard());
  await run(unasked, { send: "su" });
  assert.deepEqual(unasked.board.commands, ["su", "selftest"]);
});

testWith([], "a password whose prompt goes away before the yes is not sent", async () => {
  const board = scriptedBoard({ prompt: "Password: " });
  await using server: TestServer = await serve(board, ASKING[0], {
    async onAsk() {
      await board.write("\r\ntimed out\r\nfw> ");
      await server.ok("wait_for_output", { patterns: ["fw> "] });
      return APPROVE;
    },
  });
  await server.ok("wait_for_output", { patterns: ["Password: "] });
  assert.match(await server.error(SEND, { command: SECRET }), /the prompt for one has gone/);
  assert.deepEqual([server.questions.length, board.commands], [1, []]);
});

testWith([], "an empty secret is refused, and a declined one masks nothing", async () => {
  await using server = await serve(scriptedBoard(), ASKING[0], {
    onAsk: () => ({ action: "decline" }),
  });
  assert.match(await server.error(SEND, { command: SECRET, secret: "" }), /secret is empty/);
  await server.error("run_serial_script", { steps: [{ send: "alarm", secret: true }] });
  await server.board.write("alarm\r\n");
  assert.equal((await server.ok("wait_for_output", { patterns: ["alarm"] })).ended, "match");
});

testWith([], "a raw transfer's echo does not show a secret", async () => {
  using host = fileFolder();
  Deno.writeTextFileSync(`${host.path}/a.conf`, `psk=${SECRET}\n`);
  await using server = await serve(scriptedBoard(), host.env);
  await server.ok(SEND, { command: SECRET, secret: true });
  const { text } = await server.ok("transfer_file", { path: "a.conf" });
  assert.ok(text.includes(`psk=${STARS}`) && !text.includes("hunter"), text);
});

testWith([], "a secret holds on other ports, for other sessions, and after a release", async () => {
  await using other = openPty();
  await using desk = openDesk({ SERIAL_CHAR_DELAY: "0" });
  const inProcess = true;
  await using alpha = await desk.server("alpha", { inProcess });
  await alpha.ok(SEND, { command: SECRET, secret: true, wait_ms: 0 });
  await using beta = await desk.server("beta", { inProcess, env: { SERIAL_PORT: other.path } });
  let round = 0;
  async function assertMasked(server: TestServer, board: typeof other) {
    await server.ok("open_serial_port", { port: board.path });
    await board.write(`${++round}: ${SECRET};\r\n`);
    const { lines } = await server.ok("wait_for_output", { patterns: [`^${round}: `] });
    assert.equal(lines.at(-1), `${round}: ${STARS};`);
  }
  await assertMasked(beta, other);
  for (const [server, board] of [[alpha, desk.board], [beta, other]] as const) {
    const { api } = linkIn((await alpha.ok("get_serial_status")).text);
    await (await api("release", "POST")).body?.cancel();
    await eventually(async () => (await server.call("get_recent_logs")).text.includes("released"));
    await assertMasked(server, board);
  }
});

testWith([], "a PIN changes no crash address and no binary answer", async () => {
  const crash = [
    "Guru Meditation Error: Core  0 panic'ed (LoadProhibited). Exception was unhandled.",
    "Backtrace: 0x400d1234:0x3ffb1234 0x400d5678:0x3ffb0010",
    "Rebooting...",
  ];
  await using server = await serve(scriptedBoard({ echo: "line", answer: () => crash }));
  await server.ok(SEND, { command: "pin 1234", secret: "1234" });
  assert.match((await server.ok("get_crash_report")).text, /0x400d1234/);
  assert.doesNotMatch((await server.ok("get_recent_logs")).text, /pin 1234/);

  let answer = "aa0431323334";
  server.board.onData(() => server.board.write(Buffer.from(answer, "hex")));
  const protocol = "{endian: big, fields: [{name: a, type: u16}, {name: n, type: u32}]}";
  const exchange = async () => (await server.ok("exchange_bytes", { hex: "01", protocol })).text;
  assert.match(await exchange(), /n: 825373492/);
  // Here it may well be the PIN, so no number is made of the stars.
  answer = "703d31323334";
  const text = await exchange();
  assert.ok(/equal a secret/.test(text) && !/\| n:/.test(text), text);
});

testWith([], "a slow echo of the next command keeps its letters", async () => {
  await using server = await serve(scriptedBoard({ keyMs: 60 }));
  await server.ok(SEND, { command: "stout", secret: true });
  await server.ok(SEND, { command: "status" });
  const { lines } = await server.ok("get_recent_logs");
  assert.deepEqual(lines.slice(0, 4), ["fw> *****", "got *****", "fw> status", "got status"]);
});
