/** Writes the pages that are made from the source: `deno task docs`. */
import { flagOf, type Setting, SETTINGS } from "../../lib/config/settings_table.ts";
import { ALL_TOOLS } from "../../lib/tools/all_tools.ts";
import { inputSchemaOf } from "../../lib/tools/arguments.ts";

const NOTICE = "<!-- Made by `deno task docs`. Change the source, not this page. -->";

interface Schema {
  type?: string;
  enum?: string[];
  anyOf?: Schema[];
  items?: Schema;
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
}

const code = (name: string) => `\`${name}\``;

function table(head: string[], rows: string[][]) {
  const row = (cells: string[]) =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(row).join("\n");
}

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map(code).join(", ");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  return schema.items ? `list of ${typeOf(schema.items)}s` : [schema.type].flat().join(" or ");
}

/** The arguments that mean the same in every tool that has them. The page explains them once. */
const COMMON = ["port", "since", "from", "to", "history", "file", "boot"];

function argumentList({ properties = {}, required = [] }: Schema, indent = ""): string[] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    if (!indent && COMMON.includes(name)) return [];
    const type = typeOf(schema) + (required.includes(name) ? ", required" : "");
    return [
      `${indent}- ${code(name)} (${type})${schema.description ? `: ${schema.description}` : ""}`,
      ...argumentList(schema.items ?? {}, `${indent}  `),
    ];
  });
}

function toolsPage() {
  const sections = ALL_TOOLS.flatMap((tool) => {
    const schema: Schema = inputSchemaOf(tool);
    const common = COMMON.filter((name) => schema.properties?.[name]).map(code).join(", ");
    const list = [...common ? [`- ${common}`] : [], ...argumentList(schema)];
    return [`## ${code(tool.name)}`, tool.description, ...list.length ? [list.join("\n")] : []];
  });
  return [
    "# Tools",
    NOTICE,
    "Look up here what an agent can call, in the words that the agent reads. To try a tool yourself, run:",
    "```sh\nuartlens call query_serial_logs pattern=timeout context=2\n```",
    "[Replies and commands](commands.md) explains what comes back. Every tool that writes to a board passes the " +
    "[write gate](security.md). Many tools share these arguments:",
    [
      "- `port` is a path, link, alias or label in any letter case. Leave it out when there is one port.",
      "- `since` takes the `cursor` of an earlier reply.",
      "- `from`, `to`, `history` and `file` choose [a span of time or a saved log](questions.md).",
      "- `boot` is a boot's number, or 0 for the current boot and -1 for the one before.",
    ].join("\n"),
    ...sections,
  ];
}

function settingsPage() {
  const rows = Object.values<Setting>(SETTINGS).map((setting) => [
    setting.variables.map(code).join(" or "),
    `\`--${flagOf(setting.variables[0])}\``,
    setting.fallback,
    setting.help,
  ]);
  return [
    "# Settings",
    NOTICE,
    "Most benches need no setting. To watch one port at another rate, for example, start the server with " +
    "`SERIAL_PORT=/dev/ttyUSB0@921600`. What belongs to one board fits better in the [project file](project-file.md).",
    "Each setting is an environment variable and a flag, and the flag wins. Only the last of a repeated flag " +
    "counts. Switches take `1`, `true`, `yes` or `on`, and their opposites. An empty value means the default, and " +
    "a leading `~` the home folder. Regexes are JavaScript's, and may use Python's `(?i)` and `(?P<name>…)`. A bad " +
    "value stops start-up with a message that names it. Deno's `--env-file` reads variables from a file.",
    table(["Variable", "Flag", "Default", "Meaning"], rows),
    "## The state folder",
    "This folder holds the [token](security.md#the-viewer-and-its-tokens) and, by default, the logs. It is " +
    "`uartlens` in `$XDG_STATE_HOME`, or else in `~/.local/state` (Linux), `~/Library/Application Support` (macOS) " +
    "or `%LOCALAPPDATA%` (Windows). Processes reach each other only if they share it, so if your shell sets " +
    "`XDG_STATE_HOME`, set that in the MCP client too.",
  ];
}

export const GENERATED_PAGES = Object.entries({
  "tools.md": toolsPage(),
  "settings.md": settingsPage(),
})
  .map(([name, parts]) => ({
    file: new URL(`../../docs/${name}`, import.meta.url),
    text: `${parts.join("\n\n")}\n`,
  }));

if (import.meta.main) {
  for (const { file, text } of GENERATED_PAGES) Deno.writeTextFileSync(file, text);
}
