import assert from "node:assert/strict";
import { readSettings } from "../../lib/config/settings.ts";

const read = (variables: Record<string, string>) => readSettings({ HOME: "/home/a", ...variables });

Deno.test("a misspelt limit stops start-up, and the message gives the right name", () => {
  const slips = {
    SERIAL_WRITE: [
      "SERIAL_WRITES",
      "SERAIL_WRITE",
      "SERIAL-WRITE",
      "UARTLENS_WRITE",
      "SERIAL_READ_ONLY",
    ],
    SERIAL_WRITE_CONFIRM: ["SERIAL_CONFIRM", "SERIAL_WRITECONFIRM", "SERIAL_CONFIRM_WRITES"],
    SERIAL_RISKY: ["SERIAL_RISK", "SERIAL_RISKY_COMMANDS"],
    SERIAL_FILE_ROOTS: ["SERIAL_FILE_ROOT"],
    SERIAL_PORT: ["SERIAL_PORTS"],
  };
  for (const [meant, names] of Object.entries(slips)) {
    for (const name of names) {
      assert.throws(() => read({ [name]: "off" }), new RegExp(`${name} .* mean ${meant}\\?`));
    }
  }
});

Deno.test("other programs' variables stop nothing, and are named", () => {
  const others = { SERIAL_NUMBER: "7", SERIAL_PORT2: "COM2", SERIAL_WRITE_TIMEOUT: "1" };
  const { strayVariables } = read({ ...others, UART_PORT: "COM3", SERIAL_WRITES: "" });
  assert.deepEqual(strayVariables, Object.keys(others));
});

Deno.test("SERIAL_RISKY means the same however the list is punctuated", () => {
  const forms = ["x9;x8", "“x9”, “x8”", '"x9,x8"', "‘x9’；‘x8’", '["x9", "x8"]', "/x9/i,x\u200b8"];
  for (const form of forms) {
    const { risky } = read({ SERIAL_RISKY: form });
    const isRisky = (command: string) => risky.some((pattern) => pattern.test(command));
    assert.deepEqual(["x9", "X8 now", "x7"].filter(isRisky), ["x9", "X8 now"], form);
  }
});

Deno.test("SERIAL_IGNORE takes semicolons and quotes", () => {
  assert.deepEqual(read({ SERIAL_IGNORE: "“COM3”; COM4" }).ignore, ["COM3", "COM4"]);
});

Deno.test("an unknown encoding stops start-up", () => {
  assert.throws(() => read({ SERIAL_ENCODING: "chinese-ish" }), /SERIAL_ENCODING.*such as/);
});
