import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { espBoot } from "../../analysis/fed_timeline.ts";
import { crashText } from "../../support/crash_samples.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { APPROVE, type ServerOptions, startServer } from "../../support/server.ts";

const SCRIPT = "run_serial_script";

/** Of its boots, each 7th finds no network, each 20th crashes, and the 33rd hangs. */
function flakyBoard() {
  let boots = 0;
  return scriptedBoard({
    async answer() {
      const boot = ++boots;
      await delay(boot % 5 === 1 ? 30 : 0);
      if (boot === 33) return [];
      const end = boot % 20 === 0
        ? crashText("ESP32 abort")
        : boot % 7 === 0
        ? `E (${boot}) wifi: failed, reason ${200 + boot}`
        : "wifi: connected";
      return (espBoot() + end).trimEnd().split(/\r?\n/);
    },
  });
}

testWith([], "50 boots give their counts, times and one example of each failure", async () => {
  await using server = await serve(flakyBoard());
  const steps = [{ send: "go", expect: "connected", fail: "wifi: failed", timeout_ms: 1500 }];
  const { text, head } = await server.ok(SCRIPT, { steps, repeat: 50 });
  assert.equal(server.board.commands.length, 50);
  assert.match(head, /passed: 40 {2}failed: 10/);
  assert.match(text, /×7 at step 1: .*matched \(runs 7, 14, 21, 28, 35, 42, 49;[^×]*reason 207/);
  assert.match(text, /×2 at step 1: crash 1, .*abort.* \(runs 20, 40;/);
  assert.match(text, /×1 at step 1: .*did not come \(run 33;/);
  const [min, median, p95, max] =
    /×40 {2}min: (\d+) ms {2}median: (\d+) ms {2}p95: (\d+) ms {2}max: (\d+)/
      .exec(text)!.slice(1).map(Number);
  // Nine of the forty boots that pass take 30 ms or more.
  assert.ok(min <= median && median <= p95 && p95 >= 29 && p95 <= max, text);
  assert.ok(text.length < 2000, text);
});

testWith(
  [],
  "a repeat outlasts its call, with progress and then its result in status",
  async () => {
    const gate = Promise.withResolvers<void>();
    let count = 0;
    const board = scriptedBoard({
      answer: async () => ++count === 3 ? await gate.promise ?? [] : [],
    });
    await using server = await serve(board, {}, { limits: { callMs: 300 } });
    const steps = [{ send: "go", expect: "fw> $" }];
    assert.equal((await server.ok(SCRIPT, { steps, repeat: 5 })).ended, "running");
    const status = async () => (await server.ok("get_serial_status")).text;
    await eventually(async () => /run 3 of 5, 2 passed, 0 failed/.test(await status()));
    assert.match(await server.error("send_serial_command", { command: "x" }), /busy/);
    gate.resolve();
    await eventually(async () => /passed: 5 {2}failed: 0/.test(await status()));

    await server.ok(SCRIPT, { steps: [{ send: "go", delay_ms: 20 }], repeat: 10_000 });
    await server.ok("cancel_operation");
    await eventually(async () =>
      /ended: cancelled {2}passed: \d+[^]*of 10000 runs/.test(await status())
    );
  },
);

testWith([], "a script that only listens misses no line between its runs", async () => {
  await using server = await serve(scriptedBoard({ prompt: "" }));
  const running = server.ok(SCRIPT, { steps: [{ expect: "tick" }], repeat: 20 });
  await eventually(async () => /run 1 of 20/.test((await server.ok("get_serial_status")).text));
  await server.board.write("tick\r\n".repeat(20));
  assert.match((await running).head, /passed: 20 {2}failed: 0/);
});

testWith([], "a risky command that only the repeat puts together is asked about", async () => {
  const onAsk = () => ({ action: "decline" });
  await using server = await serve(scriptedBoard(), { SERIAL_WRITE_CONFIRM: "risky" }, { onAsk });
  const steps = [{ send: "se all" }, { send: "era", eol: "none" }];
  assert.match(await server.error(SCRIPT, { steps, repeat: 2 }), /declined/);
  assert.match(server.questions[0], /2 times\?[^]*Risky: erase/);
  assert.equal(server.board.receivedText(), "");
});

async function radioPair(env = {}, options: ServerOptions = {}) {
  const node = scriptedBoard({ prompt: "node> " });
  const gw = scriptedBoard({ answer: (line) => (node.log(`heard ${line}`), ["sent"]) });
  const server = await startServer({
    inProcess: true,
    ...options,
    env: {
      SERIAL_PORT: `${gw.path},${node.path}`,
      SERIAL_NAMES: `${gw.path}=gw,${node.path}=node`,
      ...env,
    },
  });
  await server.ok("get_serial_status");
  return {
    ...server,
    gw,
    node,
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      await Promise.all([gw.close(), node.close()]);
    },
  };
}

const ACROSS = [
  { port: "gw", send: "ping" },
  { port: "node", expect: "heard ping" },
  { port: "node", send: "stats" },
];

testWith([], "a script drives two boards under one question that names both", async () => {
  await using pair = await radioPair({ SERIAL_WRITE_CONFIRM: "all" }, { onAsk: () => APPROVE });
  const { text } = await pair.ok(SCRIPT, { steps: ACROSS });
  assert.match(
    text,
    /steps: 3\/3[^]*1 on gw: ping\n\| sent[^]*2 on node[^]*heard ping[^]*got stats/,
  );
  assert.deepEqual([pair.gw.commands, pair.node.commands], [["ping"], ["stats"]]);
  assert.equal(pair.questions.length, 1);
  assert.match(pair.questions[0], /^gw .* and node [^]*1\. on gw .*ping[^]*3\. on node .*stats/);
  assert.match((await pair.ok(SCRIPT, { steps: ACROSS, repeat: 5 })).head, /passed: 5/);
  assert.match(await pair.error(SCRIPT, { steps: [...ACROSS, { send: "x" }] }), /several ports/);
});

testWith([], "a risky step on the second board stops the whole script at the gate", async () => {
  const onAsk = () => ({ action: "decline" });
  await using pair = await radioPair({ SERIAL_WRITE_CONFIRM: "risky" }, { onAsk });
  const steps = [{ send: "ping" }, { port: "node", send: "erase all" }];
  assert.match(await pair.error(SCRIPT, { port: "gw", steps }), /declined/);
  assert.deepEqual([pair.gw.receivedText(), pair.node.receivedText()], ["", ""]);
});

testWith(
  [],
  "scripts that want two boards in opposite order both run, each in one piece",
  async () => {
    await using pair = await radioPair();
    const on = (ports: string[], send: string) => ({
      steps: ports.map((port) => ({ port, send })),
    });
    await Promise.all([
      pair.ok(SCRIPT, on(["gw", "node"], "a")),
      pair.ok(SCRIPT, on(["node", "gw"], "b")),
    ]);
    assert.deepEqual([pair.gw.commands, pair.node.commands], [["a", "b"], ["a", "b"]]);
  },
);
