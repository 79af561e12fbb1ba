import assert from "node:assert/strict";
import { dirname } from "node:path";
import { PAGE_FILES } from "../../lib/web/page_files.ts";
import { type CliOptions, linkIn, runCli } from "./cli.ts";
import type { Pty } from "./pty.ts";
import { MAIN, type TestServer } from "./server.ts";

export async function succeed(command: string[], options: CliOptions) {
  const { code, stdout, stderr } = await runCli([], { ...options, command });
  assert.equal(code, 0, stderr);
  return { stdout, stderr };
}

export async function assertWorks(server: TestServer, board: Pty) {
  board.onData((bytes) => bytes.includes(0x0a) && board.write("pong\n"));
  const answer = await server.ok("send_serial_command", { command: "ping", until: "pong" });
  assert.deepEqual(answer.lines, ["pong"]);
  const { origin, api } = linkIn((await server.ok("get_serial_status")).text);
  for (const path of Object.keys(PAGE_FILES)) {
    const response = await fetch(origin + path);
    assert.ok(response.ok && await response.text(), path);
  }
  let text = "";
  for await (const part of (await api("stream")).body!.pipeThrough(new TextDecoderStream())) {
    if ((text += part).includes("pong")) break;
  }
  assert.match(text, /pong/);
}

/** A repository of its own, so that changes which are not committed yet are tested too. */
export async function gitUrlOfCopy(folder: string) {
  const git = ["git", `--git-dir=${folder}/origin.git`, `--work-tree=${dirname(MAIN)}`];
  const author = [
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@invalid",
    "-c",
    "commit.gpgsign=0",
  ];
  await succeed(["git", "init", "--bare", "origin.git"], { cwd: folder });
  await succeed([...git, "add", "."], { cwd: dirname(MAIN) });
  await succeed([...git, ...author, "commit", "-m", "Copy"], { cwd: dirname(MAIN) });
  return `file://${folder}/origin.git`;
}
