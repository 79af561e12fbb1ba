import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { programImage } from "../../../lib/demo/program_image.ts";
import { PUMP_PROGRAM } from "../../../lib/demo/pump_program.ts";
import { KeptDecodings } from "../../../lib/log/store/kept_decodings.ts";
import { launchBrowser, openViewer } from "../../support/browser.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { startServer } from "../../support/server.ts";

const REPORT = "get_crash_report";
const CRASH = "abort() was called at PC 0x400d6a37 on core 0\n\n" +
  "Backtrace: 0x400d6a37:0x3ffb2100 0x400d6b39:0x3ffb2120\n\nRebooting...\n";

function openProject() {
  const folder = scratchFolder();
  const board = openPty();
  const [elf, logs] = ["app.elf", "logs"].map((name) => join(folder.path, name));
  /** Every function's name begins with `version`. */
  function build(version, ageMs = 0) {
    const program = PUMP_PROGRAM.map((each) => ({ ...each, name: `${version}_${each.name}` }));
    Deno.writeFileSync(elf, programImage(program));
    Deno.utimeSync(elf, new Date(), new Date(Date.now() - ageMs + 5));
  }
  async function start(env = {}) {
    const server = await startServer({
      inProcess: true,
      env: {
        SERIAL_PORT: board.path,
        SERIAL_LOG_DIR: logs,
        SERIAL_FILE_ROOTS: folder.path,
        ...env,
      },
    });
    await server.ok("get_serial_status");
    const report = async (args = {}) => (await server.ok(REPORT, args)).text;
    return { ...server, report };
  }
  const hasKept = () =>
    [...Deno.readDirSync(logs)].some(({ name }) => existsSync(join(logs, name, "decodings.json")));
  return {
    board,
    elf,
    build,
    start,
    hasKept,
    [Symbol.asyncDispose]: () => board[Symbol.asyncDispose]().then(folder[Symbol.dispose]),
  };
}

testWith([], "a crash keeps its decoding through a rebuild and a restart, unasked", async () => {
  await using project = openProject();
  const env = { SERIAL_ELF: project.elf };
  project.build("old", 60_000);
  {
    await using server = await project.start(env);
    await project.board.write(CRASH);
    await eventually(project.hasKept);
    project.build("new");
    assert.match(await server.report(), /old_flow_sensor_set_scale[^]*old_pump_calibrate/);
    assert.match((await server.ok("summarize_logs")).text, /old_flow/);
    assert.doesNotMatch(await server.report({ elf: project.elf }), /new_|newer/);
    await project.board.write(CRASH);
    await eventually(async () => assert.match(await server.report(), /crash 2 [^]*new_flow/));
  }
  Deno.removeSync(project.elf);
  for (const settings of [env, {}]) {
    await using server = await project.start(settings);
    assert.match(await server.report({ index: 1 }), /old_flow/);
    assert.match(await server.report({ index: 2 }), /new_flow/);
  }
});

testWith(["chromium"], "the viewer shows the kept decoding after a rebuild", async () => {
  await using project = openProject();
  await using browser = await launchBrowser();
  project.build("old", 60_000);
  await using tab = await openViewer(browser, { env: { SERIAL_ELF: project.elf } });
  await tab.board.write(CRASH);
  await eventually(async () => assert.match(await tab.call(REPORT), /old_flow/));
  project.build("new");
  await tab.page.reload();
  await tab.says("#log .crash-card li:first-child .function", "old_flow_sensor_set_scale");
});

testWith([], "an ELF that is newer than a crash names nothing unless it is passed", async () => {
  await using project = openProject();
  {
    await using server = await project.start();
    await project.board.write(CRASH);
    await eventually(async () => assert.match(await server.report(), /crash 1/));
  }
  project.build("new");
  await using server = await project.start({ SERIAL_ELF: project.elf });
  assert.match(await server.report(), /#0 0x400d6a37\n[^]*ELF is newer than this crash/);
  assert.match(
    await server.report({ elf: project.elf }),
    /newer than this crash.*\n#0 \S+ new_flow/,
  );
  assert.doesNotMatch(await server.report(), /new_flow/);
});

testWith([], "an ELF that is newer than the last flash comes with a warning", async () => {
  await using project = openProject();
  project.build("old", 60_000);
  await using server = await project.start({
    SERIAL_ELF: project.elf,
    SERIAL_FLASH: `test -e ${project.elf}.flashes`,
    SERIAL_WRITE_CONFIRM: "off",
  });
  async function crash(number) {
    await project.board.write(CRASH);
    await eventually(async () =>
      assert.match(await server.report(), new RegExp(`crash ${number}`))
    );
    return await server.report();
  }
  const letFlash = () => Deno.writeTextFileSync(`${project.elf}.flashes`, "");
  letFlash();
  await server.ok("flash_board", { wait_ms: 100 });
  assert.doesNotMatch(await crash(1), /newer/);
  project.build("new");
  await eventually(() => Deno.statSync(project.elf).mtime < Date.now() - 5);
  Deno.removeSync(`${project.elf}.flashes`);
  await server.error("flash_board", { wait_ms: 100 });
  assert.match(await crash(2), /newer than the last flash.*\n#0 \S+ new_flow/);
  letFlash();
  await server.ok("flash_board", { wait_ms: 100 });
  assert.doesNotMatch(await crash(3), /newer/);
});

testWith([], "an ELF that is newer than the last boot comes with a warning", async () => {
  await using project = openProject();
  await using server = await project.start({ SERIAL_ELF: project.elf });
  await project.board.write("rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\n");
  await eventually(async () => /boots: 1/.test((await server.ok("summarize_logs")).text));
  project.build("new");
  await eventually(() => Deno.statSync(project.elf).mtime < Date.now() - 5);
  await project.board.write(CRASH);
  await eventually(async () =>
    assert.match(await server.report(), /newer than the board's last boot.*\n#0 \S+ new_flow/)
  );
});

testWith([], "the digest leaves a dump's rows out of the noisiest lines", async () => {
  await using project = openProject();
  await using server = await project.start();
  const rows = [1, 2, 3].map((row) => `20001f${row}0: 0800010${row} 0000000${row}\n`).join("");
  await project.board.write(`tick\ntick\nHardFault\nPC=0x08000100\n${rows}System halted.\n`);
  await eventually(async () => /crash 1/.test(await server.report()));
  assert.match((await server.ok("summarize_logs")).text, /noisiest:\n1 ×2 \| tick$/);
});

testWith([], "text takes bare addresses, as people copy them", async () => {
  await using project = openProject();
  project.build("v1");
  await using server = await project.start({ SERIAL_ELF: project.elf });
  const lists = [
    "0x400d6a37 0x400d6b39",
    "\ufeff400D6A37,\r\n400D6B39\r\n",
    "0x400d6a37:0x3ffb2100 0x400d6b39:0x3ffb2120",
    "addr2line -e app.elf -afpiC 400d6a37 400d6b39",
  ];
  for (const text of lists) {
    assert.deepEqual((await server.report({ text })).split("\n"), [
      "addresses: 2",
      "#0 0x400d6a37 v1_flow_sensor_set_scale at main/flow_sensor.c:43",
      "#1 0x400d6b39 v1_pump_calibrate at main/pump.c:88",
    ]);
  }
  assert.match(await server.error(REPORT, { text: "0x400d6a37 ".repeat(257) }), /limit is 256/);
  assert.match(await server.error(REPORT, { text: "I (12) i2c: addr=0x48" }), /No crash/);
});

Deno.test("kept decodings stay within their room, and lose the oldest first", async () => {
  using folder = scratchFolder();
  const file = { path: join(folder.path, "decodings.json"), maxBytes: 4000 };
  const keptOf = (at) => ({
    decoding: { frames: [{ function: `é${at % 50}` }] },
    elf: "a",
    byArgument: false,
  });
  const first = new KeptDecodings(file);
  for (let at = 0; at < 500; at++) await first.keep([`${at}`], keptOf(at));
  await first.flush();
  assert.ok(Deno.statSync(file.path).size <= file.maxBytes);
  const second = new KeptDecodings(file);
  assert.deepEqual([await second.get("499"), await second.get("0")], [keptOf(499), undefined]);
  Deno.writeTextFileSync(file.path, '{"format":1,"entr');
  assert.equal(await new KeptDecodings(file).get("499"), undefined);
});
