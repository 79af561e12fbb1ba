import assert from "node:assert/strict";
import { openDesk, runCli } from "../../support/cli.ts";
import { testWith } from "../../support/programs.ts";
import { MAIN } from "../../support/server.ts";

Deno.test("a bad value stops start-up with a message that names it", async () => {
  const bad = { SERIAL_WRITE: "of", SERIAL_PORT: "COM4@fast", SERIAL_TOPOLOGY: "no-such-mesh" };
  for (const [variable, value] of Object.entries(bad)) {
    const { code, stdout, stderr } = await runCli([], { env: { [variable]: value } });
    assert.deepEqual([code, stdout], [2, ""]);
    assert.ok(stderr.includes(variable) && stderr.includes(value), stderr);
    assert.doesNotMatch(stderr, /\n\s+at /);
  }
});

testWith([], "an env file as Notepad saves it is obeyed, and a flag wins over it", async () => {
  await using desk = openDesk();
  const file = `${desk.folder}/lab.env`;
  const lines = ["SERIAL_WRITE=Off", "SERIAL_BAUD_RATE=9600", "SERIAL_NAMES=COM4=unused"];
  Deno.writeTextFileSync(file, `\ufeff${lines.join("\r\n")}\r\n`);
  await using server = await desk.server("alpha", {
    denoArgs: ["run", "-A", `--env-file=${file}`, MAIN],
    args: ["--names", `${desk.board.path} = SSM`],
  });
  assert.match((await server.ok("get_serial_status")).head, /^SSM .*baud: 9600/);
  assert.match(await server.error("send_serial_command", { command: "x" }), /SERIAL_WRITE is off/);
});

testWith([], "started in the home folder, even through a link, no file can be named", async () => {
  await using desk = openDesk();
  const [home, link] = [`${desk.folder}/home`, `${desk.folder}/link`];
  Deno.mkdirSync(home);
  Deno.symlinkSync(home, link);
  Deno.writeTextFileSync(`${home}/key`, "private");
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).output();
  const { denoDir } = JSON.parse(new TextDecoder().decode(stdout));
  await using server = await desk.server("alpha", {
    cwd: link,
    env: { HOME: link, DENO_DIR: denoDir },
  });
  assert.match(await server.error("get_crash_report", { elf: "key" }), /SERIAL_FILE_ROOTS/);
});
