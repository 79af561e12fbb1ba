/** Other projects' own checks of what uartlens publishes. */
import assert from "node:assert/strict";
import { basename, dirname } from "node:path";
import { succeed } from "../../support/installing.ts";
import { testWith } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { MAIN } from "../../support/server.ts";
import { download } from "../download.ts";

const ROOT = dirname(MAIN);

function install(name: string) {
  const args = ["install", "--prefix", ".", "--no-audit", "--ignore-scripts", name];
  return download(basename(name), "npm", args);
}
const MCPB = await install("@anthropic-ai/mcpb@2.1.2");
const CLAUDE_CODE = await install("@anthropic-ai/claude-code@2.1.358");
const INSPECTOR = await install("@modelcontextprotocol/inspector@2.12.0");

/** Runs a file of an installed package under Node, with a home folder of its own. */
async function runTool(installed: string, file: string, args: string[]) {
  using folder = scratchFolder();
  const env = { HOME: folder.path, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  const command = ["node", `${installed}/node_modules/${file}`, ...args];
  const { stdout, stderr } = await succeed(command, { cwd: folder.path, env });
  return stdout + stderr;
}

testWith([MCPB], "mcpb accepts the bundle's manifest", async () => {
  const args = ["validate", `${ROOT}/packaging/manifest.json`];
  assert.match(await runTool(MCPB, ".bin/mcpb", args), /passes/);
});

testWith(
  [CLAUDE_CODE],
  "Claude Code accepts the plugin, with its server and its skill",
  async () => {
    const output = await runTool(
      CLAUDE_CODE,
      "@anthropic-ai/claude-code/cli-wrapper.cjs",
      ["plugin", "validate", `${ROOT}/.claude-plugin/plugin.json`],
    );
    assert.match(output, /mcpServers: uartlens[^]*skills: uartlens:debug-firmware[^]*passed/);
  },
);

testWith(
  [INSPECTOR],
  "the Inspector's strict check finds nothing in the tools' schemas",
  async () => {
    using folder = scratchFolder();
    // The Inspector would take the server's flags for its own.
    const server = `${folder.path}/uartlens`;
    const cache =
      JSON.parse((await succeed([Deno.execPath(), "info", "--json"], {})).stdout).denoDir;
    const script = `#!/bin/sh\nDENO_DIR="${cache}" exec "${Deno.execPath()}" run -A "${MAIN}"\n`;
    Deno.writeTextFileSync(server, script, { mode: 0o755 });
    const output = await runTool(
      INSPECTOR,
      ".bin/mcp-inspector",
      ["--cli", server, "--method", "tools/list", "--strict"],
    );
    assert.equal(JSON.parse(output).tools.length, 21);
  },
);
