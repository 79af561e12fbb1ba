import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { encodeText } from "../../../lib/common/encoding.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { serve } from "../../support/scripted_board.ts";

const SAMPLES = [
  ["GB2312", "温度：错误", "cec2b6c8a3bab4edcef3"],
  ["Shift-JIS", "表示ソフト", "955c8ea6835c83748367"],
  ["cp1251", "Ошибка", "cef8e8e1eae0"],
];

for (const [label, text, hex] of SAMPLES) {
  const bytes = Buffer.from(hex, "hex");
  testWith([], `with SERIAL_ENCODING=${label} text is read and typed in it`, async () => {
    const pty = openPty();
    pty.onData((keys) => {
      for (const key of keys) pty.write(key === 0x0a ? "\r\nok\r\n=> " : Uint8Array.of(key));
    });
    await using server = await serve(pty, { SERIAL_ENCODING: label });
    for (const byte of Buffer.concat([bytes, Buffer.from("\r\n=> ")])) {
      await pty.write(Uint8Array.of(byte));
    }
    await eventually(async () => (await server.ok("get_recent_logs")).text.includes("=> "));
    assert.deepEqual((await server.ok("query_serial_logs", { pattern: text })).lines, [text]);
    assert.deepEqual((await server.ok("send_serial_command", { command: text })).lines, ["ok"]);
    assert.match(await server.error("send_serial_command", { command: "a😀" }), /U\+1F600/);
    assert.equal(Buffer.from(pty.received()).toString("hex"), `${hex}0a`);
    assert.doesNotMatch((await server.ok("get_serial_status")).text, /garbled|SERIAL_ENCODING/);
  });

  testWith([], `${label} text is not blamed on the baud rate, and is not guessed`, async () => {
    await using server = await serve(openPty());
    for (let line = 0; line < 4; line++) server.board.write(Buffer.from(`${hex}0d0a`, "hex"));
    const status = () => server.ok("get_serial_status");
    await eventually(async () => (await status()).text.includes("SERIAL_ENCODING"));
    assert.doesNotMatch((await status()).text, /baud rate|detect_baud/);
    assert.ok(!(await server.ok("get_recent_logs")).text.includes(text));
  });
}

Deno.test("what is encoded reads back the same", () => {
  const texts = {
    big5: "十卅溫度",
    "euc-kr": "온도",
    "euc-jp": "温度",
    "utf-16be": "a温",
    latin1: "é€",
  };
  for (const [encoding, text] of Object.entries(texts)) {
    assert.equal(new TextDecoder(encoding).decode(encodeText(text, encoding)), text);
  }
});
