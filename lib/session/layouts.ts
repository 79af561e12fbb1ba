import { quoted } from "../analysis/line.ts";
import { messageOf } from "../common/errors.ts";
import { escapeControls, plural, shorten } from "../common/text.ts";
import type { Settings } from "../config/settings.ts";
import { BUILT_IN_LAYOUTS, builtInLayout } from "../protocol/built_in_layouts.ts";
import { decodeFrame } from "../protocol/layout_decoder.ts";
import type { Layout } from "../protocol/layout_schema.ts";
import { existingFile } from "./file_roots.ts";
import { fitLines, type Part } from "../render/reply.ts";

export const BUILT_IN_NAMES: string = [...BUILT_IN_LAYOUTS.keys()].join(", ");

/** The layout that a `protocol` argument holds, names or leads to. */
export async function loadLayout(protocol: string, settings: Settings): Promise<Layout> {
  const { parseLayout } = await import("../protocol/layout_parser.ts");
  const { MAX_YAML_BYTES } = await import("../common/yaml_document.ts");
  const name = protocol.trim();
  if (/^\{|[\r\n]|:\s/.test(name)) return parseLayout(protocol, "protocol");
  const builtIn = builtInLayout(name);
  if (builtIn) return parseLayout(builtIn, name);
  const path = await existingFile(name, settings).catch((error) => {
    throw new Error(`${messageOf(error)} protocol is YAML, a file, or one of: ${BUILT_IN_NAMES}.`);
  });
  if ((await Deno.stat(path)).size > MAX_YAML_BYTES) {
    throw new Error(`${name} is over the limit of 1 MiB.`);
  }
  return parseLayout(await Deno.readTextFile(path), name);
}

/** What is wrong with the frame, if anything, and then its fields. */
export function showDecoded(layout: Layout, bytes: Uint8Array, maxBytes: number): Part {
  const { lines, end, problem } = decodeFrame(layout, bytes);
  const extra = bytes.length - end;
  const remark = problem ??
    (extra > 0 && `The layout ends at offset ${end}, and leaves ${plural(extra, "byte")}.`);
  const all = [...remark ? [remark] : [], ...lines.map((line) => quoted(line))];
  return {
    facts: [layout.name && `layout: ${shorten(escapeControls(layout.name), 40)}`],
    lines: fitLines(all.map((line) => shorten(line, maxBytes / 2)), maxBytes),
    isError: problem !== undefined,
  };
}
