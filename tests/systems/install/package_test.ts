import assert from "node:assert/strict";
import { dirname } from "node:path";
import { VERSION } from "../../../lib/common/version.ts";
import { isPortFree, mcpSession, openDesk } from "../../support/cli.ts";
import { assertWorks, gitUrlOfCopy, succeed } from "../../support/installing.ts";
import { findProgram, testWith } from "../../support/programs.ts";
import { MAIN } from "../../support/server.ts";

const ROOT = dirname(MAIN);

/** Installs into an empty folder with empty caches, where the only runtime on PATH is Node. */
async function install(folder: string, what: string) {
  const cwd = `${folder}/user`;
  const bin = `${folder}/bin`;
  for (const path of [cwd, bin]) Deno.mkdirSync(path);
  for (const name of ["node", "npm", "npx"]) {
    Deno.symlinkSync(findProgram(name)!, `${bin}/${name}`);
  }
  const env = {
    PATH: `${bin}:/usr/bin:/bin`,
    npm_config_cache: `${folder}/npm`,
    DENO_DIR: `${folder}/building`,
  };
  await succeed([`${bin}/npm`, "install", "--prefix", cwd, "--no-audit", what], { cwd, env });
  // A project's own Deno configuration must not reach the bundle.
  Deno.writeTextFileSync(`${cwd}/deno.json`, "{ not JSON");
  const command = `${cwd}/node_modules/.bin/uartlens`;
  return { command, cwd, env: { ...env, DENO_DIR: `${folder}/deno` } };
}

async function assertInstalls(source: (folder: string) => Promise<string>) {
  await using desk = openDesk();
  const { command, cwd, env } = await install(desk.folder, await source(desk.folder));
  {
    // The launcher is given Deno's path first, which the installed command does not take.
    const launcher = [findProgram("sh")!, "-c", `exec "${command}"`];
    await using server = await desk.server("alpha", { launcher, cwd, env });
    await assertWorks(server, desk.board);
    assert.equal(server.stderr(), "");
  }
  assert.deepEqual([...Deno.readDirSync(`${env.DENO_DIR}/npm`)], [], "a start downloads nothing");
  const npx = [`${desk.folder}/bin/npx`, "--offline", "uartlens", "--version"];
  assert.equal((await succeed(npx, { cwd, env })).stdout, `${VERSION}\n`);

  const { stdout } = await succeed([command, "setup", "claude-desktop"], { cwd, env });
  const entry = JSON.parse(stdout).mcpServers.uartlens;
  for (const start of [[entry.command, ...entry.args], [command]]) {
    await using cli = desk.start([], { command: start, cwd: "/", env });
    await cli.write(mcpSession(["get_serial_status"]));
    await cli.prints(/state: open/);
    cli.child.kill("SIGTERM");
    assert.equal((await cli.ended).code, 0);
    assert.ok(await isPortFree(desk.board));
  }
}

testWith(
  ["npm", "git"],
  "the packed tarball needs only Node, and downloads nothing at a start",
  () =>
    assertInstalls(async () => {
      await succeed([Deno.execPath(), "task", "pack"], { cwd: ROOT });
      return `${ROOT}/dist/uartlens-${VERSION}.tgz`;
    }),
);

testWith(
  ["npm", "git"],
  "npm builds and installs the package from a git URL",
  () => assertInstalls(async (folder) => `git+${await gitUrlOfCopy(folder)}`),
);

testWith(["npm", "git"], "the README's global install from a git URL works", async () => {
  await using desk = openDesk();
  const env = { npm_config_prefix: `${desk.folder}/global` };
  const url = `git+${await gitUrlOfCopy(desk.folder)}`;
  await succeed(["npm", "install", "-g", "--install-links", url], { cwd: desk.folder, env });
  const launcher = ["sh", "-c", `exec "${env.npm_config_prefix}/bin/uartlens"`];
  await using server = await desk.server("alpha", { launcher, cwd: desk.folder });
  await assertWorks(server, desk.board);
});
