import assert from "node:assert/strict";
import { scratchFolder } from "../../support/scratch.ts";
import { startServer } from "../../support/server.ts";

const LAYOUT = `name: meter
fields:
  - { name: volts, type: u16, scale: 0.1, unit: V }
  - { name: label, type: string, length: rest }
checksum: { type: sum8 }
`;

Deno.test("parse_protocol", async (t) => {
  using root = scratchFolder();
  using outside = scratchFolder();
  await using server = await startServer({ env: { SERIAL_FILE_ROOTS: root.path } });
  const parse = (hex: string, protocol: string) => server.call("parse_protocol", { hex, protocol });

  await t.step("takes a layout inline, or from a file however it was saved", async () => {
    const saved = `\ufeff${LAYOUT.replace("u16", "U16").replaceAll("\n", "\r\n")}`;
    Deno.writeTextFileSync(`${root.path}/meter.yaml`, saved);
    for (const protocol of [LAYOUT, "meter.yaml", `${root.path}/meter.yaml`]) {
      assert.equal(
        (await parse("0x09,0x01,0x41,0x0a,0x55", protocol)).text,
        'layout: meter  bytes: 5\n| volts: 230.5 V\n| label: "A\\n"\n| checksum: ok (sum8)',
      );
    }
  });

  await t.step("knows the built-in layouts, and lists them after a wrong name", async () => {
    assert((await parse("01 03 02 0005 7847", "Modbus-RTU")).lines.includes("registers: 5"));
    assert.match((await parse("00", "nmea")).text, /modbus_rtu, pms5003, ubx/);
  });

  await t.step("a bad frame is an error with the offset and what was decoded", async () => {
    const { isError, text, lines } = await parse("09 01 41 00", LAYOUT);
    assert(isError);
    assert.match(text, /Bad checksum at offset 3/);
    assert.equal(lines[0], "volts: 230.5 V");
  });

  await t.step("a long frame is cut to the reply's size, and its verdict stays", async () => {
    const { text } = await parse("41".repeat(30_001), LAYOUT);
    assert.match(text, /Bad checksum at offset 30000/);
  });

  await t.step("refuses a file outside the roots or over the limit", async () => {
    Deno.writeTextFileSync(`${outside.path}/meter.yaml`, LAYOUT);
    assert.match((await parse("00", `${outside.path}/meter.yaml`)).text, /SERIAL_FILE_ROOTS/);
    Deno.writeTextFileSync(`${root.path}/big.yaml`, "#".repeat(1024 * 1024 + 1));
    assert.match((await parse("00", "big.yaml")).text, /limit of 1 MiB/);
  });
});
