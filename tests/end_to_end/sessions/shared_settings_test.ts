import assert from "node:assert/strict";
import { openDesk } from "../../support/cli.ts";
import { testWith } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";

type Env = Record<string, string>;

/** Two sessions on one port, and the first status that each gets once both have joined. */
async function inOrder(first: Env, second: Env) {
  const stack = new AsyncDisposableStack();
  const desk = stack.use(openDesk());
  const start = async (name: string, env: Env) =>
    stack.use(await desk.server(name, { inProcess: true, env }));
  const [alpha, beta] = [await start("alpha", first), await start("beta", second)];
  await alpha.ok("get_serial_status");
  const told = (await beta.ok("get_serial_status")).text;
  return Object.assign(stack, { alpha, beta, told });
}

testWith([], "a session's own baud rate replaces the default, whoever started first", async () => {
  const given = { SERIAL_BAUD: "9600" };
  for (const [first, second] of [[given, {}], [{}, given]]) {
    await using both = await inOrder(first, second);
    for (const text of [both.told, (await both.alpha.ok("get_serial_status")).text]) {
      assert.match(text, /baud: 9600/);
      assert.doesNotMatch(text, /not in force/);
    }
  }
});

testWith([], "a session is told once of each setting that another has decided", async () => {
  await using both = await inOrder(
    { SERIAL_BAUD: "9600", SERIAL_ENCODING: "gbk" },
    { SERIAL_BAUD: "57600", SERIAL_ENCODING: "utf-8", SERIAL_LOG_DIR: "off" },
  );
  const { alpha, beta, told } = both;
  assert.match(told, /not in force: this session's 57600 baud; the port runs at 9600/);
  assert.match(told, /not in force: this session's encoding utf-8; the port uses gbk/);
  assert.match(told, /not in force: this session's SERIAL_LOG_DIR; the port's log is stored in/);
  assert.doesNotMatch((await beta.ok("get_recent_logs")).text, /not in force/);
  assert.doesNotMatch((await beta.ok("open_serial_port", { baud: 38400 })).text, /not in force/);
  assert.match((await alpha.ok("get_recent_logs")).text, /9600 baud; the port runs at 38400/);
});

testWith([], "a link to the log folder is that folder", async () => {
  using folder = scratchFolder();
  const [logs, link] = [`${folder.path}/logs`, `${folder.path}/link`];
  Deno.mkdirSync(logs);
  Deno.symlinkSync(logs, link);
  await using both = await inOrder({ SERIAL_LOG_DIR: logs }, { SERIAL_LOG_DIR: link });
  assert.doesNotMatch(both.told, /not in force/);
});

testWith([], "a session that joins leaves the rate that a call has set", async () => {
  await using desk = openDesk();
  await using alpha = await desk.server("alpha", { inProcess: true });
  await alpha.ok("open_serial_port", { baud: 38400 });
  await using beta = await desk.server("beta", { inProcess: true, env: { SERIAL_BAUD: "9600" } });
  assert.match((await beta.ok("get_recent_logs")).text, /9600 baud; the port runs at 38400/);
});
