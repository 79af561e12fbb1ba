import * as fc from "fast-check";
import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { readCommandLine } from "../../lib/config/command_line.ts";
import { readSettings, type Settings } from "../../lib/config/settings.ts";
import { flagOf, VARIABLES } from "../../lib/config/settings_table.ts";

const HOME = resolve("/home/someone");
const read = (variables: Record<string, string>, args: string[] = []) =>
  readSettings({ HOME, USERPROFILE: HOME, ...variables }, readCommandLine(args).flags);
const ON = ["1", "true", "YES", "On"];
const OFF = ["0", "False", "no", "OFF"];

/** A variable, the texts that mean the same, and what they mean. */
const GOOD: [string, string[], Partial<Settings>][] = [
  ["SERIAL_PORT", ["COM4,COM13@9600", "COM4 , COM13 @ 9600,", "COM4\r\nCOM13@9600"], {
    ports: [{ path: "COM4" }, { path: "COM13", baud: 9600 }],
  }],
  ["SERIAL_PORT", ["/dev/tty.usb*"], { ports: [{ path: "/dev/tty.usb*" }] }],
  ["SERIAL_PORT", ["\\\\.\\COM10"], { ports: [{ path: "\\\\.\\COM10" }] }],
  ["SERIAL_PORT", ["~/tty"], { ports: [{ path: `${HOME}/tty` }] }],
  ["SERIAL_PORT", ["rfc2217://[::1]:4000?ign_set_control@74880"], {
    ports: [{ path: "rfc2217://[::1]:4000?ign_set_control", baud: 74880 }],
  }],
  ["SERIAL_IGNORE", ["1a86:7523, /dev/ttyACM*"], { ignore: ["1a86:7523", "/dev/ttyACM*"] }],
  ["SERIAL_BAUD", ["250000"], { baud: 250000 }],
  ["SERIAL_BAUD_RATE", ["9600"], { baud: 9600 }],
  ["SERIAL_NAMES", ["COM4=SSM,5909024173=SB-ESP", "COM4 = SSM, 5909024173 = SB-ESP"], {
    names: [["COM4", "SSM"], ["5909024173", "SB-ESP"]],
  }],
  ["SERIAL_AUTONAME", ["SSM=FW Ver:SSM|\\[IOc\\];SB1=(?i)to=(?P<chip>STM)(?!8);"], {
    autonames: [
      { name: "SSM", pattern: /FW Ver:SSM|\[IOc\]/ },
      { name: "SB1", pattern: /to=(?<chip>STM)(?!8)/i },
    ],
  }],
  ["SERIAL_BUFFER_LINES", ["50"], { bufferLines: 50 }],
  ["SERIAL_BUFFER_LENGTH", ["100"], { bufferLines: 100 }],
  ["SERIAL_BUFFER_BYTES", ["2097152", "2 MiB", "2048k"], { bufferBytes: 2 ** 21 }],
  ["SERIAL_DEDUP", ON, { dedup: 1 }],
  ["SERIAL_DEDUP", OFF, { dedup: 0 }],
  ["SERIAL_DEDUP", ["12"], { dedup: 12 }],
  ["SERIAL_INCLUDE", ["(?i)wifi"], { include: /wifi/i }],
  ["SERIAL_EXCLUDE", ["(?<=a)b{1,2}"], { exclude: /(?<=a)b{1,2}/ }],
  ["SERIAL_LOG_DIR", OFF, { logDir: undefined }],
  ["UART_MCP_LOG_DIR", ["~/logs"], { logDir: join(HOME, "logs") }],
  ["SERIAL_LOG_MAX_MB", OFF, { logMaxMb: 0 }],
  ["SERIAL_LOG_MAX_MB", ["0.5"], { logMaxMb: 0.5 }],
  ["SERIAL_TEE", ["log.txt"], { tee: resolve("log.txt") }],
  ["SERIAL_TEE", OFF, { tee: undefined }],
  ["SERIAL_WEB", OFF, { web: { page: false, port: 8743 } }],
  ["SERIAL_WEB", [...ON, "8743"], { web: { page: true, port: 8743 } }],
  ["SERIAL_HOTPLUG", ["0.5", ".5"], { hotplug: 0.5 }],
  ["SERIAL_HOTPLUG", OFF, { hotplug: 0 }],
  ["SERIAL_WRITE", ON, { write: true }],
  ["SERIAL_WRITE", OFF, { write: false }],
  ["SERIAL_WRITE_CONFIRM", [...ON, "ALL"], { writeConfirm: "all" }],
  ["SERIAL_WRITE_CONFIRM", ["r3", "R3", "Risky"], { writeConfirm: "risky" }],
  ["SERIAL_WRITE_CONFIRM", OFF, { writeConfirm: "off" }],
  ["SERIAL_CHAR_DELAY", OFF, { charDelay: 0 }],
  ["SERIAL_CHAR_DELAY", ["1"], { charDelay: 1 }],
  ["SERIAL_CHAR_DELAY", ["2.5"], { charDelay: 2.5 }],
  ["SERIAL_CHAR_DELAY", ["100"], { charDelay: 100 }],
  ["SERIAL_FILE_ROOTS", ["/a,/b c", "/a; /b c", "/a:/b c"], {
    fileRoots: [resolve("/a"), resolve("/b c")],
  }],
  ["SERIAL_FILE_ROOTS", OFF, { fileRoots: [] }],
  ["SERIAL_ELF", ["a.elf, SSM = b.elf"], {
    elf: [{ port: undefined, path: resolve("a.elf") }, { port: "SSM", path: resolve("b.elf") }],
  }],
  ["SERIAL_FLASH", [`C:\\esp\\tool  -p {port} "my app.bin"`], {
    flash: ["C:\\esp\\tool", "-p", "{port}", "my app.bin"],
  }],
  ["SERIAL_FLASH", ["0", "no", "Off"], { flash: undefined }],
  ["SERIAL_TOPOLOGY", OFF, { topology: "off" }],
  ["SERIAL_TOPOLOGY", ["Detect"], { topology: undefined }],
  ["SERIAL_REPLY_BYTES", ["2000"], { replyBytes: 2000 }],
];

const BAD: Record<string, string[]> = {
  SERIAL_PORT: ["COM4@fast", "COM4@", "@9600", "COM4@0", "http://a:1", "tcp://a", "tcp://a:70000"],
  SERIAL_BAUD: ["fast", "0", "-1", "96.5", "1e5", "115,200"],
  SERIAL_BAUD_RATE: ["9600 baud"],
  SERIAL_NAMES: ["COM4", "=SSM", "COM4=", "COM4=a|b"],
  SERIAL_AUTONAME: ["SSM", "SSM=("],
  SERIAL_BUFFER_LINES: ["0", "many"],
  SERIAL_BUFFER_BYTES: ["0", "0k", "9999 MiB"],
  SERIAL_DEDUP: ["-1", "maybe"],
  SERIAL_INCLUDE: ["[", "a".repeat(1001)],
  SERIAL_EXCLUDE: ["*"],
  SERIAL_LOG_MAX_MB: ["-5"],
  SERIAL_TEE: ["on"],
  SERIAL_WEB: ["65536", "localhost:80"],
  SERIAL_HOTPLUG: ["NaN", "1s"],
  SERIAL_WRITE: ["of", "2"],
  SERIAL_WRITE_CONFIRM: ["r2", "none"],
  SERIAL_RISKY: ["("],
  SERIAL_CHAR_DELAY: ["101", "-1"],
  SERIAL_ELF: ["SSM="],
  SERIAL_FLASH: ['flash "app', "make && flash"],
  SERIAL_REPLY_BYTES: ["10"],
};

Deno.test("each value means the same as a variable, as a flag, and with spaces, CRLF or a BOM", () => {
  for (const [variable, texts, meaning] of GOOD) {
    for (const text of texts) {
      const spellings = [
        read({ [variable]: text }),
        read({ [variable]: `\ufeff ${text}\t\r\n` }),
        read({ [`\ufeff${variable.toLowerCase()}`]: text }),
        read({}, [`--${flagOf(variable)}`, text]),
        read({}, [`--${flagOf(variable)}=${text}`]),
      ];
      for (const settings of spellings) {
        assert.deepEqual(
          settings,
          { ...read({}), ...meaning, given: settings.given },
          `${variable}=${text}`,
        );
      }
    }
  }
});

Deno.test("a bad value is named with its variable or flag", () => {
  for (const [variable, texts] of Object.entries(BAD)) {
    for (const text of texts) {
      const flag = `--${flagOf(variable)}`;
      assert.throws(() => read({ [variable]: text }), new RegExp(`for ${variable}: .`), text);
      assert.throws(() => read({}, [`${flag}=${text}`]), new RegExp(`for ${flag} .${variable}`));
    }
  }
});

Deno.test("the defaults are the documented ones, and an empty value means the default", () => {
  const defaults = read({ XDG_STATE_HOME: resolve("/state") });
  assert.partialDeepStrictEqual(defaults, {
    baud: 115200,
    bufferLines: 2000,
    bufferBytes: 2 ** 20,
    dedup: 5,
    logDir: resolve("/state/uartlens/logs"),
    logMaxMb: 1024,
    web: { page: true, port: 8743 },
    hotplug: 1,
    write: true,
    writeConfirm: "all",
    fileRoots: [Deno.cwd()],
    replyBytes: 8000,
  });
  assert.deepEqual(read(Object.fromEntries(VARIABLES.map((name) => [name, " \r"]))), read({}));
  assert.equal(read({ XDG_STATE_HOME: "relative" }).stateFolder, read({}).stateFolder);
});

Deno.test("a flag wins over a variable, and a setting's name over its other name", () => {
  assert.equal(read({ SERIAL_BAUD: "fast" }, ["--baud-rate=300"]).baud, 300);
  assert.equal(read({ SERIAL_BAUD: "300", SERIAL_BAUD_RATE: "600" }).baud, 300);
  assert.equal(read({ SERIAL_BAUD: "", SERIAL_BAUD_RATE: "600" }).baud, 600);
});

Deno.test("the home folder is no file root, however it is spelled", () => {
  const home = `${Deno.cwd()}/`;
  assert.deepEqual(read({ HOME: home, USERPROFILE: home }).fileRoots, []);
});

Deno.test("an item of SERIAL_RISKY counts as a regex and as it is written", () => {
  const { risky } = read({ SERIAL_RISKY: "AT+NUKE, ^z{2,3}$ ,[,;]boom" });
  const isRisky = (command: string) => risky.some((pattern) => pattern.test(command));
  assert.deepEqual(["at+nuke", "ZZ", ",boom", "z", "boom"].filter(isRisky), [
    "at+nuke",
    "ZZ",
    ",boom",
  ]);
});

Deno.test("any text is taken, or refused with the setting's name", async () => {
  const pieces = fc.constantFrom(..."a1@=,;:/\\~\"'[]{}()?*. \n\0", "tcp://", "off");
  const text = fc.array(pieces, { maxLength: 30 }).map((parts) => parts.join(""));
  await fc.assert(
    fc.property(fc.constantFrom(...VARIABLES), text, (variable, value) => {
      try {
        read({ [variable]: value });
      } catch (error) {
        assert.match(
          (error as Error).message,
          new RegExp(`for ${variable}: (expected|Bad|a |it )`),
        );
      }
    }),
    { seed: 4, numRuns: 3000 },
  );
});
