import assert from "node:assert/strict";
import { createApp } from "../../lib/app.ts";
import { readSettings } from "../../lib/config/settings.ts";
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
  assert.equal(app.connection.host, undefined);
  await app.close();
  assert.equal(replies.length, 5);
  for (const { text } of replies) assert.match(text, /\| E \(1\) job: done/);
  assert.equal(opened, 0);
  assert.deepEqual([...Deno.readDirSync(folder.path)], []);
});
