/** Other projects' own checks of what uartlens publishes. */
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { succeed } from "../../support/installing.ts";
import { testWith } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { MAIN } from "../../support/server.ts";

const ROOT = dirname(MAIN);

/** Installs an npm package, and runs one of its files with a home folder of its own. */
async function runTool(name: string, runtime: string[], file: string, args: string[]) {
  using folder = scratchFolder();
  const cwd = folder.path;
  await succeed(["npm", "install", "--prefix", cwd, "--no-audit", "--ignore-scripts", name], {
    cwd,
  });
  const env = { HOME: cwd, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  const command = [...runtime, `${cwd}/node_modules/${file}`, ...args];
  const { stdout, stderr } = await succeed(command, { cwd, env });
  return stdout + stderr;
}

testWith(["npm"], "mcpb accepts the bundle's manifest", async () => {
  const args = ["validate", `${ROOT}/packaging/manifest.json`];
  assert.match(await runTool("@anthropic-ai/mcpb@2.1.2", [], ".bin/mcpb", args), /passes/);
});

testWith(["npm"], "Claude Code accepts the plugin, with its server and its skill", async () => {
  const output = await runTool(
    "@anthropic-ai/claude-code@2.1.358",
    ["node"],
    "@anthropic-ai/claude-code/cli-wrapper.cjs",
    ["plugin", "validate", `${ROOT}/.claude-plugin/plugin.json`],
  );
  assert.match(output, /mcpServers: uartlens[^]*skills: uartlens:debug-firmware[^]*passed/);
});

testWith(["npm"], "the Inspector's strict check finds nothing in the tools' schemas", async () => {
  using folder = scratchFolder();
  // The Inspector would take the server's flags for its own.
  const server = `${folder.path}/uartlens`;
  const cache = JSON.parse((await succeed([Deno.execPath(), "info", "--json"], {})).stdout).denoDir;
  const script = `#!/bin/sh\nDENO_DIR="${cache}" exec "${Deno.execPath()}" run -A "${MAIN}"\n`;
  Deno.writeTextFileSync(server, script, { mode: 0o755 });
  const output = await runTool(
    "@modelcontextprotocol/inspector@2.12.0",
    [],
    ".bin/mcp-inspector",
    ["--cli", server, "--method", "tools/list", "--strict"],
  );
  assert.equal(JSON.parse(output).tools.length, 21);
});
