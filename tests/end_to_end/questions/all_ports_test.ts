import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { crashText } from "../../support/crash_samples.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { serve } from "../../support/scripted_board.ts";
import { startServer } from "../../support/server.ts";

async function twoBoards() {
  const boards = { gw: openPty(), node: openPty() };
  const server = await startServer({
    inProcess: true,
    env: {
      SERIAL_PORT: `${boards.gw.path},${boards.node.path}`,
      SERIAL_NAMES: `${boards.gw.path}=gw,${boards.node.path}=node`,
    },
  });
  await server.ok("get_serial_status");
  return {
    ...server,
    ...boards,
    /** Each line has arrived, at a time of its own, before the next is written. */
    async say(...lines: string[]) {
      for (const line of lines) {
        const [port, ...words] = line.split(" ");
        const count = async () =>
          (await server.ok("query_serial_logs", { port, pattern: "." })).cursor;
        const before = await count();
        await boards[port as "gw"].write(`${words.join(" ")}\r\n`);
        await eventually(async () => await count() > before);
        await delay(2);
      }
    },
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      await Promise.all([boards.gw.close(), boards.node.close()]);
    },
  };
}

const said = ({ text }: { text: string }) =>
  [...text.matchAll(/^(gw|node) [\d :.>-]*\| (.*)$/gm)].map(([, port, line]) => `${port} ${line}`);
const TALK = [
  "gw ping 1",
  "node got 1",
  "node ack 1",
  "gw ping 2",
  "node error: lost 2",
  "gw retry",
];

testWith([], "* reads, searches and sums up every port in order of time", async () => {
  await using server = await twoBoards();
  await server.say(...TALK);
  const port = "*";
  assert.deepEqual(said(await server.ok("get_recent_logs", { port })), TALK);
  assert.deepEqual(said(await server.ok("get_recent_logs", { port, lines: 2 })), TALK.slice(4));
  const page = await server.ok("get_recent_logs", { port, from: "1m", lines: 4 });
  const from = /from=([^\s,]+)/.exec(page.text)![1];
  assert.match(page.head, /more: 2/);
  assert.deepEqual(
    [...said(page), ...said(await server.ok("get_recent_logs", { port, from }))],
    TALK,
  );

  const found = await server.ok("query_serial_logs", { port, pattern: "2" });
  assert.deepEqual(said(found), TALK.slice(3, 5));
  assert.match(found.head, /matches: 2 .*1 on gw, 1 on node/);
  const newest = await server.ok("query_serial_logs", { port, pattern: "\\d", max_results: 1 });
  assert.deepEqual(said(newest), [TALK[4]]);
  const values = await server.ok("query_serial_logs", { port, value: "(\\d)" });
  assert.match(values.text, /^gw .*count: 2[^]*\nnode .*count: 3/);
  const { text } = await server.ok("summarize_logs", { port });
  assert.match(text, /\ngw .*lines: 3 .*errors: 0[^]*\nnode .*lines: 3[^]*error: lost 2/);
  assert.match(await server.error("get_recent_logs", { port, since: 2 }), /one port/);
});

testWith([], "waits on * take the matches of all ports one by one, earliest first", async () => {
  await using server = await twoBoards();
  const wait = (timeout_ms = 5000) =>
    server.ok("wait_for_output", { port: "*", patterns: ["ready"], timeout_ms });
  await server.say("gw starting", "node ready", "gw ready");
  const first = await wait();
  assert.match(first.head, /^node .*ended: match/);
  assert.deepEqual(said(first), ["gw starting", "node ready"]);
  assert.deepEqual(said(await wait()), ["gw ready"]);
  assert.equal((await wait(20)).ended, "timeout");
  const pending = wait();
  await server.node.write(crashText("ESP32 abort"));
  assert.match((await pending).text, /^node .*ended: crash[^]*abort/);
});

testWith(
  [],
  "a wait that matches after a long boot shows the match, the errors and a count",
  async () => {
    await using server = await serve(openPty());
    const word = (n: number) => (n * 2654435761 % 2 ** 32).toString(26).replace(/\d/g, "x");
    const boot = Array.from(
      { length: 150 },
      (_, n) => `[    ${n}.000100] ${word(n)}: ${word(n + 500)} is up`,
    );
    boot[40] = "[   40.000100] mmc0: error -110 whilst initialising SD card";
    await server.board.write(`${boot.join("\r\n")}\r\nbox login: `);
    const { text, lines, cursor } = await server.ok("wait_for_output", { patterns: ["login:"] });
    assert.deepEqual([lines[0], lines.at(-1), cursor], [boot[40], "box login: ", 150]);
    assert.match(text, new RegExp(`${151 - lines.length} left out; get_recent_logs since=0`));
    assert.ok(text.length < 1000, text);
  },
);

testWith([], "a reply about every port tells each one's news, once", async () => {
  await using server = await twoBoards();
  const query = () => server.ok("query_serial_logs", { port: "*", pattern: "never said" });
  await server.node.write(crashText("ESP32 abort"));
  await eventually(async () => assert.match((await query()).text, /\nnode crash 1 .*abort/));
  assert.doesNotMatch((await query()).text, /crash/);
});

testWith([], "a step whose arguments are null or empty goes to the script's port", async () => {
  await using server = await twoBoards();
  const steps = [{ port: "", hex: "01", send: null }, { port: null, hex: "02", expect: null }];
  await server.ok("run_serial_script", { port: "node", steps });
  await eventually(() => server.node.received().join() === "1,2");
});
