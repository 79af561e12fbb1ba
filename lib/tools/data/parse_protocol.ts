import { z } from "zod";
import { MAX_ANSWER_BYTES } from "../../operations/exchange.ts";
import { parseHex } from "../../protocol/hex.ts";
import { showDecoded } from "../../render/binary.ts";
import { BUILT_IN_NAMES, loadLayout } from "../../session/layouts.ts";
import { defineTool, READS, type Tool } from "../tool.ts";

const FIRST_LINE_BYTES = 80;

export const parseProtocol: Tool = defineTool({
  name: "parse_protocol",
  description: "Decodes hex by a layout. YAML: {endian: big, fields: [{name, type: " +
    "u8..u64|i8..i64|f32|f64|bytes|string|bcd, length, repeat, scale, unit, enum, equals, " +
    "bits: [{name, bit, width}]}, {switch: field, cases: {1: [fields]}}], checksum: {type: " +
    "crc16-modbus}}. length and repeat take a number, an earlier field or rest.",
  annotations: READS,
  schema: z.strictObject({
    hex: z.string(),
    protocol: z.string().describe(`YAML, a file, or ${BUILT_IN_NAMES}`),
  }),
  ports: () => "unneeded",
  async run({ hex, protocol }, call) {
    const bytes = parseHex(hex);
    if (bytes.length > MAX_ANSWER_BYTES) {
      throw new Error(`hex has ${bytes.length} bytes; the limit is 64 KiB. Give one frame.`);
    }
    const layout = await loadLayout(call, protocol);
    return {
      show(maxBytes) {
        const { facts = [], ...body } = showDecoded(layout, bytes, maxBytes - FIRST_LINE_BYTES);
        return { ...body, facts: [...facts, `bytes: ${bytes.length}`] };
      },
    };
  },
});
