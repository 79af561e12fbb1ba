import assert from "node:assert/strict";
import { dirname } from "node:path";
import { callerToken } from "../../../lib/host/handshake.ts";
import { readLastingToken } from "../../../lib/host/tokens.ts";
import { isLockFree, isPortFree, linkIn, openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";

const test = (name: string, fn: () => Promise<void>) => testWith(["flock"], name, fn);
const ROUTES = ["stream", "link", "person", "buffer", "raw", "lines", "topology", "owner"]
  .map((name) => `GET /api/${name}`)
  .concat(["release", "lend", "session"].map((name) => `POST /api/${name}`));

/** By hand, since fetch would not send another Host. */
async function rawRequest(port: number, route: string, headers: Record<string, string>) {
  const connection = await Deno.connect({ hostname: "127.0.0.1", port });
  const lines = Object.entries({ ...headers, "content-length": "0", connection: "close" })
    .map(([name, value]) => `${name}: ${value}\r\n`);
  await connection.write(new TextEncoder().encode(`${route} HTTP/1.1\r\n${lines.join("")}\r\n`));
  const text = await new Response(connection.readable).text();
  return { status: Number(text.split(" ")[1]), text };
}

/** A listener on loopback that keeps what it is sent, and answers with `reply` if there is one. */
function stranger(port: number, reply: () => string | undefined = () => undefined) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port });
  let heard = "";
  const serve = async (connection: Deno.Conn) => {
    for await (const chunk of connection.readable) {
      heard += new TextDecoder().decode(chunk);
      await connection.write(new TextEncoder().encode(reply()));
    }
  };
  (async () => {
    for await (const connection of listener) serve(connection).catch(() => {});
  })();
  return {
    url: `http://127.0.0.1:${listener.addr.port}`,
    heard: () => heard,
    [Symbol.dispose]: () => listener.close(),
  };
}

test("a wrong Host, Origin or token gets no log data and releases nothing", async () => {
  await using desk = openDesk();
  await using server = await desk.server("alpha");
  const { token, origin, api } = linkIn((await server.ok("get_serial_status")).text);
  await desk.board.write("classified\n");
  await server.ok("wait_for_output", { patterns: ["classified"] });
  const [host, authorization] = [`127.0.0.1:${desk.port}`, `Bearer ${token}`];
  const cases: [number, Record<string, string>][] = [
    [403, { host: `rebound.example:${desk.port}`, authorization }],
    [403, { host: `localhost:${desk.port}`, authorization }],
    [403, { host: "127.0.0.1", authorization }],
    [403, { host: `${host}.example`, authorization }],
    [403, { host, authorization, origin: "https://other.example" }],
    [403, { host, authorization, origin: "null" }],
    [403, { host, authorization, origin: `http://127.0.0.1:${desk.port + 1}` }],
    [401, { host, origin }],
    [401, { host, authorization: "Bearer " }],
    [401, { host, authorization: `${authorization}x` }],
    [401, { host, cookie: `token=${token}` }],
  ];
  for (const [status, headers] of cases) {
    for (const route of ROUTES) {
      const query = new URLSearchParams({ port: desk.board.path, token });
      const answer = await rawRequest(desk.port, `${route}?${query}`, headers);
      assert.equal(answer.status, status, `${route} ${JSON.stringify(headers)}`);
      assert.doesNotMatch(answer.text, /classified|alpha|access-control/i);
    }
  }
  assert.ok(!(await (await fetch(origin)).text()).includes(token), "the page holds no token");
  assert.match((await server.ok("get_serial_status")).text, /state: open/);
  const { value } = await (await api("stream")).body!.values().next();
  assert.match(new TextDecoder().decode(value), /classified/);
});

test("the token file is private, a browser is remembered, and deleting the file ends that", async () => {
  await using desk = openDesk();
  const file = `${desk.env.XDG_STATE_HOME}/uartlens/token`;
  const modeOf = (path: string) => Deno.statSync(path).mode! & 0o777;
  await using server = await desk.server("alpha");
  const status = (await server.ok("get_serial_status")).text;
  assert.deepEqual([modeOf(file), modeOf(dirname(file))], [0o600, 0o700]);
  const lasting = Deno.readTextFileSync(file).trim();
  const { token } = await (await linkIn(status).api("session", "POST")).json();
  assert.ok(!status.includes(lasting) && token !== lasting);

  await desk.run(["release"]);
  Deno.chmodSync(file, 0o644);
  await server.ok("open_serial_port");
  await eventually(() => modeOf(file) === 0o600);
  const browser = linkIn(`http://127.0.0.1:${desk.port}/#token=${token}`);
  assert.equal((await browser.api("owner")).status, 200);
  Deno.removeSync(file);
  assert.equal((await browser.api("owner")).status, 401);
  assert.equal((await desk.run(["release"])).code, 0);
});

test("a viewer's token makes no session, so it can neither write nor read a file", async () => {
  await using desk = openDesk();
  await using server = await desk.server("alpha");
  const { api } = linkIn((await server.ok("get_serial_status")).text);
  const { token } = await (await api("session", "POST")).json();
  const browser = linkIn(`http://127.0.0.1:${desk.port}/#token=${token}`);
  for (const caller of [api, browser.api]) assert.equal((await caller("link")).status, 403);
});

test("a loan ends when its lender hangs up, however early", async () => {
  await using desk = openDesk();
  await using server = await desk.server("alpha");
  const { api } = linkIn((await server.ok("get_serial_status")).text);
  const lasting = readLastingToken(`${desk.env.XDG_STATE_HOME}/uartlens`)!;
  const token = callerToken(lasting, (await (await api("owner")).json()).run);
  const connection = await Deno.connect({ hostname: "127.0.0.1", port: desk.port });
  await connection.write(new TextEncoder().encode(
    `POST /api/lend?port=${desk.board.path} HTTP/1.1\r\nhost: 127.0.0.1:${desk.port}\r\n` +
      `authorization: Bearer ${token}\r\ncontent-length: 0\r\n\r\n`,
  ));
  connection.close();
  await eventually(async () => /back on/.test((await server.ok("get_recent_logs")).text));
});

test("something else on the lock's port is named, and is never sent a token", async () => {
  const http = (headers: string) => `HTTP/1.1 200 OK\r\n${headers}content-length: 2\r\n\r\n{}`;
  const replies: [string | undefined, RegExp][] = [
    [undefined, /does not answer/],
    [http(""), /not uartlens/],
    ["SSH-2.0-test\r\n", /not uartlens/],
    [http("x-uartlens-run: 1\r\nx-uartlens-proof: guess\r\n"), /another user/],
  ];
  await using desk = openDesk();
  Deno.mkdirSync(`${desk.env.XDG_STATE_HOME}/uartlens`, { recursive: true });
  Deno.writeTextFileSync(`${desk.env.XDG_STATE_HOME}/uartlens/token`, "lasting-token");
  await using server = await desk.server("alpha");
  let reply: string | undefined;
  using other = stranger(desk.port, () => reply);
  for (const [given, cause] of replies) {
    reply = given;
    const texts = await Promise.all([
      server.error("get_recent_logs"),
      desk.run(["release"]).then(({ stderr }) => stderr),
    ]);
    for (const text of texts) {
      assert.match(text, cause);
      assert.match(text, /SERIAL_WEB/);
    }
    await server.ok("list_serial_ports");
    assert.doesNotMatch(other.heard(), /authorization|lasting-token/i);
    assert.ok(await isPortFree(desk.board));
  }
});

test("a proxy in the environment is not used", async () => {
  using proxy = stranger(0);
  const names = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];
  await using desk = openDesk({
    ...Object.fromEntries(names.map((name) => [name, proxy.url])),
    NO_PROXY: "",
    no_proxy: "",
    DENO_NO_UPDATE_CHECK: "1",
  });
  await using owner = await desk.server("alpha");
  await using guest = await desk.server("beta");
  await owner.ok("get_serial_status");
  assert.match((await guest.ok("get_serial_status")).text, /state: open/);
  assert.equal((await desk.run(["release"])).code, 0);
  assert.ok(isLockFree(desk.port));
  assert.equal(proxy.heard(), "");
});

test("a server with another state folder reads nothing, and is told why", async () => {
  await using desk = openDesk();
  await using owner = await desk.server("alpha");
  await using other = await desk.server("beta", { env: { XDG_STATE_HOME: desk.folder } });
  await owner.ok("get_serial_status");
  assert.match(await other.error("get_recent_logs"), /^busy: .*another user.*SERIAL_WEB/);
});
