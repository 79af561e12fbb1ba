import assert from "node:assert/strict";
import { join } from "node:path";
import { findCrashes } from "../../../lib/analysis/crashes/find_crashes.ts";
import { byteLength } from "../../../lib/common/text.ts";
import { CRASH_SAMPLES, crashText } from "../../support/crash_samples.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { startServer } from "../../support/server.ts";
import { ARM, functionsOf, outputOf, programsOf } from "../../support/toolchain.ts";

const REPORT = "get_crash_report";
const banner = (cause: string) =>
  `ets Jun  8 2016 00:22:57\n\nrst:0x1 (${cause}),boot:0x13 (SPI_FAST_FLASH_BOOT)\n`;

testWith(
  [],
  "every platform's crash is found through colour, CRLF, noise and small reads",
  async () => {
    const ptys = CRASH_SAMPLES.map(() => openPty());
    await using server = await startServer({
      env: { SERIAL_PORT: ptys.map(({ path }) => path).join() },
    });
    await server.ok("get_serial_status");
    await Promise.all(CRASH_SAMPLES.map(async ({ name, text, cause }, index) => {
      await using pty = ptys[index];
      const said = `\xff~noise\r\n${
        text.replace(/^.+$/gm, "\x1b[0;31m$&\x1b[0m").replaceAll("\n", "\r\n")
      }`;
      await Promise.all(said.match(/[^]{1,37}/g)!.map((piece) => pty.write(piece)));
      await eventually(async () => {
        const { text } = await server.ok(REPORT, { port: pty.path });
        assert.match(/^crash 1 \(.*?\): (.*)$/m.exec(text)?.[1] ?? text, cause, name);
      });
    }));
  },
);

const LONG_OOPS = crashText("Linux oops that ends in a panic").replace(
  /^.*Call trace:\n/m,
  (heading) =>
    heading + "[   41.251000] eth0: link down\n" +
    Array.from({ length: 14 }, (_, at) => `[   41.252000]  platform_probe_${at}+0x1c8/0x3e0\n`)
      .join(""),
);

testWith([], "a fatal crash is told in under 1,000 bytes, as a reply and as a report", async () => {
  const fatal = [...CRASH_SAMPLES.map(({ text }) => text), LONG_OOPS]
    .filter((text) => text.length > 600 && findCrashes(text)[0].fatal);
  const chatter = "I (1000) pump: a step of the inlet valve's calibration is done\n".repeat(10);
  await Promise.all(fatal.map(async (dump) => {
    await using server = await serve(scriptedBoard({ prompt: "", answer: () => dump.split("\n") }));
    const reply = await server.ok("send_serial_command", { command: "go", idle_ms: 20_000 });
    await server.board.write(chatter + dump);
    const report = await eventually(async () => {
      const { text } = await server.ok(REPORT);
      return /^crash 2 /m.test(text) && text;
    });
    assert.equal(reply.ended, "crash");
    for (const text of [reply.text, report]) assert.ok(byteLength(text) < 1000, text);
    if (dump === LONG_OOPS) assert.match(reply.text, /Comm: pumpd[^]*link down[^]*not syncing/);
  }));
});

testWith(
  programsOf(ARM),
  "an ELF is read again when rebuilt, and a bad one leaves raw frames and a note",
  async () => {
    using folder = scratchFolder();
    const build = async (blankLines: number, ...flags: string[]) => {
      Deno.writeTextFileSync(
        join(folder.path, "a.c"),
        `${"\n".repeat(blankLines)}int pump(int *p) { return *p; }\n`,
      );
      await outputOf(`${ARM.prefix}gcc`, [
        ...ARM.flags,
        "-g",
        "-nostdlib",
        "-epump",
        ...flags,
        "a.c",
        "-o",
        "a.elf",
      ], folder.path);
    };
    await build(1);
    const [{ start }] = await functionsOf(ARM, join(folder.path, "a.elf"));
    const pc = `0x${(BigInt(start) & ~1n).toString(16).padStart(8, "0")}`;
    const text =
      `*** HardFault ***\r\nLR=0xfffffff9 PC=${pc}\r\nCFSR=0x00008200 HFSR=0x40000000 BFAR=0x00000004\r\n`;
    await using server = await startServer({ cwd: folder.path });
    const report = async (elf = "a.elf") => (await server.ok(REPORT, { text, elf })).text;

    assert.match(await report(), /null pointer[^]*pump at \S*a\.c:2\b/);
    await build(7);
    assert.match(await report(), /pump at \S*a\.c:8\b/);
    Deno.writeFileSync(
      join(folder.path, "cut.elf"),
      Deno.readFileSync(join(folder.path, "a.elf")).subarray(0, 300),
    );
    Deno.copyFileSync("/bin/true", join(folder.path, "foreign.elf"));
    await build(7, "-s");
    const notes = {
      "a.elf": /stripped/,
      "cut.elf": /cut off/,
      "foreign.elf": /is for/,
      "gone.elf": /does not exist/,
    };
    for (const [elf, note] of Object.entries(notes)) {
      assert.match(await report(elf), new RegExp(`#0 ${pc} \\(pc\\)\\n[^]*${note.source}`));
    }
    assert.match(
      await server.error(REPORT, { text, elf: "/bin/true" }),
      /outside SERIAL_FILE_ROOTS/,
    );
    assert.match(
      await server.error(REPORT, { text: "assert ok, no panic" }),
      /No crash was recognised/,
    );
  },
);

testWith(
  [],
  "the digest of 100,000 lines names the crash, each kind of error and the loop",
  async () => {
    await using server = await serve(openPty());
    const boot = (number: number) => {
      const body = Array.from(
        { length: 5000 },
        (_, at) => `I (${at * 3 + number}) adc: ch0=${at * number % 4096}\n`,
      );
      body[10] = number === 20
        ? `I (9${number}) ota: rollback pending\n`
        : `I (8${number}) nvs: loaded ${number} keys\n`;
      if (number % 2 === 0 && number < 19) body[20] = `E (${number}) i2c: nack from 0x${number}\n`;
      if (number === 3) body[30] = "E (77) wifi: auth failed\n";
      return banner("TG1WDT_SYS_RESET") + body.join("") +
        (number === 7 ? crashText("ESP32 Xtensa store to null") : "");
    };
    await server.board.write(Array.from({ length: 20 }, (_, at) => boot(at + 1)).join(""));
    await eventually(async () =>
      (await server.ok("query_serial_logs", { pattern: "^I \\(15017\\)" })).head.includes(
        "matches: 1 ",
      )
    );

    const { text } = await server.ok("summarize_logs");
    assert.ok(text.length < 3000);
    for (
      const part of [
        /boots: 20/,
        /boot loop/,
        /StoreProhibited/,
        /×9 \| E .* i2c: nack/,
        /wifi: auth failed/,
      ]
    ) assert.match(text, part);
    const compared = await server.ok("summarize_logs", { compare_boot: -1 });
    assert.deepEqual(compared.lines, [
      "I (920) ota: rollback pending",
      "I (819) nvs: loaded 19 keys",
    ]);
    assert.match((await server.ok("summarize_logs", { boot: 3 })).text, /boots: 1 [^]*auth failed/);
    assert.match((await server.ok("get_recent_logs", { boot: -13, lines: 3 })).text, /Rebooting/);
    assert.match(await server.error("get_recent_logs", { boot: -20 }), /Boots 1 to 20 were seen/);
    assert.match((await server.ok(REPORT)).text, /boot: 7[^]*before it:\n\d+ \| I/);
    assert.match(await server.error(REPORT, { index: 2 }), /no crash 2/);
  },
);
