import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { concatBytes } from "../../../lib/protocol/bytes.ts";
import { checkRemotePath } from "../../../lib/protocol/transfer/shell_scripts.ts";
import { receiveByShell, sendByShell } from "../../../lib/protocol/transfer/shell_transfer.ts";
import { testWith } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { memorySink, programLink, sourceOf, transferOver } from "./harness.ts";

const PROGRAMS = ["socat", "busybox"];
const BUSYBOX = "EXEC:busybox sh -i,pty,setsid,ctty,stderr,sane";
const filesIn = (path: string) => readdirSync(path).filter((name) => name !== ".ash_history");

testWith(PROGRAMS, "any name reaches the board as it is, and none runs as a command", async () => {
  using folder = scratchFolder();
  await using link = programLink(BUSYBOX, folder.path);
  const names = ["a b", "it's", "$(touch x)`touch y`;touch z", "-rf", 'q"\\!*', "größe 文件"];
  for (const [index, remotePath] of names.entries()) {
    const data = randomBytes(index * 375);
    await sendByShell(transferOver(link, { chunkBytes: 750, remotePath }), sourceOf(data));
    const sink = memorySink();
    await receiveByShell(transferOver(link, { chunkBytes: 500, remotePath }), sink);
    assert(data.equals(sink.bytes()));
  }
  assert.deepEqual(filesIn(folder.path).sort(), names.sort());
});

testWith(
  PROGRAMS,
  "a folder takes the file's name, and a replaced file keeps its mode",
  async () => {
    using folder = scratchFolder();
    Deno.mkdirSync(`${folder.path}/bin`);
    Deno.writeTextFileSync(`${folder.path}/bin/app`, "old", { mode: 0o750 });
    await using link = programLink(BUSYBOX, folder.path);
    const transfer = transferOver(link, { chunkBytes: 750, remotePath: "~/bin" });
    await sendByShell(transfer, sourceOf(Buffer.from("new"), "app"));
    assert.equal(Deno.readTextFileSync(`${folder.path}/bin/app`), "new");
    assert.equal(Deno.statSync(`${folder.path}/bin/app`).mode! & 0o777, 0o750);
  },
);

testWith(PROGRAMS, "a changed byte is caught by the hash, and the old file stays", async () => {
  using folder = scratchFolder();
  Deno.writeTextFileSync(`${folder.path}/data.bin`, "old");
  await using link = programLink(BUSYBOX, folder.path);
  const write = (bytes: Uint8Array) =>
    link.write(
      Buffer.from(
        Buffer.from(bytes).toString().replace(
          /(#:.{20})(.)/,
          (_, head, key) => head + (key === "A" ? "B" : "A"),
        ),
      ),
    );
  const transfer = transferOver({ ...link, write }, { chunkBytes: 750 });
  await assert.rejects(sendByShell(transfer, sourceOf(randomBytes(9999))), /SHA-256.*differs/);
  assert.deepEqual(filesIn(folder.path), ["data.bin"]);
  assert.equal(Deno.readTextFileSync(`${folder.path}/data.bin`), "old");
});

testWith(PROGRAMS, "a chunk that a kernel message cut into is fetched again", async () => {
  using folder = scratchFolder();
  const data = randomBytes(2000);
  Deno.writeFileSync(`${folder.path}/data.bin`, data);
  await using link = programLink(BUSYBOX, folder.path);
  let disturbed = false;
  function write(bytes: Uint8Array) {
    if (!disturbed && Buffer.from(bytes).toString() === "#:1 570\n") {
      disturbed = true;
      link.feed("[ 12.5] eth0: link up");
    }
    return link.write(bytes);
  }
  const sink = memorySink();
  const transfer = transferOver({ ...link, write }, { chunkBytes: 570, remotePath: "data.bin" });
  assert.equal((await receiveByShell(transfer, sink)).retries, 1);
  assert.deepEqual(sink.bytes(), concatBytes(data));
});

testWith(PROGRAMS, "a file arrives although kernel messages cut into every chunk", async () => {
  using folder = scratchFolder();
  const data = randomBytes(20_000);
  Deno.writeFileSync(`${folder.path}/data.bin`, data);
  for (
    const [message, every] of [["[  12.345678] usb: reset", 97], ["usb: reset", 1500]] as const
  ) {
    await using link = programLink(BUSYBOX, folder.path);
    let count = 0;
    const read = async (...args: Parameters<typeof link.read>) =>
      Uint8Array.from(
        [...await link.read(...args)].flatMap((byte) =>
          ++count % every === 0 && (every < 100 || byte > 0x40 && byte < 0x5b)
            ? [byte, ...Buffer.from(`${message}\r\n`)]
            : byte
        ),
      );
    const sink = memorySink();
    const transfer = transferOver({ ...link, read }, { chunkBytes: 6156, remotePath: "data.bin" });
    await receiveByShell(transfer, sink);
    assert(data.equals(sink.bytes()));
  }
});

testWith(PROGRAMS, "text is packed both ways if the board can, and goes plain if not", async () => {
  const data = Buffer.from(Array.from({ length: 12_000 }, (_, at) => `I (${at}) ok\n`).join(""));
  for (const packs of [true, false]) {
    using folder = scratchFolder();
    await using link = programLink(packs ? BUSYBOX : BUSYBOX.replace("busybox ", ""), folder.path);
    const tools = "mkdir b;for t in stty base64 sha256sum cat dd wc mv rm;do ln -s /bin/$t b;done";
    if (!packs) await link.write(Buffer.from(`${tools};PATH=$PWD/b\n`));
    let wire = 0;
    const counted = {
      write: (bytes: Uint8Array) => (wire += bytes.length, link.write(bytes)),
      read: (...args: Parameters<typeof link.read>) =>
        link.read(...args).then((bytes) => (wire += bytes.length, bytes)),
    };
    await sendByShell(transferOver(counted, { chunkBytes: 750 }), sourceOf(data));
    const sink = memorySink();
    await receiveByShell(transferOver(counted, { chunkBytes: 6156, remotePath: "data.bin" }), sink);
    assert(data.equals(sink.bytes()));
    assert.equal(wire < data.length, packs, `${wire} bytes`);
  }
});

testWith(PROGRAMS, "a cancel works on a console without job control", async () => {
  using folder = scratchFolder();
  await using link = programLink("EXEC:busybox sh -i,pty,setsid,stderr,sane", folder.path);
  const cancel = new AbortController();
  const options = { chunkBytes: 750, signal: cancel.signal, onProgress: () => cancel.abort() };
  const cancelled = sendByShell(transferOver(link, options), sourceOf(randomBytes(99_000)));
  await assert.rejects(cancelled, { name: "AbortError" });
  await sendByShell(transferOver(link, { chunkBytes: 750 }), sourceOf(randomBytes(9), "next"));
  assert.deepEqual(filesIn(folder.path), ["next"]);
});

Deno.test("a path that would be cut, or that holds a control key, is refused", () => {
  assert.throws(() => checkRemotePath("d/".repeat(300), "a"), /too long/);
  assert.throws(() => checkRemotePath("a\nreboot", "a"), /control key/);
});
