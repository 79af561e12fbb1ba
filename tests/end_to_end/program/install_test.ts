import assert from "node:assert/strict";
import { dirname } from "node:path";
import { VERSION } from "../../../lib/common/version.ts";
import { openDesk } from "../../support/cli.ts";
import { assertWorks, gitUrlOfCopy, succeed } from "../../support/installing.ts";
import { publishedFiles, serveJsrRegistry } from "../../support/jsr_registry.ts";
import { testWith } from "../../support/programs.ts";

const TEST_ONLY = [
  "axe-core",
  "playwright-core",
  "puppeteer-core",
  "fast-check",
  "modbus-serial",
  "crc",
];

function assertNoTestPackages(denoFolder: string) {
  const packages = [...Deno.readDirSync(`${denoFolder}/npm`)].filter((entry) => entry.isDirectory)
    .flatMap(({ name }) => [...Deno.readDirSync(`${denoFolder}/npm/${name}`)])
    .map(({ name }) => name);
  assert.ok(packages.includes("serialport"));
  assert.deepEqual(packages.filter((name) => TEST_ONLY.includes(name)), []);
}

testWith([], "the published package runs from an empty folder and an empty cache", async () => {
  const files = await publishedFiles();
  assert.deepEqual(files.filter((path) => path.startsWith("/tests/")), []);
  await using registry = serveJsrRegistry(files);
  await using desk = openDesk();
  const cwd = `${desk.folder}/empty`;
  Deno.mkdirSync(cwd);
  const env = { JSR_URL: registry.url, DENO_DIR: `${desk.folder}/cache` };
  const denoArgs = ["run", "-A", "jsr:@uartlens/mcp"];
  // The downloads may outlast an MCP client's patience.
  const { stdout } = await succeed([Deno.execPath(), ...denoArgs, "--version"], { cwd, env });
  assert.equal(stdout, `${VERSION}\n`);

  await using server = await desk.server("alpha", { denoArgs, cwd, env });
  await assertWorks(server, desk.board);
  assertNoTestPackages(env.DENO_DIR);
  assert.deepEqual([...Deno.readDirSync(cwd)], []);
});

testWith(["git"], "a clone installs with an empty cache, and runs from any folder", async () => {
  await using desk = openDesk();
  const { folder } = desk;
  await succeed(["git", "clone", await gitUrlOfCopy(folder), "uartlens"], { cwd: folder });

  const env = {
    PATH: `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}`,
    DENO_DIR: `${folder}/cache`,
    DENO_INSTALL_ROOT: `${folder}/installed`,
  };
  const inClone = { cwd: `${folder}/uartlens`, env };
  const install = "install -g -A --config deno.json -n uartlens main.ts".split(" ");
  assert.doesNotMatch((await succeed([Deno.execPath(), ...install], inClone)).stderr, /warning/i);
  const direct = await succeed([Deno.execPath(), "run", "-A", "main.ts", "--version"], inClone);
  assert.doesNotMatch(direct.stderr, /warning/i);
  assert.equal((await succeed(["git", "status", "--short"], inClone)).stdout, "");

  // The launcher is given Deno's path first, which the installed command does not take.
  const launcher = ["sh", "-c", `exec "${env.DENO_INSTALL_ROOT}/bin/uartlens"`];
  await using server = await desk.server("alpha", { launcher, cwd: folder, env });
  await assertWorks(server, desk.board);
  assertNoTestPackages(env.DENO_DIR);
});
