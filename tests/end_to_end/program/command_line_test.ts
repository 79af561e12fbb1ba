import assert from "node:assert/strict";
import { flagOf, SETTINGS } from "../../../lib/config/settings_table.ts";
import { VERSION } from "../../../lib/common/version.ts";
import { isLockFree, isPortFree, openDesk, runCli, startCli } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";

const test = (name: string, fn: () => Promise<void>) => testWith(["flock"], name, fn);
const LINK = /http:\S+\n/;

Deno.test("--help names every command and setting, and works beside a bad setting", async () => {
  const { code, stdout } = await runCli(["--help"], { env: { SERIAL_BAUD: "fast" } });
  assert.equal(code, 0);
  for (const name of ["ports", "view", "tail", "lend", "release", "doctor", "--demo"]) {
    assert.match(stdout, new RegExp(`^  ${name} `, "m"));
  }
  for (const { variables } of Object.values(SETTINGS)) {
    assert.ok(stdout.includes(`--${flagOf(variables[0])} VALUE  ${variables.join(", ")}`));
  }
  assert.equal((await runCli(["--version"])).stdout, `${VERSION}\n`);
});

Deno.test("a mistake on the command line is named in one line, with exit code 2", async () => {
  const mistakes: [string[], string][] = [
    [["tial"], 'Unknown command "tial"'],
    [["constructor"], "Unknown command"],
    [["release", "now"], 'Unexpected argument "now"'],
    [["--buad=9600"], "Unknown flag --buad"],
    [["-x"], "Unknown flag -x"],
    [["--baud"], "--baud needs a value"],
    [["--write", "--demo"], "--write needs a value"],
    [["--demo=off"], "--demo takes no value"],
    [["--", "--write=off"], "Only lend"],
    [["view", "--loopback", "COM4"], "Only doctor"],
    [["tail", "--baud", "-1"], "SERIAL_BAUD"],
  ];
  for (const [args, problem] of mistakes) {
    const { code, stdout, stderr } = await runCli(args);
    assert.deepEqual([code, stdout, stderr.split("\n").length], [2, "", 2], stderr);
    assert.ok(stderr.includes(problem), stderr);
  }
});

test("view captures with no client, a second view prints its link, and release ends it", async () => {
  await using desk = openDesk();
  assert.match((await desk.run(["release"])).stdout, /No server/);
  await using view = desk.start(["view"]);
  await view.closeStdin();
  const [url] = await view.prints(LINK);
  assert.match(await (await fetch(url)).text(), /<html/);
  const second = (await desk.run(["view"])).stdout;
  assert.ok(LINK.test(second) && second !== url, second);

  await using agent = await desk.server("alpha");
  await desk.board.write("hello\n");
  await agent.ok("wait_for_output", { patterns: ["hello"] });
  await agent.ok("send_serial_command", { command: "x", wait_ms: 0 });
  assert.match((await desk.run(["release"])).stdout, /uartlens view.* has released/);
  assert.ok(isLockFree(desk.port) && await isPortFree(desk.board));
  assert.equal((await view.ended).code, 0);
});

testWith([], "view --demo shows simulated boards, and Ctrl-C ends it", async () => {
  await using view = startCli(["view", "--demo"]);
  await view.prints(LINK);
  await using tail = startCli(["tail"], { env: view.env });
  await Promise.all([tail.prints(/^PUMP-ESP \| /m), tail.prints(/^PUMP-NRF \| /m)]);
  for (const { child, ended } of [view, tail]) {
    child.kill("SIGINT");
    assert.equal((await ended).code, 0);
  }
  assert.ok(isLockFree(Number(view.env.SERIAL_WEB)));
});

Deno.test("view says so when SERIAL_WEB is off", async () => {
  const { code, stderr } = await runCli(["view", "night.log", "--web=off"]);
  assert.equal(code, 1);
  assert.match(stderr, /SERIAL_WEB is off/);
});

test("tail sets the rate after an alias too, and says when another session's rate holds", async () => {
  await using desk = openDesk();
  const env = { SERIAL_NAMES: `${desk.board.path}=pump` };
  await using server = await desk.server("alpha", { env, inProcess: true });
  const status = async () => (await server.ok("get_serial_status")).head;
  assert.match(await status(), /baud: 115200/);
  await using first = desk.start(["tail", "pump@9600"], { env });
  await eventually(async () => assert.match(await status(), /baud: 9600/));
  await using second = desk.start(["tail", `${desk.board.path}@57600`], { env });
  await second.prints(/57600 baud; the port runs at 9600/, "stderr");
  assert.doesNotMatch(first.text.stderr, /not in force/);
});

test("tail alone shows a prompt once, and no byte that a terminal would obey", async () => {
  await using desk = openDesk({ SERIAL_PORT: "", SERIAL_IGNORE: "" });
  await using tail = desk.start(["tail", `${desk.board.path}@9600`]);
  await eventually(async () => !await isPortFree(desk.board));
  // Opening a port drops what was waiting in it.
  await eventually(() => desk.board.write("awake\n").then(() => tail.text.stdout !== ""));
  await desk.board.write(
    "\x1b]0;title\x07\x1b]52;c;aGk=\x07\x1b[31mred\x1b[6n\x07\u009b2J\u202eend\n",
  );
  await desk.board.write("=> \x1b[6n");
  await tail.prints(/=> $/);
  await desk.board.write("help\r\nlast words\x05");
  await tail.prints(/last words/);
  tail.child.kill("SIGINT");
  const { code, stdout } = await tail.ended;
  assert.equal(code, 0);
  assert.match(stdout, /\nred.*end\n=> help\nlast words.*\n/);
  assert.doesNotMatch(stdout, /[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|title/);
  assert.ok(isLockFree(desk.port) && await isPortFree(desk.board));
  assert.equal(desk.board.received().length, 0);
});

test("tail follows through the owner, by alias or all ports, and ends at a release", async () => {
  await using desk = openDesk();
  await using second = openPty();
  await using owner = await desk.server("alpha", {
    env: {
      SERIAL_PORT: `${desk.board.path},${second.path}`,
      SERIAL_NAMES: `${desk.board.path}=A,${second.path}=B`,
    },
  });
  await owner.ok("get_serial_status");
  await desk.board.write("earlier\n");
  await using one = desk.start(["tail", "a"]);
  await using all = desk.start(["tail"], { env: { SERIAL_PORT: "" } });
  await Promise.all([one.prints(/^earlier\n/), all.prints(/^A \| earlier\n/)]);
  await second.write("other\n");
  await owner.ok("send_serial_command", {
    port: "A",
    command: "hunter2",
    secret: true,
    wait_ms: 0,
  });
  await Promise.all([one.prints(/\[TX\]/), all.prints(/^B \| other\n/m)]);

  const unknown = await desk.run(["tail", "C"]);
  assert.equal(unknown.code, 1);
  assert.match(unknown.stderr, /No port is called "C".*A \(/);
  await desk.run(["release"]);
  const { code, stdout, stderr } = await one.ended;
  assert.equal(code, 0);
  assert.doesNotMatch(stdout, /other|hunter2/);
  assert.match(stderr, /released/);
  assert.ok(await isPortFree(desk.board), "it does not take the port from the person");
});

test("tail ends quietly when its pipe is closed, and frees the port", async () => {
  await using desk = openDesk();
  await using tail = desk.start(["tail"], { rawStdout: true });
  await tail.child.stdout.cancel();
  const printing = setInterval(() => desk.board.write("tick\n"), 20);
  const { code, stderr } = await tail.ended.finally(() => clearInterval(printing));
  assert.deepEqual([code, stderr], [0, ""]);
  assert.ok(isLockFree(desk.port) && await isPortFree(desk.board));
});

test("tail counts the lines that a slow reader misses, also at the end of a flood", async () => {
  await using desk = openDesk({ SERIAL_LOG_DIR: "off" });
  await using tail = desk.start(["tail"], { rawStdout: true });
  await eventually(async () => !await isPortFree(desk.board));
  await using agent = await desk.server("alpha");
  await agent.ok("get_serial_status");
  const count = 12_000;
  await desk.board.write(`${"x".repeat(999)}\n`.repeat(count));
  await eventually(async () => (await agent.ok("get_serial_status")).text.includes(`${count}`));
  let text = "";
  for await (const part of tail.child.stdout.pipeThrough(new TextDecoderStream())) {
    text += part;
    if (text.slice(-10).endsWith("too slow\n")) break;
  }
  const skipped = Number(/\[GAP\] (\d+) lines skipped/.exec(text)![1]);
  assert.equal(text.match(/^x/gm)!.length + skipped, count);
});

test("tail keeps to SERIAL_PORT, and waits for a port that is not there yet", async () => {
  await using desk = openDesk();
  await using outside = openPty();
  const refused = await desk.run(["tail", outside.path]);
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /SERIAL_PORT/);

  const link = `${desk.folder}/later`;
  await using tail = desk.start(["tail"], { env: { SERIAL_PORT: link } });
  await tail.prints(/Waiting for it/, "stderr");
  await using later = openPty({ link });
  await eventually(() => later.write("here\n").then(() => tail.text.stdout.includes("here\n")));
});
