import assert from "node:assert/strict";
import { crc32 } from "crc";
import { eventually } from "../../support/eventually.ts";
import { openLossyRelay } from "../../support/lossy_relay.ts";
import { testWith } from "../../support/programs.ts";
import { openRelay } from "../../support/pty_relay.ts";
import { SHELL_NEEDS, startShell, startUBoot, U_BOOT_NEEDS } from "../../support/real_boards.ts";
import { serve } from "../../support/scripted_board.ts";
import { startServer } from "../../support/server.ts";
import { assertArrived, fileFolder, sha256 } from "./transfer_support.ts";

const LRZSZ = ["socat", "rb", "rx", "sb", "sx"];
const WAYS = [
  { program: "rb", protocol: "ymodem", direction: "send" },
  { program: "rx -c f.bin", protocol: "xmodem", direction: "send" },
  { program: "rx -c f.bin", protocol: "xmodem", direction: "send", chunk_bytes: 1024 },
  { program: "sb -k f.bin", protocol: "ymodem", direction: "receive" },
  { program: "sx f.bin", protocol: "xmodem", direction: "receive" },
  { program: "sx -k f.bin", protocol: "xmodem", direction: "receive" },
];
const CHECKSUM_WAY = { program: "rx f.bin", protocol: "xmodem", direction: "send" };

type Case = typeof WAYS[number] & { size: number };

/** On a busy machine a transfer outlasts its call, and the status then gives the result. */
async function transferToEnd(
  server: Pick<Awaited<ReturnType<typeof startServer>>, "call" | "ok">,
  args: Record<string, unknown>,
) {
  let { text, isError, ended } = await server.call("transfer_file", args);
  if (ended !== "running") return { text, isError };
  const status = async () =>
    text = (await server.ok("get_serial_status", { port: args.port })).text;
  await eventually(async () => /result of the last/.test(await status()), 240_000);
  return { text, isError: !/verified:/.test(text) };
}

/** Runs all cases at once, each on its own port of one server. Returns the replies. */
async function transferAll(cases: Case[], open: typeof openRelay) {
  await using stack = new AsyncDisposableStack();
  const host = stack.use(fileFolder());
  const runs = cases.map(({ program, size, ...args }, index) => {
    const board = stack.use(fileFolder());
    Deno.mkdirSync(`${host.path}/${index}`);
    const path = `${index}/f.bin`;
    const sends = args.direction === "send";
    const data = sends ? host.random(path, size) : board.random("f.bin", size);
    const relay = stack.use(open(`EXEC:${program},pty,raw,echo=0`, { cwd: board.path }));
    const copy = () => sends ? board.read("f.bin") : host.read(path);
    return { args: { ...args, path, port: relay.path }, data, copy, relay };
  });
  const env = { ...host.env, SERIAL_PORT: runs.map(({ args }) => args.port).join() };
  const server = stack.use(await startServer({ env }));
  await server.ok("get_serial_status");
  return await Promise.all(runs.map(async ({ args, data, copy, relay }) => {
    const { text, isError } = await transferToEnd(server, args);
    if (!isError) {
      await relay.exited;
      assertArrived(copy(), data, args.protocol);
    } else if (args.direction === "receive") assert.throws(copy, /ENOENT/);
    return { text, isError };
  }));
}

testWith(LRZSZ, "XMODEM and YMODEM agree with lrzsz both ways at every size", async () => {
  const sizes = [0, 1, 127, 128, 1024, 1025, 1024 * 1024];
  const cases = WAYS.flatMap((way) => sizes.map((size) => ({ ...way, size })));
  cases.push(...sizes.slice(0, -1).map((size) => ({ ...CHECKSUM_WAY, size })));
  const replies = await transferAll(cases, openRelay);
  assert.deepEqual(replies.filter(({ isError }) => isError), []);
  assert.match(replies[0].text, /verified: CRC-16 per block/);
  assert.match(replies.at(-1)!.text, /verified: 8-bit sum per block/);
});

testWith(
  LRZSZ,
  "on a line that drops and flips bytes, a file is whole or the reply is an error",
  async () => {
    const cases = [...WAYS, ...WAYS].map((way) => ({
      ...way,
      size: 12_000,
      max_duration_ms: 10_000,
    }));
    const damages: { dropped: number; flipped: number }[] = [];
    const replies = await transferAll(cases, (address, options) => {
      const [data, answers] = [6000, 150];
      const [toBoardOneIn, toHostOneIn] = /EXEC:r/.test(address)
        ? [data, answers]
        : [answers, data];
      const faults = { seed: damages.length + 1, toBoardOneIn, toHostOneIn };
      const relay = openLossyRelay(address, faults, options);
      damages.push(relay.damage);
      return relay;
    });
    assert(damages.some(({ dropped }) => dropped) && damages.some(({ flipped }) => flipped));
    const mended = replies.filter(({ text, isError }) => !isError && /retries:/.test(text));
    assert(mended.length >= 4, replies.map(({ text }) => text).join("\n"));
  },
);

testWith(U_BOOT_NEEDS, "one call loads 200 KB into U-Boot, and its crc32 agrees", async () => {
  using host = fileFolder();
  await using uBoot = await serve(await startUBoot(), host.env);
  await uBoot.board.powerOn();
  await uBoot.ok("run_serial_script", {
    steps: [{ expect: "stop autoboot", timeout_ms: 30_000 }, { send: " ", eol: "", expect: "=> " }],
  });
  // XMODEM's block numbers wrap at 32 KiB.
  const loads = [["ymodem", "loady", 200_000], ["xmodem", "loadx", 34_000]] as const;
  for (const [protocol, command, size] of loads) {
    const data = host.random(command, size);
    const args = { path: command, protocol, command: `${command} 0x402C0000` };
    const { text } = await transferToEnd(uBoot, args);
    assert.match(text, new RegExp(`ended: prompt[^]*sha256: ${sha256(data)}[^]*= ${size} Bytes`));
    const { lines } = await uBoot.ok("send_serial_command", {
      command: "crc32 0x402C0000 $filesize",
    });
    assert.equal(lines[0].split("==> ")[1], crc32(data).toString(16).padStart(8, "0"));
  }
  const slow = { path: "loady", protocol: "ymodem", command: "loady", gap_ms: 50 };
  const stopped = await uBoot.error("transfer_file", { ...slow, max_duration_ms: 1500 });
  assert.match(stopped, /ended: timeout/);
  await uBoot.ok("wait_for_output", { patterns: ["^=> $"], timeout_ms: 20_000 });
  assert.deepEqual((await uBoot.ok("send_serial_command", { command: "echo ok" })).lines, ["ok"]);
});

testWith(
  ["socat", "dash"],
  "a failed start leaves nothing on a plain terminal's line",
  async () => {
    using host = fileFolder();
    const options = { cwd: host.path, env: { PS1: "board# " } };
    const dash = openRelay("EXEC:dash -i,pty,setsid,ctty,stderr,sane", options);
    await using shell = await serve(dash, host.env);
    const args = { path: "a", direction: "receive", protocol: "xmodem", max_duration_ms: 300 };
    assert.match(await shell.error("transfer_file", args), /ended: timeout/);
    await shell.ok("send_serial_command", { command: "echo $((6 * 7))", wait_ms: 0 });
    assert.equal((await shell.ok("wait_for_output", { patterns: ["^42$"] })).ended, "match");
  },
);

testWith([...SHELL_NEEDS, ...LRZSZ], "lrzsz started from a shell", async (t) => {
  using host = fileFolder();
  await using shell = await serve(await startShell(), host.env);
  await shell.ok("wait_for_output", { patterns: ["board# "] });
  const data = host.random("a.bin", 50_000);
  const fetch = { direction: "receive", protocol: "ymodem" };

  await t.step("a name that the board sends does not choose the path", async () => {
    await shell.ok("transfer_file", { path: "a.bin", protocol: "ymodem", command: "rb" });
    const command = `sb -f ${shell.board.folder}/a.bin a.bin`;
    const { text } = await shell.ok("transfer_file", { ...fetch, path: "b.bin", command });
    assert.match(text, /more files; they were refused/);
    assertArrived(host.read("b.bin"), data, "ymodem");
    assert.deepEqual(host.names(), ["a.bin", "b.bin"]);
  });

  await t.step("a failed receive leaves no file, and the shell works on", async () => {
    const text = await shell.error("transfer_file", { ...fetch, path: "c", command: "nope a.bin" });
    assert.match(text, /No file was kept[^]*\| .*nope/);
    assert.deepEqual(host.names(), ["a.bin", "b.bin"]);
    assert.deepEqual((await shell.ok("send_serial_command", { command: "echo ok" })).lines, ["ok"]);
  });
});

testWith(
  [...SHELL_NEEDS, "rb"],
  "a send that is stopped while rb starts frees the shell",
  async () => {
    using host = fileFolder();
    host.random("a.bin", 300_000);
    await Promise.all(["rb", "sleep 0.5; rb"].map(async (command) => {
      await using shell = await serve(await startShell(), host.env);
      await shell.ok("wait_for_output", { patterns: ["board# "] });
      const args = { path: "a.bin", protocol: "ymodem", gap_ms: 50, max_duration_ms: 300 };
      assert.match(await shell.error("transfer_file", { ...args, command }), /max_duration_ms/);
      assert.deepEqual((await shell.ok("send_serial_command", { command: "echo hi" })).lines, [
        "hi",
      ]);
    }));
  },
);
