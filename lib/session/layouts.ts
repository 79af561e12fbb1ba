import { messageOf } from "../common/errors.ts";
import { NO_CONTEXT } from "../common/rpc.ts";
import { BUILT_IN_LAYOUTS, builtInLayout } from "../protocol/built_in_layouts.ts";
import type { Layout } from "../protocol/layout_schema.ts";
import type { Call } from "./call.ts";

export const BUILT_IN_NAMES: string = [...BUILT_IN_LAYOUTS.keys()].join(", ");

/** The layout that a `protocol` argument holds, names or leads to. */
export async function loadLayout({ session, signal }: Call, protocol: string): Promise<Layout> {
  const { parseLayout } = await import("../protocol/layout_parser.ts");
  const name = protocol.trim();
  if (/^\{|[\r\n]|:\s/.test(name)) return parseLayout(protocol, "protocol");
  const text = builtInLayout(name) ??
    await session.client.readYaml(name, { ...NO_CONTEXT, signal }).catch((error) => {
      throw new Error(
        `${messageOf(error)} protocol is YAML, a file, or one of: ${BUILT_IN_NAMES}.`,
      );
    });
  return parseLayout(text, name);
}
