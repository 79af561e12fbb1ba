import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { sendByMicroPython } from "../../../lib/protocol/transfer/micropython.ts";
import { findProgram, testWith } from "../../support/programs.ts";
import { MICROPYTHON_NEEDS } from "../../support/real_boards.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { programLink, sourceOf, transferOver } from "./harness.ts";

testWith(MICROPYTHON_NEEDS, "a board without raw-paste mode is asked for it once", async () => {
  // A board may know the request, refuse it, or see only its Ctrl-A.
  for (const [heard, asks] of [["\x05A\x01", 5], ["\x05B\x01", 1], ["\x01", 1]] as const) {
    using folder = scratchFolder();
    const address = `EXEC:${findProgram("micropython")},pty,setsid,ctty,stderr,sane`;
    await using link = programLink(address, folder.path);
    let [asked, said] = [0, ""];
    while (!said.endsWith(">>> ")) {
      said += Buffer.from(await link.read(1000, new AbortController().signal));
    }
    const write = (bytes: Uint8Array) =>
      link.write(`${Buffer.from(bytes)}` === "\x05A\x01" ? (asked++, Buffer.from(heard)) : bytes);
    const data = randomBytes(4 * 720);
    await sendByMicroPython(transferOver({ ...link, write }, { chunkBytes: 720 }), sourceOf(data));
    assert(data.equals(Deno.readFileSync(`${folder.path}/data.bin`)));
    assert.equal(asked, asks);
  }
});
