import assert from "node:assert/strict";
import { createApp } from "../../lib/app.ts";
import { readSettings } from "../../lib/config/settings.ts";
import { programImage } from "../../lib/demo/program_image.ts";
import { rehearseCrash } from "../../lib/mcp/crash_rehearsal.ts";
import { rehearse } from "../../lib/mcp/rehearsal.ts";
import { openPty } from "../support/pty.ts";
import { scratchFolder } from "../support/scratch.ts";

Deno.test("the rehearsal runs its calls, and touches neither a port nor a file", async () => {
  await using pty = openPty();
  using folder = scratchFolder();
  let opened = 0;
  const app = await createApp(
    readSettings({ SERIAL_PORT: pty.path, XDG_STATE_HOME: folder.path, SERIAL_TEE: folder.path }),
    { wrapDriver: (driver) => ({ ...driver, create: (info) => (opened++, driver.create(info)) }) },
  );
  const replies = await rehearse(app);
  await assert.rejects(rehearse(app, AbortSignal.abort()), { name: "AbortError" });
  assert.equal(app.connection.host, undefined);
  await app.close();
  assert.equal(replies.length, 5);
  for (const { text } of replies) assert.match(text, /\| E \(1\) job: done/);
  assert.equal(opened, 0);
  assert.deepEqual([...Deno.readDirSync(folder.path)], []);
});

Deno.test("a crash is rehearsed with a small ELF file, and a large one is not read", async () => {
  using folder = scratchFolder();
  const path = `${folder.path}/fw.elf`;
  const image = programImage([{ name: "start", file: "a.c", address: 0x100, lines: [[7, 4]] }]);
  new DataView(image.buffer).setUint32(24, 0x100, true);
  Deno.writeFileSync(path, image);
  assert.match((await rehearseCrash(path)).join("\n"), /#0 0x00000100 start at \S*a\.c:7/);
  Deno.truncateSync(path, 2 ** 21);
  assert.match((await rehearseCrash(path)).join("\n"), /over the limit of 1 MiB/);
});
