import { flagOf, type Setting, SETTINGS } from "../config/settings_table.ts";

const COMMANDS = `Usage: uartlens [COMMAND] [FLAGS]

  (none)                    The MCP server, on stdin and stdout
  ports                     List the serial ports
  view                      Capture and serve the viewer, or print the host's link
  view FILE                 Serve the viewer on a saved log
  tail [PORT]               Follow a port, or all of them
  call TOOL [NAME=VALUE...] Call any tool, with no time limit
  run FILE... [--junit OUT] Run scripts from YAML or JSON files, as tests
  term [PORT]               Type on the shared port; Ctrl-T q quits
  lend PORT -- COMMAND...   Free the port while a flasher runs; {port} is replaced
  release                   Ask the host to let go of the ports
  setup CLIENT              Print the entry for an MCP client, with the settings given here
  doctor [--loopback PORT]  Check the set-up; with TX wired to RX, the whole byte path

  --demo                    Add simulated boards
  -h, --help                Show this text
  --version                 Show the version

Each setting is a flag and an environment variable, and the flag wins:`;

export function helpText(): string {
  const settings = Object.values<Setting>(SETTINGS).map((setting) => {
    const text = `${setting.help}. Default: ${setting.fallback}.`.replaceAll("`", "");
    const wrapped = text.match(/\S.{0,90}(?= |$)/g)!.map((line) => `      ${line}`);
    return [
      `  --${flagOf(setting.variables[0])} VALUE  ${setting.variables.join(", ")}`,
      ...wrapped,
    ].join("\n");
  });
  return [COMMANDS, ...settings].join("\n");
}
