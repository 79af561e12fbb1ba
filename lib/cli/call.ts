import type { App } from "../app.ts";
import type { CommandLine } from "../config/command_line.ts";
import { ALL_TOOLS, toolNamed } from "../tools/all_tools.ts";
import { inputSchemaOf } from "../tools/arguments.ts";
import { callFromShell } from "./shell_session.ts";
import { argumentsIn, plainName } from "./typed_arguments.ts";

export async function call(
  app: App,
  { words: [, name, ...words] }: CommandLine,
  stopped: AbortSignal,
): Promise<number> {
  if (name === undefined) {
    const usage = ALL_TOOLS.map(({ name, schema }) =>
      `  ${name} ${Object.keys(schema.shape).map((key) => `${key}=`).join(" ")}`.trimEnd()
    );
    throw new Error(["Name a tool:", ...usage].join("\n"));
  }
  const tool = toolNamed(plainName(name));
  const args = argumentsIn(words, inputSchemaOf(tool));
  const { text, failed } = await callFromShell(app, tool.name, args, stopped);
  console.log("%s", text);
  return Number(failed);
}
