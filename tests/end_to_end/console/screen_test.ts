import assert from "node:assert/strict";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { SHELL_NEEDS, startShell } from "../../support/real_boards.ts";
import { serve } from "../../support/scripted_board.ts";

const SEND = "send_serial_command";
/** A call that waited for this bound would fail the test. */
const FOREVER = { wait_ms: 600_000 };

testWith(SHELL_NEEDS, "programs that fill a busybox shell's screen", async (t) => {
  await using shell = await serve(await startShell());
  const send = (command: string, eol?: string) => shell.ok(SEND, { command, eol, ...FOREVER });
  await shell.ok("wait_for_output", { patterns: ["board# "] });
  await send("printf 'alpha\\nbeta\\n' > a.txt");

  await t.step(
    "vi ends at its screen, each key at the next one, and :wq at the prompt",
    async () => {
      const opened = await send("busybox vi a.txt");
      assert.deepEqual([opened.ended, ...opened.lines.slice(0, 3)], ["idle", "alpha", "beta", "~"]);
      assert.match(opened.lines[23], /a\.txt/);
      const edited = await send("jx", "none");
      assert.deepEqual(edited.lines.slice(0, 2), ["alpha", "eta"]);
      assert.match(edited.head, /screen: row 2 column 1/);
      const left = await send(":wq");
      assert.deepEqual([left.ended, left.lines], ["prompt", []]);
      assert.deepEqual((await send("cat a.txt")).lines, ["alpha", "eta"]);
    },
  );

  await t.step("what follows a program is shown, and its status line is not", async () => {
    // less ends at the key, so a line end after it might reach the shell and bring a second prompt.
    for (const [program, key, eol] of [["vi", ":q"], ["less", "q", "none"]]) {
      await send(`seq 40 > n; busybox ${program} n; echo after`);
      const { ended, lines } = await send(key, eol);
      assert.deepEqual([ended, lines.filter(Boolean)], ["prompt", ["after"]]);
    }
  });

  await t.step("top ends at its table", async () => {
    const { ended, lines } = await send("busybox top -d 60");
    assert.deepEqual([ended, lines[0].slice(0, 4)], ["idle", "Mem:"]);
    assert.equal((await send("q", "none")).ended, "prompt");
  });

  await t.step("a script's step ends at the screen too", async () => {
    const steps = [{ send: "busybox vi a.txt", timeout_ms: 600_000 }, { send: ":q" }];
    const { head, lines } = await shell.ok("run_serial_script", { steps });
    assert.match(head, /steps: 2\/2/);
    assert.deepEqual(lines.slice(0, 3), ["alpha", "eta", "~"]);
  });

  await t.step("a pause after clear and plain lines is no screen", async () => {
    const { ended, lines } = await send("busybox clear; seq 4; sleep 0.6; echo done");
    assert.deepEqual([ended, lines.at(-1)], ["prompt", "done"]);
  });
});

testWith([], "a menu shows its choice, in the reply and as format screen", async () => {
  await using server = await serve(openPty());
  let choice = 0;
  const draw = () =>
    ["Boot", "Recovery", "Exit"].map((item, at) =>
      `\x1b[${at + 2};3H\x1b[${at === choice ? 7 : 0}m${item}\x1b[0m`
    ).join("");
  server.board.onData(() => server.board.write((choice++, draw())));
  await server.board.write(`old\r\n\x1b[2J\x1b[1;1HMenu${draw()}`);
  const look = () => server.ok("get_recent_logs", { format: "screen" });
  await eventually(async () => (await look()).text.includes("row 2 is highlighted"));
  const moved = await server.ok(SEND, { command: "j", eol: "none", ...FOREVER });
  for (const { lines, text } of [moved, await look()]) {
    assert.deepEqual(lines, ["Menu", "  Boot", "  Recovery", "  Exit"]);
    assert.match(text, /row 3 is highlighted/);
  }
});
