import assert from "node:assert/strict";
import { startServer } from "../../support/server.ts";

Deno.test("an 11 MB argument is refused, and the server goes on", async () => {
  await using server = await startServer();
  const hex = '"}, "id": 0, \\ '.repeat(700_000);
  assert.match(await server.error("parse_protocol", { hex, protocol: "ubx" }), /limit is 8 MiB/);
  const protocol = "{fields: [{name: a, type: u8}]}";
  assert.match((await server.ok("parse_protocol", { hex: "07", protocol })).text, /a.*7/);
});
