/** Writes the pages that are made from the source: `deno task docs`. */
import { flagOf, type Setting, SETTINGS } from "../../lib/config/settings_table.ts";
import { ALL_TOOLS } from "../../lib/tools/all_tools.ts";
import { inputSchemaOf } from "../../lib/tools/arguments.ts";

const NOTICE = "<!-- Made by `deno task docs`. Change the source, not this page. -->";

interface Schema {
  type?: string;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
}

function table(head: string[], rows: string[][]) {
  const row = (cells: string[]) =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(row).join("\n");
}

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(", ");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  return schema.items ? `list of ${typeOf(schema.items)}s` : [schema.type].flat().join(" or ");
}

function argumentRows({ properties = {}, required = [] }: Schema, prefix = ""): string[][] {
  return Object.entries(properties).flatMap(([name, schema]) => [
    [
      `\`${prefix}${name}\`${required.includes(name) ? " (required)" : ""}`,
      typeOf(schema),
      schema.description ?? "",
    ],
    ...argumentRows(schema.items ?? {}, `${name}[].`),
  ]);
}

function toolsPage() {
  const sections = ALL_TOOLS.flatMap((tool) => {
    const rows = argumentRows(inputSchemaOf(tool));
    const gate = tool.annotations.destructiveHint ? " Passes the [write gate](security.md)." : "";
    return [
      `## \`${tool.name}\``,
      tool.description + gate,
      ...rows.length ? [table(["Argument", "Type", "Notes"], rows)] : [],
    ];
  });
  const intro = "Look up here what an agent can call. To try a tool yourself, run for example " +
    "`uartlens call query_serial_logs pattern=timeout context=2`.\n\n" +
    "`port` is a path, alias or label in any letter case, and may be left out when there is one port. " +
    "`since` takes a reply's `cursor`. `boot` 0 is the current boot and -1 the one before; a positive number is a " +
    "boot's own. [Questions over time](questions.md) explains `from`, `to`, `history` and `file`, and " +
    "[Replies and commands](commands.md) what comes back.";
  return ["# Tools", NOTICE, intro, ...sections];
}

function settingsPage() {
  const rows = Object.values<Setting>(SETTINGS).map((setting) => [
    setting.variables.map((name) => `\`${name}\``).join(" or "),
    `\`--${flagOf(setting.variables[0])}\``,
    setting.fallback,
    setting.help,
  ]);
  return [
    "# Settings",
    NOTICE,
    "Most benches need no setting. To watch one port at another rate, for example, start the server with " +
    "`SERIAL_PORT=/dev/ttyUSB0@921600`. What belongs to one board fits better in the [project file](project-file.md).",
    "Each setting is an environment variable and a flag; the flag wins. Switches take `1`, `true`, `yes`, `on` and " +
    "`0`, `false`, `no`, `off` in any letter case. Empty means the default, and spaces around items do not matter. " +
    "Regexes are JavaScript's, and may use Python's `(?i)` and `(?P<name>…)`. A bad value stops start-up with a " +
    "message that names it.",
    table(["Variable", "Flag", "Default", "Meaning"], rows),
    "The state folder is `uartlens` in `$XDG_STATE_HOME` or else in `~/.local/state` (Linux), " +
    "`~/Library/Application Support` (macOS) or `%LOCALAPPDATA%` (Windows).",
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
