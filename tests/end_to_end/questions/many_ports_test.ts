import assert from "node:assert/strict";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { startServer } from "../../support/server.ts";

testWith([], "with many ports, replies keep the newest lines and the count of errors", async () => {
  await using stack = new AsyncDisposableStack();
  const boards = Array.from({ length: 40 }, () => stack.use(openPty()));
  const env = { SERIAL_PORT: boards.map(({ path }) => path).join() };
  await using server = await startServer({ inProcess: true, env });
  await server.ok("get_serial_status");
  const lines = Array.from({ length: 200 }, (_, n) => `${"abcdefg"[n % 7].repeat(60)} ${n}\r\n`);
  await boards[0].write(`${lines.join("")}error: the newest\r\n`);
  await server.ok("wait_for_output", { port: boards[0].path, patterns: ["newest"], since: 0 });
  const { text } = await server.ok("get_recent_logs", { port: "*" });
  assert.match(text, /earlier lines did not fit[^]*the newest$/);
  assert.match((await server.ok("summarize_logs", { port: "*" })).text, /errors: 1\b/);

  for (const board of boards) await board.write(lines.slice(0, 9).join(""));
  await boards[7].write("the pump is ready\r\n");
  const waited = await server.ok("wait_for_output", { port: "*", patterns: ["ready"] });
  assert.match(waited.text, /\| the pump is ready$/m);
  assert.doesNotMatch(waited.text, /did not fit/);
});
