import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { PROOF_HEADER, proofOf, RUN_HEADER } from "../../../lib/host/handshake.ts";
import { isPortFree, openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { scriptedBoard } from "../../support/scripted_board.ts";
import { APPROVE, MAIN } from "../../support/server.ts";

const test = (name: string, fn: () => Promise<void>) => testWith(["flock", "script"], name, fn);
const HERE = { inProcess: true };

test("two servers command their own boards under their own gates, whichever is the host", async () => {
  for (const order of [[0, 1], [1, 0]]) {
    await using desk = openDesk();
    await using a = scriptedBoard();
    await using b = scriptedBoard();
    const onAsk = () => APPROVE;
    await using asking = await desk.server("asking", {
      ...HERE,
      onAsk,
      env: { SERIAL_PORT: a.path, SERIAL_WRITE_CONFIRM: "all" },
    });
    await using free = await desk.server("free", { ...HERE, onAsk, env: { SERIAL_PORT: b.path } });
    const pairs = [[asking, b], [free, a]] as const;
    for (const index of order) {
      await pairs[index][0].ok("send_serial_command", { command: `c${index}`, until: "got" });
    }
    for (const [server, { path: port }] of pairs) {
      for (
        const tool of ["open_serial_port", "get_recent_logs", "close_serial_port", "reset_board"]
      ) {
        await server.error(tool, { port });
      }
      await server.error("send_serial_command", { port, command: "stray" });
      assert.ok(!(await server.ok("get_serial_status")).text.includes(port));
    }
    assert.deepEqual([a.commands, b.commands], [["c0"], ["c1"]]);
    assert.deepEqual([asking.questions.length, free.questions.length], [1, 0]);
  }
});

test("eight sessions on one board each get their own answers", async () => {
  await using desk = openDesk();
  await using board = scriptedBoard();
  await using all = new AsyncDisposableStack();
  const servers = [];
  for (let index = 0; index < 8; index++) {
    servers.push(
      all.use(await desk.server(`s${index}`, { ...HERE, env: { SERIAL_PORT: board.path } })),
    );
  }
  await Promise.all(servers.map(async (server, index) => {
    for (let round = 0; round < 3; round++) {
      const command = `ask ${index}.${round}`;
      assert.deepEqual((await server.ok("send_serial_command", { command })).lines, [
        `got ${command}`,
      ]);
    }
  }));
  assert.equal(board.commands.length, 24);
});

for (const signal of ["SIGKILL", "SIGTERM"] as const) {
  test(`a wait and a tail go on through the host's ${signal} under traffic`, async () => {
    await using desk = openDesk();
    await using host = await desk.server("host");
    await using guest = await desk.server("guest", HERE);
    await host.ok("get_serial_status");
    await using tail = desk.start(["tail"]);
    let count = 0;
    const traffic = setInterval(() => desk.board.write(`tick ${++count}\n`), 5);
    try {
      await tail.prints(/tick/);
      const before = await guest.ok("get_recent_logs");
      const waiting = guest.ok("wait_for_output", { patterns: ["ready"], timeout_ms: 30_000 });
      await guest.ok("get_serial_status");
      Deno.kill(host.pid, signal);
      await tail.prints(/\[GAP\] back on.*\n(.*\n)*?tick/);
      await desk.board.write("ready\n");
      const waited = await waiting;
      assert.equal(waited.ended, "match");
      assert.match(waited.text, /\ngap.*back on/);
      assert.ok(waited.cursor > before.cursor);
      await tail.prints(/ready/);
      const ticks = [...tail.text.stdout.matchAll(/^tick (\d+)$/gm)].map(([, n]) => Number(n));
      assert.ok(ticks.every((n, at) => at === 0 || n > ticks[at - 1]), "no line comes twice");
    } finally {
      clearInterval(traffic);
    }
  });
}

test("a wait that is carried over ends as a timeout, and not as a disconnect", async () => {
  await using desk = openDesk();
  const host = await desk.server("host", HERE);
  await using guest = await desk.server("guest", HERE);
  await host.ok("get_serial_status");
  await guest.ok("get_serial_status");
  const waiting = guest.call("wait_for_output", { patterns: ["never"], timeout_ms: 1500 });
  await delay(300);
  await host[Symbol.asyncDispose]();
  assert.match((await waiting).head, /ended: timeout/);
});

test("view on a terminal stays a session, and goes on with the ports that it showed", async () => {
  await using desk = openDesk();
  await using host = await desk.server("host");
  await host.ok("get_serial_status");
  const line = `exec "${Deno.execPath()}" run -A "${MAIN}" view`;
  await using view = desk.start([], {
    command: ["script", "-qefc", line, "/dev/null"],
    env: { SERIAL_PORT: "" },
  });
  await view.prints(/Capturing/);
  Deno.kill(host.pid, "SIGKILL");
  await view.prints(/holds the ports now/);
  await eventually(async () => !await isPortFree(desk.board));
  assert.equal((await desk.run(["release"])).code, 0);
  assert.equal((await view.ended).code, 0);
  assert.ok(await isPortFree(desk.board));
});

test("two hosts never hold one port", async () => {
  await using desk = openDesk();
  await using elsewhere = openDesk({ SERIAL_PORT: desk.board.path });
  await using first = await desk.server("first", HERE);
  await using second = await elsewhere.server("second");
  await first.ok("get_serial_status");
  assert.match((await second.ok("get_serial_status")).head, /state: waiting/);
  await first.ok("close_serial_port");
  await eventually(async () => /state: open/.test((await second.ok("get_serial_status")).head));
});

test("a rules file is read by its own session, so the host needs no access to it", async () => {
  await using desk = openDesk();
  const rules = `${desk.folder}/rules.yaml`;
  const profile = new URL("../../../lib/mesh/rules/profiles/openthread.yaml", import.meta.url);
  Deno.writeTextFileSync(rules, Deno.readTextFileSync(profile));
  const denoArgs = ["run", "-A", `--deny-read=${rules}`, MAIN];
  await using host = await desk.server("host", { denoArgs, env: { SERIAL_PORT: "sim://esp32" } });
  await host.ok("get_serial_status");
  await using guest = await desk.server("guest", {
    ...HERE,
    env: { SERIAL_PORT: "sim://esp32", SERIAL_TOPOLOGY: rules },
  });
  assert.doesNotMatch((await guest.ok("get_topology")).text, /Cannot read/);
  Deno.writeTextFileSync(rules, "rules: 7");
  assert.match((await guest.ok("get_topology")).text, /rules\.yaml line 1/);
});

test("a host of another version is named, and the session opens nothing beside it", async () => {
  await using desk = openDesk();
  Deno.mkdirSync(`${desk.env.XDG_STATE_HOME}/uartlens`, { recursive: true });
  Deno.writeTextFileSync(`${desk.env.XDG_STATE_HOME}/uartlens/token`, "lasting");
  await using _host = Deno.serve(
    { hostname: "127.0.0.1", port: desk.port, onListen() {} },
    ({ url }) => {
      const proof = proofOf(
        "lasting",
        desk.port,
        "1",
        new URL(url).searchParams.get("nonce") ?? "",
      );
      const headers = { [RUN_HEADER]: "1", [PROOF_HEADER]: proof };
      return Response.json({ client: "older", pid: 7, run: "1", version: "0.0.1 link 1" }, {
        headers,
      });
    },
  );
  await using server = await desk.server("alpha", HERE);
  const told = /older \(PID 7\), which is another version.*uartlens release/;
  assert.match(await server.error("get_recent_logs"), told);
  assert.match((await desk.run(["tail"])).stderr, told);
  assert.ok(await isPortFree(desk.board));
});
