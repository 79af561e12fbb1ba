/** What each MCP client needs in order to start the server. */

export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
  /** The server asks before every write, so the client's own question would be a second one. */
  asksItself: boolean;
  tools: string[];
}

export interface McpClient {
  /** Where the entry goes. */
  file: string;
  entry(launch: Launch): string;
  /** How long it waits for the server to start. */
  startUp: string;
  /** It cannot show the server's question, which then opens in the browser. */
  cannotAsk?: true;
  /** What drops its own question before each call. */
  askOnce: string;
  /** It starts the server outside the project, with a PATH that has no flasher in it. */
  startsElsewhere?: true;
  /** It starts the server without the variables that a browser needs. */
  stripsVariables?: true;
}

const START_SECONDS = 30;
const IN_ENTRY = "the entry turns the client's own question off";
const UNKNOWN = "Its start-up limit is not known";

function json(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

/** The form that most clients share. */
function usual({ command, args, env }: Launch, more: object = {}, key = "mcpServers"): string {
  return json({ [key]: { uartlens: { command, args, env, ...more } } });
}

/** JSON's strings, numbers and lists are TOML's too. */
function tomlTable(name: string, values: Record<string, unknown>): string {
  const lines = Object.entries(values).filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  return [`[${name}]`, ...lines].join("\n");
}

/** What a browser needs of the desktop. The values change at each login. */
const DESKTOP_VARIABLES = [
  "BROWSER",
  "DISPLAY",
  "WAYLAND_DISPLAY",
  "XAUTHORITY",
  "XDG_RUNTIME_DIR",
  "DBUS_SESSION_BUS_ADDRESS",
];

export const CLIENTS: Record<string, McpClient> = {
  "claude-code": {
    file: ".mcp.json in your project",
    entry: (launch) => usual(launch),
    startUp: "It waits 30 s for the server to start, or MCP_TIMEOUT milliseconds",
    askOnce: "start it with --allowedTools mcp__uartlens, or put mcp__uartlens under " +
      "permissions.allow in .claude/settings.json",
  },
  "claude-desktop": {
    file: "claude_desktop_config.json (Settings, Developer, Edit Config)",
    entry: (launch) => usual(launch),
    startUp: UNKNOWN,
    cannotAsk: true,
    askOnce: "choose Always allow for its tools",
    startsElsewhere: true,
  },
  cline: {
    file: "cline_mcp_settings.json (for its command line, in ~/.cline/data/settings)",
    entry: (launch) =>
      usual(launch, { timeout: 60, autoApprove: launch.asksItself ? launch.tools : undefined }),
    startUp: "It waits 10 s for the server to start, and then goes on without a word",
    cannotAsk: true,
    askOnce: IN_ENTRY,
  },
  codex: {
    file: "~/.codex/config.toml",
    entry: ({ command, args, env, asksItself }) =>
      [
        tomlTable("mcp_servers.uartlens", {
          command,
          args,
          required: true,
          startup_timeout_sec: START_SECONDS,
          default_tools_approval_mode: asksItself ? "approve" : undefined,
          env_vars: DESKTOP_VARIABLES,
        }),
        tomlTable("mcp_servers.uartlens.env", env),
      ].join("\n\n"),
    startUp: "It gives an optional server 1 s to start, so the entry makes this one required",
    askOnce: IN_ENTRY,
    stripsVariables: true,
  },
  copilot: {
    file: "~/.copilot/mcp-config.json",
    entry: (launch) => usual(launch, { type: "local", tools: ["*"] }),
    startUp: UNKNOWN,
    askOnce: "start it with --allow-tool uartlens",
  },
  cursor: {
    file: ".cursor/mcp.json in your project",
    entry: (launch) => usual(launch),
    startUp: UNKNOWN,
    askOnce: "add its tools to the MCP allowlist in the agent's settings",
    startsElsewhere: true,
  },
  gemini: {
    file: "~/.gemini/settings.json",
    entry: (launch) => usual(launch, { trust: launch.asksItself || undefined }),
    startUp: "It waits 10 minutes for the server to start",
    cannotAsk: true,
    askOnce: IN_ENTRY,
  },
  opencode: {
    file: "opencode.json in your project",
    entry: ({ command, args, env: environment, asksItself }) =>
      json({
        mcp: {
          uartlens: { type: "local", command: [command, ...args], environment, timeout: 60_000 },
        },
        permission: { "uartlens_*": asksItself ? "allow" : "ask" },
      }),
    startUp: "The entry gives the server 60 s to start, and as long for each call",
    cannotAsk: true,
    askOnce: IN_ENTRY,
  },
  vscode: {
    file: ".vscode/mcp.json in your project",
    entry: (launch) => usual(launch, { type: "stdio" }, "servers"),
    startUp: UNKNOWN,
    askOnce: "allow all tools of this server at its first question",
  },
};
