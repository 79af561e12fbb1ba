import { dirname } from "node:path";
import { z } from "zod";
import type { App } from "../app.ts";
import { messageOf } from "../common/errors.ts";
import { escapeControls } from "../common/text.ts";
import { MAX_YAML_BYTES, parseYamlDocument } from "../common/yaml_document.ts";
import type { CommandLine } from "../config/command_line.ts";
import { requireFileAccess } from "../config/file_access.ts";
import { inputSchemaOf } from "../tools/arguments.ts";
import { runSerialScript } from "../tools/control/run_serial_script.ts";
import { junitReport, type TestCase } from "./junit.ts";
import { callFromShell, type Outcome } from "./shell_session.ts";
import { typed } from "./typed_arguments.ts";

/** Runs every file, also after one has failed. */
export async function runScripts(
  app: App,
  { words: [, ...files], flags: { junit } }: CommandLine,
  stopped: AbortSignal,
): Promise<number> {
  if (typeof junit === "string") {
    requireFileAccess("--junit", junit, "write");
    await Deno.mkdir(dirname(junit), { recursive: true });
    // An old report must not stand for this run, should it be killed.
    await Deno.writeTextFile(junit, "");
  }
  const cases: TestCase[] = [];
  for (const name of files) {
    const started = performance.now();
    const { text, failed } = await scriptIn(name).then(
      (args) => callFromShell(app, runSerialScript.name, args, stopped),
      (error): Outcome => ({ text: escapeControls(messageOf(error)), failed: true }),
    );
    cases.push({ name, text, failed, ms: performance.now() - started });
    console.log("%s", `${failed ? "FAIL" : "PASS"} ${escapeControls(name)}\n${text}\n`);
  }
  const failures = cases.filter(({ failed }) => failed).length;
  console.log(`${cases.length - failures} passed, ${failures} failed`);
  if (typeof junit === "string") await Deno.writeTextFile(junit, junitReport(cases));
  return Number(failures > 0);
}

/** Every value is read as text first, so that `hex: 0102` and `send: no` stay as they are typed. */
async function scriptIn(file: string): Promise<Record<string, unknown>> {
  requireFileAccess("A script file", file, "read");
  const { isFile, size } = await Deno.stat(file).catch(() => {
    throw new Error(`${file} does not exist.`);
  });
  if (!isFile || size > MAX_YAML_BYTES) throw new Error(`${file} is no file of at most 1 MiB.`);
  const schema = z.preprocess(
    (value) =>
      typed(Array.isArray(value) ? { steps: value } : value, inputSchemaOf(runSerialScript)),
    runSerialScript.schema,
  );
  return parseYamlDocument(await Deno.readTextFile(file), file, schema, { asText: true }).value;
}
