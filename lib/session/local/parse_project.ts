import { basename, dirname, resolve } from "node:path";
import { z } from "zod";
import { parseEncoding } from "../../common/encoding.ts";
import { messageOf } from "../../common/errors.ts";
import { compilePattern } from "../../common/pattern.ts";
import { mapping } from "../../common/mapping.ts";
import { parseYamlDocument } from "../../common/yaml_document.ts";
import type { ProjectBoard } from "../../config/project.ts";
import {
  MAX_BAUD,
  parseAlias,
  parseCommandLine,
  parseInteger,
  parsePortSpec,
  withHome,
} from "../../config/values.ts";
import { parseEol } from "../../console/command_plan.ts";
import { TOUCH_BAUD } from "../../ports/usb_devices.ts";
import { isUrl } from "../../serial/port_url.ts";
import { DENO_FILES } from "../../serial/system_files.ts";

const MAX_BOARDS = 256;

/** Text that `parse` turns into a value. What it throws is the mistake. */
function parsed<Value>(parse: (text: string) => Value): z.ZodType<Value | undefined> {
  return z.string("expected text; put it in quotes").nullish().transform((text, context) => {
    try {
      return text ? parse(text) : undefined;
    } catch (error) {
      context.addIssue(messageOf(error));
    }
  }).optional();
}

/** A key with nothing after it stands for an empty map. */
function orEmpty<Value>(schema: z.ZodType<Value>): z.ZodType<Value> {
  return z.preprocess((value) => value || {}, schema);
}

const patterns = z.preprocess(
  (value) => [value].flat(),
  z.array(parsed((source) => compilePattern(source))),
).transform((list) => list.flatMap((pattern) => pattern ?? [])).default([]);

const boardSchema = mapping({
  port: parsed((text) => parsePortSpec(text.trim())),
  baud: parsed((text) => parseInteger(text.trim(), 1, MAX_BAUD)),
  elf: parsed((text) => text.trim()),
  flash: parsed((text) => ({ text: text.trim(), words: parseCommandLine(text) })),
  boot: patterns,
  crash: patterns,
  prompt: parsed(String),
  eol: parsed(parseEol),
  encoding: parsed(parseEncoding),
});

const fileSchema = orEmpty(mapping({
  boards: orEmpty(z.record(z.string(), orEmpty(boardSchema), "expected a map of names to boards"))
    .default({}),
}));

/** A mistake is thrown as `NAME line N: …`. */
export function parseProject(text: string, path: string, home: string): ProjectBoard[] {
  // YAML would make a number of a USB serial number such as 0042 or 12E4.
  const { value, errorAt } = parseYamlDocument(text, basename(path), fileSchema, { asText: true });
  const folder = dirname(path);
  const inFolder = (name: string): string => resolve(folder, withHome(name, home));
  const isPath = (port: string): boolean =>
    !isUrl(port) && (port.includes("/") || DENO_FILES.realPath(inFolder(port)) !== undefined) &&
    Deno.build.os !== "windows";
  const boards: ProjectBoard[] = [];
  for (
    const [name, { port, baud, elf, flash, boot, crash, ...rest }] of Object.entries(value.boards)
  ) {
    const mistake = (message: string): Error => errorAt(["boards", name], `${name}: ${message}`);
    const board: ProjectBoard = {
      alias: name.trim(),
      port: port && (isPath(port.path) ? inFolder(port.path) : port.path),
      baud: baud ?? port?.baud,
      elf: elf && inFolder(elf),
      flash: flash && { ...flash, words: flash.words.map((word) => withHome(word, home)), folder },
      patterns: { boot, crash },
      ...rest,
    };
    try {
      parseAlias(name);
    } catch (error) {
      throw mistake(messageOf(error));
    }
    if (board.baud === TOUCH_BAUD) {
      throw errorAt(
        ["boards", name, baud ? "baud" : "port"],
        `${TOUCH_BAUD} baud sends some boards to their bootloader, so only SERIAL_PORT, ` +
          "SERIAL_BAUD or open_serial_port sets it",
      );
    }
    for (const { alias, port } of boards) {
      if (alias.toLowerCase() === board.alias.toLowerCase()) throw mistake("the name is taken");
      if (port && port === board.port) throw mistake(`${alias} has the same port`);
    }
    if (boards.push(board) > MAX_BOARDS) throw mistake(`the limit is ${MAX_BOARDS} boards`);
  }
  return boards;
}
