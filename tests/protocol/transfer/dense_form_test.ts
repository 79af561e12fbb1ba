import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { DENSE_FORM } from "../../../lib/protocol/transfer/shell_lines.ts";
import { sendByShell } from "../../../lib/protocol/transfer/shell_transfer.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { programLink, sourceOf, transferOver } from "./harness.ts";

const PROGRAMS = ["socat", "busybox", "dash", "bash"];
const [ASH, DASH, BASH] = ["busybox sh", "dash", "bash --norc"];
const shellIn = (folder: string, shell: string) =>
  programLink(`EXEC:${shell} -i,pty,setsid,ctty,stderr,sane`, folder);
const filesIn = (path: string) => readdirSync(path).filter((name) => !name.endsWith("_history"));
/** Packing leaves the commands as they are, among so many random bytes. */
const withCommands = () =>
  Buffer.concat(
    Array.from({ length: 150 }, () => [randomBytes(300), Buffer.from("\n>a;>b\r")]).flat(),
  );

Deno.test("a dense line holds no key that ends, runs or holds up a line", () => {
  const line = fc.uint8Array({ maxLength: 750, size: "max" });
  const keys = /[\0\x03-\x05\n\r\x0f\x11\x13\x15\x18\x1b\x85\x8a\x8d\xa3]/;
  fc.assert(fc.property(line, (bytes) => !keys.test(DENSE_FORM.encode(bytes))), { seed: 1 });
});

testWith(
  PROGRAMS,
  "a file goes dense where every byte gets through, and else as base64",
  async () => {
    const clean = (byte: number) => [byte];
    const cases: [string, string, (byte: number) => number[], boolean][] = [
      [ASH, "stty ixon ixoff intr ^G", clean, true],
      [DASH, "set -uxC;stty -icanon", clean, true],
      // Without stdbuf, GNU's tr holds its output back.
      [DASH, "type(){ [ $1 != stdbuf ];}", clean, false],
      [BASH, ":", clean, false],
      [ASH, ":", (byte) => [byte & 0x7f], false],
      [DASH, ":", (byte) => byte === 0x01 ? [] : [byte], false],
    ];
    const data = randomBytes(30_000);
    await Promise.all(cases.map(async ([shell, setUp, line, isDense]) => {
      using folder = scratchFolder();
      await using link = shellIn(folder.path, shell);
      await link.write(Buffer.from(`${setUp};>ready\n`));
      await eventually(() => existsSync(`${folder.path}/ready`));
      let wire = 0;
      const write = (bytes: Uint8Array) =>
        link.write(Uint8Array.from([...bytes].flatMap((byte) => (wire++, line(byte)))));
      await sendByShell(transferOver({ ...link, write }, { chunkBytes: 750 }), sourceOf(data));
      assert(data.equals(readFileSync(`${folder.path}/data.bin`)));
      assert.equal(wire < 1.25 * data.length, isDense, `${shell}: ${wire} bytes`);
      assert.deepEqual(filesIn(folder.path).sort(), ["data.bin", "ready"]);
    }));
  },
);

testWith(
  PROGRAMS,
  "bytes that all need an escape arrive on a board that cannot unpack",
  async () => {
    using folder = scratchFolder();
    await using link = shellIn(folder.path, DASH);
    const tools = "stty base64 sha256sum cat mv rm tr stdbuf";
    await link.write(
      Buffer.from(`mkdir b;for t in ${tools};do ln -s /bin/$t b;done;PATH=$PWD/b\n`),
    );
    const data = Buffer.from("\x007\x0f%s\\c -".repeat(600));
    await sendByShell(transferOver(link, { chunkBytes: 750 }), sourceOf(data));
    assert(data.equals(readFileSync(`${folder.path}/data.bin`)));
  },
);

/** The process group of the receiver that runs in a folder. */
function receiverIn(folder: string) {
  const [group] = readdirSync("/proc").filter((name) => /^\d+$/.test(name)).flatMap((pid) => {
    try {
      const name = readFileSync(`/proc/${pid}/comm`, "utf8").trim();
      const [, group, session] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ")
        .slice(1);
      // The interactive shell leads its session, and socat is the line.
      const isReceiver = group !== session && name !== "socat";
      return isReceiver && Deno.readLinkSync(`/proc/${pid}/cwd`) === folder ? [+group] : [];
    } catch {
      return [];
    }
  });
  return group;
}

testWith(
  PROGRAMS,
  "a receiver that is killed runs none of the file, and the shell works on",
  async () => {
    const signals = ["SIGTERM", "SIGKILL"] as const;
    await Promise.all([ASH, DASH].flatMap((shell) =>
      signals.map(async (signal) => {
        using folder = scratchFolder();
        await using link = shellIn(folder.path, shell);
        const cancel = new AbortController();
        let lines = 0;
        async function write(bytes: Uint8Array) {
          if (++lines === 10) Deno.kill(-receiverIn(folder.path), signal);
          await link.write(bytes);
          if (lines === 10) setTimeout(() => cancel.abort(), 100);
        }
        const transfer = transferOver({ ...link, write }, {
          chunkBytes: 750,
          signal: cancel.signal,
        });
        await assert.rejects(sendByShell(transfer, sourceOf(withCommands())));
        await link.write(Buffer.from("\n>works\n"));
        await eventually(() => existsSync(`${folder.path}/works`));
        assert.deepEqual(filesIn(folder.path).filter((name) => !/^data\.bin\.ul/.test(name)), [
          "works",
        ]);
      })
    ));
  },
);

testWith(
  PROGRAMS,
  "a board that restarts gets no line end, and no part of a line runs",
  async () => {
    using folder = scratchFolder();
    const sent: Uint8Array[] = [];
    {
      await using link = shellIn(folder.path, ASH);
      const cancel = new AbortController();
      let lines = 0;
      const write = async (bytes: Uint8Array) => {
        if (++lines < 10) return await link.write(bytes);
        sent.push(bytes);
        setTimeout(() => cancel.abort(), 100);
      };
      const transfer = transferOver({ ...link, write }, { chunkBytes: 750, signal: cancel.signal });
      await assert.rejects(sendByShell(transfer, sourceOf(withCommands())));
    }
    // Two tabs make bash ask whether to list every command.
    sent.splice(-1, 0, Buffer.from(`;>a;\t\t${DENSE_FORM.end}`));
    const leftovers = Buffer.concat(sent);
    assert(leftovers.length > 2000 && !/[\r\n]/.test(leftovers.toString("latin1")));
    await Promise.all([ASH, DASH, BASH].map(async (shell) => {
      using next = scratchFolder();
      await using link = shellIn(next.path, shell);
      await link.write(Buffer.from(">ready\n"));
      await eventually(() => existsSync(`${next.path}/ready`));
      await link.write(leftovers.subarray(100));
      await eventually(async () => {
        await link.write(Buffer.from("\n>works\n"));
        return existsSync(`${next.path}/works`);
      });
      assert.deepEqual(filesIn(next.path).sort(), ["ready", "works"], shell);
    }));
  },
);
