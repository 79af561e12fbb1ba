import assert from "node:assert/strict";
import { readSettings } from "../../../lib/config/settings.ts";
import { Access } from "../../../lib/host/access.ts";
import { derivedToken } from "../../../lib/host/tokens.ts";
import { linkIn, openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { APPROVE, type TestServer } from "../../support/server.ts";
import { recordingBrowser } from "./support.ts";

const test = (name: string, fn: () => Promise<void>) => testWith([], name, fn);
const SEND = "send_serial_command";
const ASK = { SERIAL_WRITE_CONFIRM: "", SERIAL_CHAR_DELAY: "0" };
const GRANT = { action: "accept", content: { approve: true, scope: "session" } };
const statusOf = async (server: TestServer) => (await server.ok("get_serial_status")).text;
const write = (server: TestServer, command: string, port?: string) =>
  server.call(SEND, { command, port, wait_ms: 0 });

test("thirty ordinary writes need one answer, and a risky one still asks", async () => {
  let answer: unknown = { action: "accept", content: { approve: false, scope: "session" } };
  await using server = await serve(scriptedBoard(), ASK, { onAsk: () => answer });
  assert.match(await statusOf(server), /approval: each write asks in this client/);
  assert.match((await write(server, "no")).text, /declined/);
  assert.doesNotMatch(await statusOf(server), /granted/);

  answer = GRANT;
  const commands = Array.from({ length: 30 }, (_, at) => `read ${at}`);
  for (const command of commands) await server.ok(SEND, { command });
  assert.equal(server.questions.length, 2);
  assert.match(await statusOf(server), /granted: writes that are not risky, for this session/);

  answer = { action: "decline" };
  assert.match((await write(server, "erase all")).text, /declined/);
  assert.match(await server.error("exchange_bytes", { hex: "01" }), /declined/);
  assert.deepEqual(server.board.commands, commands);
});

test("a grant covers no other port or session, and ends with its session", async () => {
  await using other = openPty();
  await using desk = openDesk(ASK);
  const port = desk.board.path;
  const env = { SERIAL_PORT: `${port},${other.path}` };
  await using host = await desk.server("agent", { env, inProcess: true, onAsk: () => APPROVE });
  await statusOf(host);
  for (let round = 0; round < 2; round++) {
    await using guest = await desk.server("agent", { env, inProcess: true, onAsk: () => GRANT });
    for (const to of [port, port, other.path, other.path]) await write(guest, "guest", to);
    assert.equal(guest.questions.length, 2);
    await write(host, "host", port);
    assert.equal(host.questions.length, round + 1);
  }
  const { text } = await host.ok("get_recent_logs", { port });
  assert.match(text, /\[TX\] guest {2}\(by agent #2\)[^]*\[TX\] host {2}\(by agent\)/);
});

test("a grant outlasts the host that it was given under", async () => {
  await using desk = openDesk(ASK);
  await using guest = await desk.server("beta", { inProcess: true, onAsk: () => GRANT });
  {
    await using host = await desk.server("alpha", { inProcess: true });
    await statusOf(host);
    await write(guest, "one");
  }
  await eventually(async () => !(await write(guest, "two")).isError);
  assert.equal(guest.questions.length, 1);
});

test("a yes covers no line end and no file that has changed since the question", async () => {
  using folder = scratchFolder();
  const path = `${folder.path}/app.bin`;
  Deno.writeTextFileSync(path, "first");
  Deno.utimeSync(path, 1, 1);
  let meanwhile = (): unknown => server.ok("open_serial_port", { eol: "none" });
  const onAsk = async () => (await meanwhile(), APPROVE);
  const env = { ...ASK, SERIAL_FILE_ROOTS: folder.path };
  await using server = await serve(scriptedBoard(), env, { onAsk });
  await server.ok("run_serial_script", { steps: [{ send: "one" }, { send: "two" }] });
  meanwhile = () => Deno.writeTextFileSync(path, "other");
  assert.match(await server.error("transfer_file", { path }), /Not sent: the file changed/);
  assert.equal(server.board.receivedText(), "one\ntwo\n");
});

test("a lone session's markers name no author, unless the text would pass for another's", async () => {
  await using server = await serve(scriptedBoard());
  for (const command of ["help", "x  (by the person)"]) await server.ok(SEND, { command });
  const { text } = await server.ok("get_recent_logs");
  assert.match(text, /\[TX\] help\n[^]*\[TX\] x {2}\(by the person\) {2}\(by test-client\)\n/);
});

test("where no browser opens, a client that cannot ask is told at once what to do", async () => {
  for (const BROWSER of ["false", "/no/such/browser %s", "'unclosed"]) {
    await using server = await serve(scriptedBoard(), { ...ASK, BROWSER });
    assert.match(await statusOf(server), /asks in the viewer, which opens in the person's browser/);
    const { text } = await write(server, "help");
    assert.match(text, /not sent: .*no browser opened.*`uartlens view`.*SERIAL_WRITE_CONFIRM/);
    assert.doesNotMatch(text, /token/);
    assert.equal(server.board.received().length, 0);
  }
});

test("the person's link opens once for questions that wait together, and works once", async () => {
  using browser = recordingBrowser();
  await using other = openPty();
  await using desk = openDesk({ ...ASK, BROWSER: `/no/such/browser:${browser.path}` });
  const ports = [desk.board.path, other.path];
  await using server = await desk.server("alpha", {
    env: { SERIAL_PORT: ports.join() },
    inProcess: true,
    limits: { questionMs: 1000 },
  });
  const replies = await Promise.all(ports.map((port) => write(server, "help", port)));
  const link = linkIn(await browser.link(0));
  assert.equal(browser.links().length, 1);
  for (const { text } of replies) assert.match(text, /not sent.*no answer within 1 s/);
  assert.ok(!(await statusOf(server)).includes(link.token));
  assert.ok((await (await link.api("session", "POST")).json()).person);
  assert.equal((await link.api("session", "POST")).status, 401);
});

Deno.test("the person's link expires after two minutes", () => {
  using folder = scratchFolder();
  let now = 0;
  const access = new Access(readSettings({ XDG_STATE_HOME: folder.path }), () => now);
  const { url, token } = linkIn(access.newPersonsLink());
  const request = new Request(url, { headers: { authorization: `Bearer ${token}` } });
  const callers = [119_000, 121_000].map((time) => (now = time, access.identify(request)));
  assert.deepEqual(callers, ["viewer", undefined]);
});

test("viewer_url and the tokens made from it can neither write, approve nor lend", async () => {
  await using desk = openDesk(ASK);
  await using server = await desk.server("alpha", { inProcess: true });
  const link = linkIn(await statusOf(server));
  const signedIn = await (await link.api("session", "POST")).json();
  const lasting = Deno.readTextFileSync(`${desk.env.XDG_STATE_HOME}/uartlens/token`).trim();
  // This is also how the first release made the token that browsers still hold.
  assert.deepEqual(signedIn, { token: derivedToken(lasting, "browser") });
  for (const token of [link.token, signedIn.token]) {
    const { api } = linkIn(`${link.origin}/#token=${token}`);
    assert.deepEqual(await (await api("session", "POST")).json(), signedIn);
    assert.doesNotMatch(await (await api("owner")).text(), /person/);
    for (const route of ["link", "person", `lend?port=${desk.board.path}`, "lend?device"]) {
      for (const method of ["GET", "POST"]) assert.equal((await api(route, method)).status, 403);
    }
  }
  assert.match(await statusOf(server), /state: open/);
});
