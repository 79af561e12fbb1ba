import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { parseProject } from "../../../lib/session/local/parse_project.ts";
import { isPortFree, openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { scriptedBoard } from "../../support/scripted_board.ts";
import { APPROVE, baseEnv, MAIN, type ServerOptions } from "../../support/server.ts";
import { CP2102, fakeUsb, statusShows } from "../../support/usb/fake_usb.ts";

const test = (name: string, fn: () => Promise<void>) => testWith(["stty"], name, fn);
const DECLINE = { action: "decline" };

/** A desk whose board is `board` beside the project file. No SERIAL_PORT is set. */
function openProject(yaml: string, env: Record<string, string> = {}) {
  const desk = openDesk({ SERIAL_PORT: "", SERIAL_IGNORE: "/dev/tty*", ...env });
  const file = `${desk.folder}/uartlens.yaml`;
  const write = (text: string) => Deno.writeTextFileSync(file, text);
  write(yaml);
  const serve = (options: ServerOptions = {}, name = "alpha") =>
    desk.server(name, {
      inProcess: true,
      ...options,
      env: { SERIAL_PROJECT: file, SERIAL_IGNORE: "/dev/tty*", ...options.env },
    });
  return { ...desk, write, serve };
}

const pump = (...lines: string[]) =>
  ["boards:", "  pump:", "    port: ./board", ...lines.map((line) => `    ${line}`), ""].join("\n");

async function rateOf(path: string) {
  const { stdout } = await new Deno.Command("stty", { args: ["-F", path, "speed"] }).output();
  return Number(new TextDecoder().decode(stdout));
}

test("an edit is in force with no call made, also in a session of another process", async () => {
  await using desk = openProject("");
  await using host = await desk.server("host", {
    inProcess: true,
    env: { SERIAL_PORT: "sim://esp32" },
  });
  await host.ok("get_serial_status");
  await using server = await desk.server("alpha", {
    cwd: desk.folder,
    env: { SERIAL_IGNORE: "/dev/tty*" },
  });
  await server.ok("get_serial_status");
  desk.write(pump("baud: 57600"));
  await eventually(async () => await rateOf(desk.board.path) === 57600);
  assert.match((await server.ok("get_serial_status", { port: "pump" })).head, /^pump .*57600/);

  desk.write(pump("baud: 9600", "eol: crlf").replace("pump", "valve"));
  await server.ok("send_serial_command", { port: "valve", command: "hi", wait_ms: 0 });
  await eventually(() => new TextDecoder().decode(desk.board.received()) === "hi\r\n");
  assert.equal(await rateOf(desk.board.path), 9600);
  assert.match(await server.error("get_recent_logs", { port: "pump" }), /No watched port/);

  desk.write("boards:\n");
  await eventually(() => isPortFree(desk.board));
});

test("a bad file is reported with its line in every reply, and the last good one stays", async () => {
  await using desk = openProject(pump("baud: 57600"));
  await using server = await desk.serve();
  await server.ok("get_serial_status");
  desk.write(pump("buad: 9600"));
  const told = /uartlens\.yaml line 4: buad: unknown key.*last good version stays/;
  const { text } = await server.ok("get_serial_status");
  assert.match(text, /^pump .*57600/);
  assert.match(text, told);
  assert.match(await server.error("get_recent_logs", { port: "valve" }), told);
  desk.write(pump("baud: 9600"));
  assert.doesNotMatch((await server.ok("get_serial_status")).text, /line 4|57600/);
});

Deno.test("the file reads the same with CRLF and a BOM, and each mistake names its line", () => {
  const parse = (text: string) => parseProject(text, "/project/uartlens.yaml", "/home/me");
  const text = pump("Baud: 9600", "elf: a.elf", "flash: go 'a b'", "boot: [^a, ^b]", "crash: ^c") +
    "  dut:\n    port: 0042E1\n    prompt: '> '\n    encoding: GBK\n  spare:\n";
  assert.deepEqual(parse(`\ufeff${text.replaceAll("\n", "\r\n")}`), parse(text));
  assert.partialDeepStrictEqual(parse(text), [
    {
      baud: 9600,
      flash: { words: ["go", "a b"] },
      patterns: { boot: [/^a/, /^b/], crash: [/^c/] },
    },
    { alias: "dut", port: "0042E1", prompt: "> ", encoding: "gbk" },
    { alias: "spare" },
  ]);
  for (
    const line of [
      "baud: fast",
      "baud: 1200",
      "boot: '('",
      "crash: [ok, '(']",
      "eol: sometimes",
      "encoding: klingon",
      "flash: make && flash",
      "write_confirm: off",
      "elf: [a]",
      "port: again",
      "\tbaud: 1",
    ]
  ) assert.throws(() => parse(pump(line)), /uartlens\.yaml line [34]: /, line);
  assert.throws(() => parse(`${pump()}  valve:\n    port: ./board\n`), /line 5: .*same port/);
  assert.throws(() => parse(`${pump()}write: on\n`), /line 4: write: unknown key/);
});

test("variables win, and what a call has set stays until the file changes that value", async () => {
  await using desk = openProject(pump("baud: 57600"));
  {
    const env = { SERIAL_BAUD: "115200", SERIAL_NAMES: `${desk.board.path}=mine` };
    await using server = await desk.serve({ env });
    await server.ok("get_serial_status");
    desk.write(pump("baud: 38400").replace("pump", "valve"));
    assert.match((await server.ok("get_serial_status")).head, /^mine .*115200/);
  }
  await using server = await desk.serve();
  await server.ok("open_serial_port", { baud: 9600 });
  desk.write(pump("baud: 38400", "eol: cr"));
  assert.match((await server.ok("get_serial_status")).head, /^pump .*9600/);
  desk.write(pump());
  assert.match((await server.ok("get_serial_status")).head, /115200/);
});

test("an estimate uses its baud rate before the port has been opened", async () => {
  await using desk = openProject(pump("baud: 57600"));
  await using server = await desk.serve({ env: { SERIAL_FILE_ROOTS: desk.folder } });
  for (const port of [undefined, "pump"]) {
    const args = { path: "uartlens.yaml", estimate: true, port };
    assert.match((await server.ok("transfer_file", args)).head, /baud: 57600/);
  }
});

test("its flash command needs a yes once for each text, also with the gate off", async () => {
  await using desk = openProject(pump("flash: ./flash.sh one {port}"));
  Deno.writeTextFileSync(`${desk.folder}/flash.sh`, '#!/bin/sh\necho "$@" >> ran', { mode: 0o755 });
  let answer: object = DECLINE;
  await using server = await desk.serve({ onAsk: () => answer });
  assert.match(await server.error("flash_board"), /declined/);
  assert.ok(!existsSync(`${desk.folder}/ran`));
  answer = APPROVE;
  for (const word of ["one", "one", "two", "one"]) {
    desk.write(pump(`flash: ./flash.sh ${word} {port}`));
    await server.ok("flash_board", { wait_ms: 0 });
  }
  assert.equal(server.questions.length, 3);
  assert.match(server.questions[2], /flash\.sh","two",.*project file/);
  const ran = ["one", "one", "two", "one"].map((word) => `${word} ${desk.board.path}\n`);
  assert.equal(Deno.readTextFileSync(`${desk.folder}/ran`), ran.join(""));
});

test("an address is not dialled, and a terminal is not opened, before a yes", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const calls: Deno.Conn[] = [];
  listener.accept().then((call) => calls.push(call), () => {});
  const far = `  far:\n    port: tcp://127.0.0.1:${listener.addr.port}\n`;
  await using desk = openProject(pump() + far);
  let answer: object = DECLINE;
  {
    await using server = await desk.serve({
      onAsk: () => answer,
      env: { SERIAL_WRITE_CONFIRM: "all" },
    });
    assert.match((await server.ok("get_serial_status")).text, /pump, of the project file, is not/);
    assert.match(await server.error("get_recent_logs", { port: "pump" }), /declined/);
    assert.ok(await isPortFree(desk.board));
  }
  await using server = await desk.serve({ onAsk: () => answer });
  assert.match(await server.error("get_recent_logs", { port: "far" }), /declined/);
  assert.match(await server.error("open_serial_port", { port: "far" }), /declined/);
  assert.equal(calls.length, 0);
  answer = APPROVE;
  assert.match((await server.ok("get_serial_status", { port: "far" })).head, /^far .*open/);
  await eventually(() => calls.length === 1);
  calls[0].close();
});

test("it reaches past neither SERIAL_PORT nor the file roots", async () => {
  await using other = scriptedBoard();
  const yaml = `${pump(`elf: ${Deno.execPath()}`)}  other:\n    port: ${other.path}\n`;
  await using desk = openProject(yaml);
  await using server = await desk.serve({ env: { SERIAL_PORT: desk.board.path } });
  assert.match((await server.ok("get_serial_status")).text, /^pump [^]*SERIAL_PORT has no/);
  assert.match(await server.error("get_recent_logs", { port: "other" }), /not in SERIAL_PORT/);
  assert.ok(await isPortFree(other));
  const text = "Backtrace: 0x400d1234:0x3ffb0000";
  assert.match((await server.call("get_crash_report", { text })).text, /outside SERIAL_FILE_ROOTS/);
});

test("two projects that use one name each reach their own board", async () => {
  await using desk = openProject(pump());
  await using theirs = scriptedBoard({}, `${desk.folder}/theirs`);
  const file = `${desk.folder}/other.yaml`;
  Deno.writeTextFileSync(file, pump().replace("./board", "./theirs"));
  await using alpha = await desk.serve();
  await alpha.ok("get_serial_status");
  await using beta = await desk.serve({ env: { SERIAL_PROJECT: file } }, "beta");
  await beta.ok("send_serial_command", { port: "pump", command: "mine", until: "got" });
  const lent = await desk.run(["lend", "pump", "--project", file, "--", "echo", "{port}"]);
  assert.equal(lent.stdout.trim(), theirs.path);

  Deno.writeTextFileSync(file, pump().replace("./board", "./unplugged"));
  await beta.error("send_serial_command", { port: "pump", command: "lost" });
  assert.deepEqual(theirs.commands, ["mine"]);
  assert.equal(desk.board.received().length, 0);
});

test("its boot and crash lines count on the port, in a saved log and in pasted text", async () => {
  await using desk = openProject(pump());
  await using server = await desk.serve({ env: { SERIAL_FILE_ROOTS: desk.folder } });
  await server.ok("get_serial_status");
  desk.write(pump("boot: '^pump v\\S+ up'", "crash: ['^OHNO:']"));
  await server.ok("get_serial_status");
  const text = "pump v1.2 up\nworking\nOHNO: valve stuck\n";
  await desk.board.write(text);
  await eventually(async () =>
    /crashes: 1 .*boots: 1/.test((await server.ok("get_serial_status")).text)
  );
  const file = `${desk.folder}/saved.log`;
  Deno.writeTextFileSync(file, text);
  for (const args of [{}, { text }, { file }]) {
    assert.match((await server.ok("get_crash_report", args)).text, /crash 1[^]*valve stuck/);
  }
});

test("a server that starts in / takes its file roots and project file from the client", async () => {
  await using desk = openProject(pump(), { SERIAL_WRITE_CONFIRM: "off" });
  const client = new Client({ name: "desktop", version: "1" }, {
    capabilities: { roots: { listChanged: true } },
  });
  let roots = [{ uri: pathToFileURL(desk.folder).href }];
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots }));
  const env = { ...baseEnv(), ...desk.env };
  await client.connect(
    new StdioClientTransport({
      command: Deno.execPath(),
      args: ["run", "-A", MAIN],
      env,
      cwd: "/",
    }),
  );
  const estimate = async () =>
    (await client.callTool({
      name: "transfer_file",
      arguments: { path: "uartlens.yaml", estimate: true },
    })).content[0].text;
  try {
    assert.match(await estimate(), /^estimate/);
    const status = await client.callTool({ name: "get_serial_status" });
    assert.match(status.content[0].text, /^pump /);
    roots = [{ uri: "file:///" }];
    await client.sendRootsListChanged();
    await eventually(async () => /allows no folder/.test(await estimate()));
  } finally {
    await client.close();
  }
});

test("a USB board of the file opens unasked, and keeps its entry under another path", async () => {
  await using usb = fakeUsb();
  const device = { ...CP2102, serialNumber: "0042E1" };
  const board = usb.plug("ttyUSB0", device);
  usb.plug("ttyUSB1", { ...CP2102, serialNumber: "PRINTER" });
  const file = usb.pathOf("uartlens.yaml");
  const write = (baud: number) =>
    Deno.writeTextFileSync(file, `boards:\n  pump:\n    port: 0042E1\n    baud: ${baud}\n`);
  write(57600);
  await using server = await usb.start({ SERIAL_PROJECT: file });
  await statusShows(server, /^pump .*ttyUSB0.*open .*57600/);
  await board.unplug();
  usb.plug("ttyUSB2", device);
  write(9600);
  await statusShows(server, /^pump .*ttyUSB2.*open .*9600/);
  assert.ok(!usb.tries().includes("ttyUSB1"));
});
