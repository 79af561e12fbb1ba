import assert from "node:assert/strict";
import * as fc from "fast-check";
import { BUILT_IN_LAYOUTS } from "../../lib/protocol/built_in_layouts.ts";
import { concatBytes } from "../../lib/protocol/bytes.ts";
import { checksumBytes, CHECKSUMS } from "../../lib/protocol/checksums.ts";
import { formatHex, parseHex } from "../../lib/protocol/hex.ts";
import { decodeFrame } from "../../lib/protocol/layout_decoder.ts";
import { layoutFraming } from "../../lib/protocol/layout_framing.ts";
import { parseLayout } from "../../lib/protocol/layout_parser.ts";
import { modbusRtu } from "../../lib/protocol/modbus_rtu.ts";

const AIR = `name: air-sensor
endian: big
fields:
  - { name: magic, type: bytes, length: 2, equals: "424d" }
  - { name: temperature, type: i16, scale: 0.1, unit: C }
  - { name: state, type: u8, enum: { 0: idle, 1: running } }
  - { name: size, type: u8 }
  - { name: payload, type: bytes, length: size }
checksum: { type: crc16-modbus }
`;
const withCrc = (hex: string) => formatHex(modbusRtu.encode(parseHex(hex)));
const AIR_FRAME = withCrc("42 4d ff 85 01 02 aa bb");
const AIR_LINES = [
  "magic: 42 4d",
  "temperature: -12.3 C",
  "state: running (1)",
  "size: 2",
  "payload: aa bb",
  "checksum: ok (crc16-modbus)",
];

const decode = (yaml: string, hex: string) => decodeFrame(parseLayout(yaml, "test"), parseHex(hex));
const listing = (...fields: string[]) => `fields:\n${fields.map((f) => `  - ${f}\n`).join("")}`;

function linesOf(yaml: string, hex: string) {
  const { lines, problem } = decode(yaml, hex);
  assert.equal(problem, undefined);
  return lines;
}

Deno.test("a layout reads the same with CRLF, a BOM or other letter case in its types", () => {
  const shouted = AIR.replace(/(?<=(?:type|endian): )[\w-]+/g, (name) => name.toUpperCase());
  const cNames = AIR.replaceAll("u8", "uint8_t").replace("crc16-modbus", "CRC-16/MODBUS");
  for (const text of [AIR, AIR.replaceAll("\n", "\r\n"), `\ufeff${AIR}`, shouted, cNames]) {
    assert.deepEqual(linesOf(text, AIR_FRAME), AIR_LINES);
  }
});

Deno.test("a short frame, a wrong constant and a bad checksum give the offset and the rest", () => {
  const cases = [
    ["42 4d ff 85 01 05 aa", /Short frame at offset 6: payload needs 5 bytes, 1 left/, 4],
    ["42 4d ff 85 01 02 aa bb 00", /Short frame at offset 8: the checksum/, 5],
    ["42 4e ff", /Wrong constant at offset 0: magic is 42 4e, expected 42 4d/, 0],
    ["42 4d ff 85 01 02 aa bb 00 00", /Bad checksum at offset 8: found 00 00/, 5],
  ] as const;
  for (const [hex, problem, count] of cases) {
    assert.match(decode(AIR, hex).problem!, problem);
    assert.deepEqual(decode(AIR, hex).lines.slice(0, 3), AIR_LINES.slice(0, Math.min(3, count)));
    assert.equal(decode(AIR, hex).lines.length, count);
  }
  assert.match(decode(AIR, AIR_FRAME.replace(/(..) (..)$/, "$2 $1")).problem!, /endian/);
});

Deno.test("bytes after the frame are left, and bytes before its checksum are shown", () => {
  assert.equal(decode(AIR, `${AIR_FRAME} 00 11`).end, 10);
  assert.equal(linesOf(AIR, withCrc("42 4d ff 85 01 00 aa")).at(-2), "undecoded: aa");
});

Deno.test("numbers of every width and byte order agree with DataView", async () => {
  const getters = {
    u8: "getUint8",
    i8: "getInt8",
    u16: "getUint16",
    i16: "getInt16",
    u32: "getUint32",
    i32: "getInt32",
    u64: "getBigUint64",
    i64: "getBigInt64",
    f32: "getFloat32",
    f64: "getFloat64",
  } as const;
  const samples = await fc.sample(fc.uint8Array({ minLength: 8, maxLength: 8 }), { seed: 1 });
  for (const [type, getter] of Object.entries(getters)) {
    for (const endian of ["big", "little"]) {
      const layout = parseLayout(listing(`{ name: v, type: ${type}, endian: ${endian} }`), "test");
      for (const bytes of samples) {
        const shown = decodeFrame(layout, bytes).lines[0].slice("v: ".length);
        const expected = new DataView(bytes.buffer)[getter](0, endian === "little");
        assert.equal(type === "f32" ? `${Math.fround(Number(shown))}` : shown, `${expected}`);
      }
    }
  }
});

Deno.test("strings, BCD, bit fields, repeats and choices decode", () => {
  const yaml = listing(
    "{ name: tag, type: string, length: 4 }",
    "{ name: note, type: string }",
    "{ name: year, type: bcd, length: 2 }",
    "{ name: ratio, type: f32 }",
    "{ name: f, type: u8, bits: [{ name: on, bit: 0 }, { name: n, bit: 4, width: 3 }] }",
    "{ name: points, repeat: n, fields: [{ name: x, type: i8, offset: -40 }] }",
    "{ name: kind, type: u8, enum: { 7: ping } }",
    "{ switch: kind, cases: { ping: [{ name: ids, type: u8, repeat: n * 2 - 1 }], 8: [] } }",
    "{ name: tail, type: bytes, length: rest }",
  );
  assert.deepEqual(linesOf(yaml, "61620000 410a4200 2024 3dcccccd 21 01ff 07 010203 eeff"), [
    'tag: "ab"',
    'note: "A\\nB"',
    "year: 2024",
    "ratio: 0.1",
    "f: 33",
    "f.on: 1",
    "f.n: 2",
    "points[0].x: -39",
    "points[1].x: -41",
    "kind: ping (7)",
    "ids: 1, 2, 3",
    "tail: ee ff",
  ]);
  assert.match(decode(yaml, "61620000 00 20a4").problem!, /Bad BCD at offset 5/);
  assert.match(decode(yaml, "61620000 00 2024 3dcccccd 00 09").problem!, /No case.*8, ping/);
});

Deno.test("a mistake in a layout gives its line and the valid choices", () => {
  const mistakes = [
    [AIR.replace("i16", "i17"), /line 5: type: "i17" is not known. Choose from: u8, .*bcd/],
    [AIR.replace("scale", "scal"), /line 5: scal: unknown key. Choose from: name, type/],
    [AIR.replace("length: size", "length: sz"), /line 8: .*Choose from: .*state, size/],
    [AIR.replace("crc16-modbus", "crc17"), /line 9: .*Choose from: sum8, .*crc32/],
    [AIR.replace("big", "middle"), /line 2: .*big, little/],
    [AIR.replace('"424d"', "0x424d"), /line 4: equals: put hex bytes in quotes/],
    [AIR.replace('"424d"', '"42"'), /line 4: equals: has 1 byte/],
    [AIR.replace("size, type: u8", "size"), /line 7: type: missing. Choose from: u8/],
    [AIR.replace(", length: size", ""), /line 8: length: missing/],
    [AIR.replace("unit: C", "length: 2"), /line 5: length: does not go with i16/],
    [AIR.replace("0: idle", "idle: 0"), /line 6: enum: the key "idle"/],
    [listing("{ name: a, type: u8, bits: [{ name: b, bit: 8 }] }"), /line 2: .*bits 0 to 7/],
    [AIR.replace("state", "x".repeat(201)), /line 6: name: .*200 characters/],
    ["fields: [", /line 1/],
    ["", /line 1: expected a map/],
  ] as const;
  for (const [yaml, message] of mistakes) assert.throws(() => parseLayout(yaml, "test"), message);
});

Deno.test("hostile lengths, repeats and aliases end with a message", () => {
  const huge = "ff".repeat(8);
  const size = "{ name: n, type: u64 }";
  assert.match(
    decode(listing(size, "{ name: b, type: bytes, length: n }"), huge).problem!,
    /Short/,
  );
  const nested = listing(size, "{ repeat: n, fields: [{ repeat: n, fields: [] }] }");
  assert.match(decode(nested, huge).problem!, /over the limit/);
  assert.match(decode(listing("{ repeat: rest, fields: [] }"), "00").problem!, /over the limit/);
  const negative = listing("{ name: n, type: i8 }", "{ name: b, type: bytes, length: n }");
  assert.match(decode(negative, "ff").problem!, /Bad length at offset 1/);
  assert.throws(() => parseLayout("fields: &a [{ fields: *a }]", "test"), /test line 1: .*deep/);
});

Deno.test("the built-in layouts decode their devices' frames", () => {
  const builtIn = (name: string, hex: string) => linesOf(BUILT_IN_LAYOUTS.get(name)!, hex);
  assert(
    builtIn("modbus_rtu", "11 03 06 ae41 5652 4340 49ad").includes(
      "registers: 44609, 22098, 17216",
    ),
  );
  assert(builtIn("modbus_rtu", "0a 81 02 b053").includes("exception: illegal data address (2)"));
  const dust = `424d 001c 0001 0002 0003 0004 0005 0006 ${"0000".repeat(7)} 00c0`;
  assert(builtIn("pms5003", dust).includes("pm2_5: 5 ug/m3"));
  assert(builtIn("ubx", "b562 0501 0200 0601 0f38").includes("message: ACK-ACK (1281)"));
  assert(builtIn("ubx", "b562 0a04 0000 0e34").includes("length: 0"));

  const fix = new DataView(new ArrayBuffer(92));
  fix.setUint8(20, 3);
  fix.setInt32(28, -338_688_197, true);
  fix.setUint16(76, 135, true);
  const body = concatBytes([1, 7, 92, 0], new Uint8Array(fix.buffer));
  const wire = concatBytes([0xb5, 0x62], body, checksumBytes(CHECKSUMS.ubx, body));
  for (const line of ["fix: 3D (3)", "latitude: -33.8688197 deg", "position_dop: 1.35"]) {
    assert(builtIn("ubx", formatHex(wire)).includes(line), line);
  }
});

Deno.test("the manual's example decodes", () => {
  const manual = Deno.readTextFileSync(new URL("../../docs/binary-protocols.md", import.meta.url));
  const lines = linesOf(/```yaml([^`]+)```/.exec(manual)![1], withCrc("424d 00fa 11 0007 02 4100"));
  assert.deepEqual(lines.slice(-4, -1), ["samples: 7", "state: fault (2)", 'reason: "A"']);
});

Deno.test("a layout finds its frame in a stream, and not before it is whole", () => {
  const framing = layoutFraming(parseLayout(AIR, "test"));
  const wire = parseHex(`aa 42 ${AIR_FRAME} 42 4d`);
  for (let length = 0; length <= wire.length; length++) {
    const found = framing.find(wire.subarray(0, length), { sent: parseHex(""), quiet: false });
    assert.equal(found && formatHex(found.bytes), length < 12 ? undefined : AIR_FRAME);
  }
});

Deno.test("a layout's constant in the tail of an earlier frame does not hide the next", () => {
  const framing = layoutFraming(parseLayout(AIR, "test"));
  const wire = parseHex(`00 42 4d 00 01 00 00 ${AIR_FRAME}`);
  const found = framing.find(wire, { sent: parseHex(""), quiet: false })!;
  assert.equal(formatHex(found.bytes), AIR_FRAME);
  assert.deepEqual(found.notes, ["Skipped 7 bytes before the frame."]);
});

Deno.test("damaged layouts give a line number, and any bytes decode without an exception", async () => {
  const texts = fc.constantFrom(AIR, ...BUILT_IN_LAYOUTS.values());
  const bytes = fc.tuple(fc.constantFrom("", "424d", "b5620107", "0103"), fc.uint8Array());
  const patch = fc.oneof(fc.string({ maxLength: 3 }), fc.constantFrom("", "*x", "-1", "1e99"));
  await fc.assert(
    fc.property(texts, fc.nat(), fc.nat(4), patch, bytes, (text, at, cut, put, [head, tail]) => {
      at %= text.length;
      let layout;
      try {
        layout = parseLayout(text.slice(0, at) + put + text.slice(at + cut), "test");
      } catch (error) {
        return assert.match(String(error), /test line \d+: /);
      }
      const frame = concatBytes(parseHex(head), tail);
      assert(decodeFrame(layout, frame).end <= frame.length);
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("an enum of 20,000 entries is read, and a key that it repeats is found", () => {
  const entries = Array.from({ length: 20_000 }, (_, key) => `      ${key}: v${key}\n`).join("");
  const text = `fields:\n  - name: a\n    type: u16\n    enum:\n${entries}`;
  const { lines } = decodeFrame(parseLayout(text, "big"), Uint8Array.of(0x4d, 0x4d));
  assert.match(lines[0], /v19789/);
  assert.throws(() => parseLayout("fields: []\nname: a\nname: b", "x"), /line 3: .*unique/);
});
