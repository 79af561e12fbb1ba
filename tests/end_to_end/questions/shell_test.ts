import assert from "node:assert/strict";
import { join } from "node:path";
import { argumentsIn } from "../../../lib/cli/typed_arguments.ts";
import { toolNamed } from "../../../lib/tools/all_tools.ts";
import { inputSchemaOf } from "../../../lib/tools/arguments.ts";
import { openDesk, runCli, startCli } from "../../support/cli.ts";
import { crashText } from "../../support/crash_samples.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { scriptedBoard } from "../../support/scripted_board.ts";
import { MAIN, startServer } from "../../support/server.ts";

Deno.test("words become the types that the tool's schema names", () => {
  const read = (tool: string, ...words: string[]) =>
    argumentsIn(words, inputSchemaOf(toolNamed(tool)));
  assert.deepEqual(
    read(
      "wait_for_output",
      "patterns=[A-Z]+=1",
      'patterns=["a", "1"]',
      "Timeout-MS=1e3",
      "literal=No",
    ),
    { patterns: ["[A-Z]+=1", "a", "1"], timeout_ms: 1000, literal: false },
  );
  assert.deepEqual(read("send_serial_command", "command=007", "secret=true"), {
    command: "007",
    secret: true,
  });
  assert.deepEqual(read("run_serial_script", "steps=[{hex: 0102, delay_ms: 5}, {reset: AUTO}]"), {
    steps: [{ hex: "0102", delay_ms: 5 }, { reset: "auto" }],
  });
  assert.throws(() => read("get_recent_logs", "lines"), /NAME=VALUE/);
  assert.throws(() => read("get_recent_logs", "lines=1", "lines=2"), /twice/);
});

testWith([], "call waits hours for new output under a host, and exits by the result", async () => {
  await using desk = openDesk();
  await using host = await desk.server("editor", { inProcess: true, limits: { callMs: 200 } });
  await host.ok("get_serial_status");
  await desk.board.write("old panic\r\n");
  await eventually(async () => (await host.ok("get_recent_logs")).lines.length === 1);
  const missed = await desk.run(["call", "wait_for_output", "patterns=panic", "timeout_ms=400"]);
  assert.deepEqual([missed.code, /ended: timeout/.test(missed.stdout)], [1, true]);

  await using cli = desk.start([
    "call",
    "wait_for_output",
    "patterns=panic",
    "timeout_ms=28800000",
  ]);
  const panics = setInterval(() => desk.board.write("new panic\r\n"), 100);
  const { code, stdout } = await cli.ended.finally(() => clearInterval(panics));
  assert.deepEqual([code, /ended: match[^]*\| new panic/.test(stdout)], [0, true], stdout);
  const crashes = setInterval(() => desk.board.write(crashText("ESP32 abort")), 100);
  const crashed = await desk.run(["call", "send_serial_command", "command=go", "idle_ms=9000"], {
    env: { SERIAL_WRITE_CONFIRM: "off" },
  }).finally(() => clearInterval(crashes));
  assert.deepEqual([crashed.code, /ended: crash/.test(crashed.stdout)], [1, true], crashed.stdout);
  const read = await desk.run(["call", "query_serial_logs", "pattern=old"]);
  assert.match(read.stdout, /matches: 1/);
  const wrong = await desk.run(["call", "get_recent_logs", "lines=many"]);
  assert.deepEqual([wrong.code, /lines: .*expected number/.test(wrong.stdout)], [1, true]);
});

testWith(["script"], "call asks on the terminal, and sends only after a yes", async () => {
  await using board = scriptedBoard();
  const line = `${Deno.execPath()} run -A ${MAIN} call send_serial_command command='erase all'`;
  for (const [answer, code, commands] of [["n", 1, []], ["y", 0, ["erase all"]]] as const) {
    const command = ["script", "--quiet", "--return", "--command", line, "/dev/null"];
    await using cli = startCli([], { command, env: { SERIAL_PORT: board.path } });
    await cli.prints(/erase all[^]*Risky[^]*\[y\/N\]/);
    await cli.write(`${answer}\r`);
    assert.deepEqual([(await cli.ended).code, board.commands], [code, commands]);
  }
});

testWith(["python3"], "run makes each file a JUnit test case, and passes the gate", async () => {
  using folder = scratchFolder();
  await using board = scriptedBoard({ answer: (line) => [`<got> & "${line}" \x01 ]]>`] });
  const files = {
    "pass.yaml": "\ufeffSteps:\r\n  - send: no\r\n    expect: got\r\nrepeat: 2\r\n",
    "fail.json": JSON.stringify({ steps: [{ send: "010", expect: "never", timeout_ms: 300 }] }),
    "typo.yaml": "steps:\n  - send: a\n  - sned: b\n",
    "risky.yaml": "- send: erase all\n",
  };
  for (const [name, text] of Object.entries(files)) {
    Deno.writeTextFileSync(join(folder.path, name), text);
  }
  const options = {
    cwd: folder.path,
    env: { SERIAL_PORT: board.path, SERIAL_WRITE_CONFIRM: "risky", BROWSER: "false" },
  };
  const all = await runCli(["run", ...Object.keys(files), "--junit", "out/r.xml"], options);
  assert.deepEqual([all.code, board.commands], [1, ["no", "no", "010"]], all.stdout);
  const parser = `import sys, json, xml.etree.ElementTree as tree
print(json.dumps([[c.get("name")] + [f.get("message") for f in c.findall("failure")]
  for c in tree.parse(sys.argv[1]).iter("testcase")]))`;
  const { stdout } = await new Deno.Command("python3", {
    args: ["-c", parser, join(folder.path, "out/r.xml")],
  }).output();
  const [pass, fail, typo, risky] = JSON.parse(new TextDecoder().decode(stdout));
  assert.deepEqual([pass, fail], [["pass.yaml"], [
    "fail.json",
    "step 1 failed: /never/ did not come",
  ]]);
  assert.match(typo[1], /typo.yaml line 3: .*sned/);
  assert.match(risky[1], /not sent/);
  const slip = await runCli(["run", "--junit", "pass.yaml", "fail.json"], options);
  assert.match(slip.stderr, /pass.yaml names a script/);
  assert.equal(slip.code, 2, "a mistyped command is no failed test");
  assert.equal((await runCli(["run", "pass.yaml"], options)).code, 0);
});

testWith([], "a risky command is asked about also when two processes send its halves", async () => {
  await using board = scriptedBoard();
  using folder = scratchFolder();
  const env = {
    SERIAL_PORT: board.path,
    SERIAL_LOG_DIR: folder.path,
    SERIAL_WRITE_CONFIRM: "risky",
    BROWSER: "false",
  };
  const send = async (args: object) => {
    await using server = await startServer({ inProcess: true, env });
    return (await server.call("send_serial_command", { ...args })).text;
  };
  for (const command of ["ls 2>/dev/null", "help"]) await send({ command });
  await send({ command: "era", eol: "none", wait_ms: 0 });
  assert.match(await send({ command: "se all" }), /not sent/);
  assert.deepEqual(board.commands, ["ls 2>/dev/null", "help"]);
});
