import assert from "node:assert/strict";
import { dirname } from "node:path";
import manifest from "../../../deno.json" with { type: "json" };
import {
  isLockFree,
  isPortFree,
  linkIn,
  mcpCall,
  mcpSession,
  openDesk,
} from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { MAIN } from "../../support/server.ts";

type Desk = ReturnType<typeof openDesk>;

const LAB = ["task", "--config", `${dirname(MAIN)}/deno.json`, "lab"];
const BASE = ["--allow-env", "--allow-net=127.0.0.1"];

/** The server on a terminal, which is where Deno would prompt for a permission that it lacks. */
function onTerminal(desk: Desk, permissions: string[], env: Record<string, string> = {}) {
  const terminal = openPty();
  const script = 'exec <"$0" 2>"$0" && stty icanon -echo && exec "$@"';
  const command = ["sh", "-c", script, terminal.path, Deno.execPath(), "run", ...permissions, MAIN];
  const cli = desk.start([], {
    command,
    cwd: desk.folder,
    env: { SERIAL_PORT: "sim://esp32", SERIAL_WRITE_CONFIRM: "off", ...env },
  });
  const stderr = () => new TextDecoder().decode(terminal.received());
  const prompted = () => stderr().includes("Deno requests");
  let calls = 0;
  const until = async (seen: () => boolean) => {
    await eventually(() => prompted() || seen());
    assert.ok(!prompted(), stderr());
  };
  return {
    /** Waits for text on the terminal. */
    says: (pattern: RegExp) => until(() => pattern.test(stderr())),
    async call(name: string, args: object = {}): Promise<string> {
      if (calls === 0) await terminal.write(mcpSession());
      await terminal.write(mcpCall(++calls, name, args));
      const reply = () =>
        cli.text.stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line))
          .find(({ id }) => id === calls);
      await until(() => reply() !== undefined);
      return reply().result.content[0].text;
    },
    async [Symbol.asyncDispose]() {
      await cli[Symbol.asyncDispose]();
      await terminal.close();
    },
  };
}

testWith(
  ["flock"],
  "deno task lab runs the whole server in the folder it is started in",
  async () => {
    assert.doesNotMatch(
      manifest.tasks.lab,
      /\s-A|--allow-(all|run|sys)|--allow-(read|write|net)\s/,
    );
    await using desk = openDesk();
    const project = `${desk.folder}/my project`;
    Deno.mkdirSync(project);
    Deno.writeTextFileSync(`${project}/data.txt`, "from a file\n");
    const env = {
      SERIAL_PORT: `${desk.folder}/boa*`,
      SERIAL_TEE: `${desk.folder}/tee copies/log.txt`,
      SERIAL_NAMES: `${desk.board.path}=A`,
    };
    // An outer `deno task` leaves its own folder in this variable, and an inner one keeps it.
    const launcher = ["env", "-u", "INIT_CWD"];
    await using server = await desk.server("alpha", { launcher, denoArgs: LAB, cwd: project, env });
    desk.board.onData((bytes) => desk.board.write(bytes));

    assert.ok((await server.ok("list_serial_ports")).text.includes(desk.board.path));
    await server.ok("transfer_file", { path: "data.txt" });
    await eventually(() => new TextDecoder().decode(desk.board.received()) === "from a file\n");
    assert.match(await server.error("transfer_file", { path: MAIN }), /SERIAL_FILE_ROOTS/);
    await desk.board.write("hello\n");
    await server.ok("wait_for_output", { patterns: ["h(e)+llo"] });
    const status = (await server.ok("get_serial_status")).text;
    assert.doesNotMatch(status, /--allow|not being saved/);
    const { origin, api } = linkIn(status);
    assert.match(await (await fetch(origin)).text(), /<html/);
    assert.equal((await fetch(`${origin}/viewer/main.ts`)).status, 200);
    assert.equal((await api("topology")).status, 200);

    const command = [Deno.execPath(), ...LAB];
    assert.match((await desk.run(["release"], { command, cwd: project })).stdout, /has released/);
    assert.ok(isLockFree(desk.port) && await isPortFree(desk.board));
    assert.match(Deno.readTextFileSync(`${desk.folder}/tee copies/log.A.txt`), /hello/);
    await server.ok("open_serial_port", { port: "A" });
    const earlier = await server.ok("query_serial_logs", { pattern: "hello", history: true });
    assert.deepEqual(earlier.lines, ["hello"]);
  },
);

testWith([], "deno task lab names a bad setting, and passes a signal on", async () => {
  await using desk = openDesk();
  const command = [Deno.execPath(), ...LAB];
  const { code, stderr } = await desk.run([], { command, env: { SERIAL_BAUD: "fast" } });
  assert.equal(code, 2);
  assert.match(stderr, /"fast" for SERIAL_BAUD/);

  await using view = desk.start(["view"], { command, cwd: desk.folder });
  await view.prints(/#token=/);
  view.child.kill("SIGTERM");
  await view.ended;
  assert.ok(isLockFree(desk.port));
});

testWith([], "a remote port needs neither FFI nor files, and the viewer still works", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  listener.accept().then((connection) => connection.write(new TextEncoder().encode("remote\n")));
  await using desk = openDesk();
  await using server = onTerminal(desk, BASE, {
    SERIAL_PORT: `tcp://127.0.0.1:${listener.addr.port}`,
    SERIAL_LOG_DIR: "off",
  });
  assert.match(await server.call("wait_for_output", { patterns: ["remote"] }), /ended: match/);
  await server.call("list_serial_ports");
  const { origin, api } = linkIn(await server.call("get_serial_status"));
  assert.match(await (await fetch(origin)).text(), /<html/);
  assert.equal((await api("release", "POST")).status, 200);
  await server.says(/no other process can reach this server.*--allow-read=\S+uartlens/);
});

testWith([], "a feature that lacks its permission names the flag, and never prompts", async () => {
  await using desk = openDesk();
  const { folder } = desk;
  await using server = onTerminal(desk, [...BASE, `--allow-read=${folder}/in`], {
    SERIAL_TEE: `${folder}/tee/log.txt`,
    SERIAL_ELF: `${folder}/app.elf`,
    SERIAL_FILE_ROOTS: `${folder}/in,${folder}/closed`,
    SERIAL_FLASH: "true",
  });
  Deno.mkdirSync(`${folder}/in`);
  await server.call("wait_for_output", { patterns: ["."] });
  await server.call("query_serial_logs", { pattern: "x", history: true });
  await eventually(
    async () => /tee file is not/.test(await server.call("get_serial_status")),
    5000,
  );
  const status = await server.call("get_serial_status");
  assert.match(status, /history is not being saved.*--allow-write=\S+logs/);
  assert.match(status, /tee file is not being saved.*--allow-write=\S+tee/);

  const text = "Guru Meditation Error: Core  0 panic'ed (LoadProhibited)\nPC      : 0x400d6a37\n";
  const cases: [string, object, RegExp][] = [
    ["get_crash_report", { text }, /--allow-read=\S+app\.elf/],
    ["transfer_file", { path: `${folder}/closed/a` }, /--allow-read=\S+closed/],
    [
      "transfer_file",
      { path: `${folder}/in/a`, direction: "receive", protocol: "xmodem" },
      /--allow-write=/,
    ],
    ["flash_board", {}, /--allow-run=true/],
  ];
  for (const [tool, args, flag] of cases) assert.match(await server.call(tool, args), flag);
});

testWith([], "a port or the lock that lacks its permission names the flag", async () => {
  await using desk = openDesk({ SERIAL_LOG_DIR: "off" });
  const lockOnly = ["--allow-env", `--allow-net=127.0.0.1:${desk.port}`];
  const cases: [string[], string, RegExp][] = [
    [["--allow-env"], desk.board.path, /lock.*--allow-net=127\.0\.0\.1/],
    [BASE, desk.board.path, /--allow-ffi/],
    [[...BASE, "--allow-ffi"], desk.board.path, /--allow-read=/],
    [lockOnly, `tcp://127.0.0.1:${desk.port + 1}`, /--allow-net=127\.0\.0\.1/],
  ];
  for (const [permissions, port, flag] of cases) {
    await using server = onTerminal(desk, permissions, { SERIAL_PORT: port });
    assert.match(await server.call("get_serial_status"), flag);
    await server.call("list_serial_ports");
  }
});

testWith(
  [],
  "start-up names the flag for the settings, a rules file and the owner's token",
  async () => {
    await using desk = openDesk();
    await using bare = onTerminal(desk, []);
    await using rules = onTerminal(desk, BASE, { SERIAL_TOPOLOGY: `${desk.folder}/mesh.yaml` });
    await bare.says(/--allow-env/);
    await rules.says(/SERIAL_TOPOLOGY.*--allow-read=\S+mesh\.yaml/);

    await using owner = await desk.server("alpha");
    await owner.ok("get_serial_status");
    await using guest = onTerminal(desk, BASE);
    assert.match(await guest.call("get_serial_status"), /token.*--allow-read=/);
  },
);
