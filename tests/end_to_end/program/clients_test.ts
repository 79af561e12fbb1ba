import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import assert from "node:assert/strict";
import plugin from "../../../.claude-plugin/plugin.json" with { type: "json" };
import { CLIENTS } from "../../../lib/cli/setup/clients.ts";
import { VERSION } from "../../../lib/common/version.ts";
import { SETTINGS } from "../../../lib/config/settings_table.ts";
import npm from "../../../package.json" with { type: "json" };
import bundle from "../../../packaging/manifest.json" with { type: "json" };
import registry from "../../../server.json" with { type: "json" };
import denoJson from "../../../deno.json" with { type: "json" };
import { openDesk, runCli } from "../../support/cli.ts";
import { testWith } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { APPROVE, baseEnv, MAIN } from "../../support/server.ts";

testWith(
  [],
  "a client that tries server/discover first falls back, and writes with a yes",
  async () => {
    await using desk = openDesk();
    desk.board.onData((bytes) => bytes.includes(0x0a) && desk.board.write("pong\n"));
    const client = new Client({ name: "newer", version: "1" }, {
      capabilities: { elicitation: {} },
      versionNegotiation: { mode: "auto" },
    });
    const questions: string[] = [];
    client.setRequestHandler("elicitation/create", ({ params }) => {
      questions.push(params.message);
      return APPROVE;
    });
    const env = { ...baseEnv(), ...desk.env };
    await client.connect(
      new StdioClientTransport({ command: Deno.execPath(), args: ["run", "-A", MAIN], env }),
    );
    try {
      const { content } = await client.callTool({
        name: "send_serial_command",
        arguments: { command: "ping", until: "pong" },
      });
      assert.match(content[0].text, /\| pong/);
      assert.equal(questions.length, 1);
    } finally {
      await client.close();
    }
  },
);

Deno.test("setup prints an entry with full paths and the settings that it was given", async () => {
  using folder = scratchFolder();
  const cwd = Deno.realPathSync(folder.path);
  Deno.writeTextFileSync(`${cwd}/uartlens.yaml`, "");
  const env = { SERIAL_BAUD_RATE: "9600", SERIAL_PORT: "COM3" };
  const { stdout, stderr } = await runCli(["setup", "Claude Desktop", "--port", "COM4"], {
    cwd,
    env,
  });
  const entry = JSON.parse(stdout).mcpServers.uartlens;
  assert.deepEqual([entry.command, ...entry.args], [Deno.execPath(), "run", "-A", MAIN]);
  assert.equal(entry.env.SERIAL_PORT, "COM4");
  assert.equal(entry.env.SERIAL_BAUD, "9600");
  assert.equal(entry.env.SERIAL_FILE_ROOTS, cwd);
  assert.match(entry.env.SERIAL_PROJECT, /uartlens\.yaml$/);
  assert.match(stderr, /claude_desktop_config\.json[^]*browser[^]*asked twice/);

  const unknown = await runCli(["setup", "emacs"]);
  assert.equal(unknown.code, 2);
  assert.match(unknown.stderr, /claude-code\|.*vscode/);
});

Deno.test("an entry drops a client's own question only while the server asks for every write", () => {
  const entries = (asksItself: boolean) =>
    Object.values(CLIENTS).map(({ entry }) =>
      entry({ command: "C:\\deno.exe", args: [], env: {}, asksItself, tools: ["a"] })
    ).filter((text) => /"approve"|"trust"|"allow"|autoApprove/.test(text));
  assert.equal(entries(true).length, 4);
  assert.deepEqual(entries(false), []);
});

Deno.test("the manifests agree on the version, the names and the settings", () => {
  const [listed] = registry.packages;
  for (const { version } of [npm, plugin, bundle, registry, listed]) assert.equal(version, VERSION);
  assert.deepEqual([registry.name, listed.identifier], [npm.mcpName, npm.name]);
  assert.equal(
    denoJson.imports.serialport,
    `npm:serialport@${npm.optionalDependencies.serialport}`,
  );
  const known = Object.values(SETTINGS).flatMap(({ variables }) => variables);
  const named = listed.environmentVariables.map(({ name }) => name)
    .concat(Object.keys(bundle.server.mcp_config.env));
  assert.deepEqual(named.filter((name) => !known.includes(name)), []);
});
