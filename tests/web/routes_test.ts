import assert from "node:assert/strict";
import { posix } from "node:path";
import { Assets } from "../../lib/web/assets.ts";
import { PAGE_FILES } from "../../lib/web/page_files.ts";
import { viewerUrlOf } from "../support/browser.ts";
import { testWith } from "../support/programs.ts";
import { openPty } from "../support/pty.ts";
import { startServer, type TestServer } from "../support/server.ts";

async function apiOf(server: TestServer) {
  const { origin, hash } = new URL(await viewerUrlOf(server));
  const headers = { authorization: `Bearer ${hash.slice("#token=".length)}` };
  return (path: string, init = {}) => fetch(`${origin}/api/${path}`, { headers, ...init });
}

Deno.test("every module that the page imports is served, and no other file is", async () => {
  const assets = new Assets();
  for (const path of Object.keys(PAGE_FILES).filter((path) => path.endsWith(".ts"))) {
    const script = await assets.respond(path)!.text();
    for (const [, target] of script.matchAll(/ from "([^"]+)";/g)) {
      assert.ok(posix.join(path, "..", target) in PAGE_FILES, `${path} imports ${target}`);
    }
  }
  for (const path of ["/deno.json", "/viewer/../main.ts", "/lib/host/tokens.ts", "constructor"]) {
    assert.equal(assets.respond(path), undefined);
  }
});

testWith([], "the viewer's data needs the token, and bad questions are refused", async () => {
  await using board = openPty();
  await using server = await startServer({ env: { SERIAL_PORT: board.path } });
  const api = await apiOf(server);
  await board.write("private\n");
  await server.ok("wait_for_output", { patterns: ["private"], since: 0 });
  const [{ id }] = (await (await api("stream")).json()).ports;

  for (const route of ["stream", "buffer", "raw", "ready", "topology"]) {
    const refused = await api(`${route}?port=${id}&from=0&around=1`, { headers: {} });
    assert.equal(refused.status, 401);
    assert.doesNotMatch(await refused.text(), /private/);
  }
  assert.equal(await (await api(`raw?port=${id}&from=3`)).text(), "vate\n");
  assert.match(await (await api(`raw?port=${id}&from=-1`)).text(), /from must be a whole number/);
  assert.match(await (await api(`buffer?port=${board.path}`)).text(), /No port has this id/);
  const { version } = await (await api(`buffer?port=${id}`)).json();
  assert.equal((await api(`buffer?port=${id}&version=${version}`)).status, 204);
});
