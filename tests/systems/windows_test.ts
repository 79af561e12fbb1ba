/** The product on the Windows build of Deno under Wine, with no SERIAL_PORT. */
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { delay } from "../../lib/common/time.ts";
import { eventually } from "../support/eventually.ts";
import { testWith } from "../support/programs.ts";
import { scriptedBoard } from "../support/scripted_board.ts";
import type { TestServer } from "../support/server.ts";
import { startWine, windowsPath, WINE_NEEDS } from "./wine/wine.ts";

const PATIENCE_MS = 120_000;
const FLOOD_LINES = 20_000;

function stateBecomes(server: TestServer, state: string) {
  return eventually(async () => {
    await delay(100);
    const { text } = await server.ok("get_serial_status");
    assert.match(text, new RegExp(`^COM7 +state: ${state}`));
  }, PATIENCE_MS);
}

async function ask(server: TestServer, command: string) {
  const args = { port: "com7", command, until: `got ${command}`, wait_ms: 40_000 };
  const { ended, text } = await server.ok("send_serial_command", args);
  assert.equal(ended, "match", text);
}

testWith(WINE_NEEDS, "on Windows, as Wine has it", async (t) => {
  await using wine = await startWine();
  await using boards = new AsyncDisposableStack();
  const plug = () => boards.use(scriptedBoard({}, wine.file("board")));
  let board = plug();
  {
    Deno.mkdirSync(wine.file("tee"));
    await using server = await wine.serve({
      SERIAL_TEE: windowsPath(wine.file("tee/log.txt")),
    });

    await t.step("COM7 is discovered and takes a command", async () => {
      assert.match((await server.ok("list_serial_ports")).text, /^COM7 +10c4:ea60 /);
      await ask(server, "hello");
      assert.deepEqual(board.commands, ["hello"]);
      // It would say so if it had to read without its thread.
      assert.equal(server.stderr(), "");
    });

    await t.step("a flood arrives whole and in order", async () => {
      const lines = Array.from(
        { length: FLOOD_LINES },
        (_, index) => `sample ${index} ${"x".repeat(40)}`,
      );
      await board.write(`\r\n${lines.join("\r\n")}\r\nflood over\r\n`);
      const wait = { patterns: ["flood over"], timeout_ms: 40_000 };
      assert.equal((await server.ok("wait_for_output", wait)).ended, "match");
      const stored = () =>
        [...Deno.readDirSync(wine.file("tee"))].flatMap(({ name }) =>
          Deno.readTextFileSync(wine.file(`tee/${name}`)).match(/sample .*x/g) ?? []
        );
      await eventually(() => stored().length >= FLOOD_LINES, PATIENCE_MS);
      assert.deepEqual(stored(), lines);
    });

    await t.step("the port comes back after a replug", async () => {
      await board.close();
      await stateBecomes(server, "waiting");
      board = plug();
      await stateBecomes(server, "open");
      await ask(server, "again");
    });

    await t.step("a second session shares the port, and takes it over", async () => {
      await using second = await wine.serve();
      await ask(second, "second");
      await ask(server, "first");
      assert.match((await second.ok("get_recent_logs")).text, /got first/);
      await server.client.close();
      await stateBecomes(second, "open");
      await ask(second, "alone");
      assert.deepEqual(board.commands, ["again", "second", "first", "alone"]);
    });
  }

  await t.step("COM7's history is there in the next run", async () => {
    await using server = await wine.serve();
    const { text } = await server.ok("query_serial_logs", { pattern: "^got ", history: true });
    assert.match(text, /got hello[^]*got alone/);
  });

  const ways = {
    "ESP-IDF's idf.py.exe": { program: "tools/idf.py.exe", shown: /idf\.py\.exe\]\[-p\]/ },
    "ESP-IDF's Python": { program: "env/Scripts/python.exe", shown: /python\.exe\]\[.*idf\.py\]/ },
    "a batch file": { program: "real.exe", shown: /real\.exe\]\[-p\]/ },
  };
  for (const [index, [way, { program, shown }]] of Object.entries(ways).entries()) {
    await t.step(`idf.py -p {port} flash starts through ${way}`, async () => {
      const file = (name: string) => wine.file(`esp idf ${index}/${name}`);
      for (const name of ["tools/idf.py", program]) {
        Deno.mkdirSync(dirname(file(name)), { recursive: true });
      }
      Deno.writeTextFileSync(file("tools/idf.py"), "#!/usr/bin/env python\n");
      Deno.copyFileSync(wine.file("flasher.exe"), file(program));
      if (program === "real.exe") {
        Deno.writeTextFileSync(file("tools/idf.py.cmd"), `@"${windowsPath(file(program))}" %*\r\n`);
      }
      await using server = await wine.serve({
        WINEPATH: windowsPath(file("tools")),
        IDF_PYTHON_ENV_PATH: windowsPath(file("env")),
        SERIAL_FLASH: 'idf.py -p {port} flash "my app"',
      });
      await stateBecomes(server, "open");
      board.commands.length = 0;
      const { head, text } = await server.ok("flash_board", { wait_ms: 100 });
      assert.match(head, /exit: 0/);
      assert.match(text, shown);
      assert.match(text, /\[-p\]\[COM7\]\[flash\]\[my app\]/);
      await stateBecomes(server, "open");
      await ask(server, "booted");
      assert.deepEqual(board.commands, ["image", "booted"]);
    });
  }
});
