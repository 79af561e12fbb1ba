import assert from "node:assert/strict";
import type { Browser } from "playwright-core";
import { launchBrowser, type Page, viewerUrlOf } from "../../support/browser.ts";
import { openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { SHELL_NEEDS, startShell } from "../../support/real_boards.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { startServer, type TestServer } from "../../support/server.ts";
import { personsLinkOf, recordingBrowser, textOf } from "../../end_to_end/person/support.ts";

const SEND = "send_serial_command";
const ASK = { SERIAL_WRITE_CONFIRM: "" };
let browser: Promise<Browser> | undefined;
Deno.test.afterAll(async () => await (await browser)?.close());

/** `open` makes a tab in the test's own browser profile. */
function test(name: string, fn: (open: (url: string) => Promise<Page>) => Promise<void>) {
  testWith(["chromium", ...SHELL_NEEDS], name, async () => {
    await using profile = await (await (browser ??= launchBrowser())).newContext();
    const faults: string[] = [];
    await fn(async (url) => {
      const page = await profile.newPage();
      page.on("pageerror", (error) => faults.push(String(error.stack)));
      page.on("console", (one) => /Content.Security/.test(one.text()) && faults.push(one.text()));
      await page.goto(url);
      return page;
    });
    assert.deepEqual(faults, []);
  });
}

const click = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const boxOf = (page: Page) => page.getByLabel("Send to board");
const logOf = async (server: TestServer) => (await server.ok("get_recent_logs")).text;
const shows = (page: Page, selector: string, text: string | RegExp) =>
  page.locator(selector).filter({ hasText: text }).first().waitFor();

async function send(page: Page, text: string) {
  await boxOf(page).fill(text);
  await boxOf(page).press("Enter");
}

test("with a client that cannot ask, the board gets exactly what the person allows", async (open) => {
  using opener = recordingBrowser();
  const env = { ...ASK, BROWSER: opener.path };
  const limits = { questionMs: 40_000 };
  await using server = await serve(scriptedBoard(), env, { limits, clientName: "alpha" });
  const allowed = server.ok(SEND, { command: "<b>one</b>", eol: "crlf" });
  const page = await open(await opener.link(0));
  await shows(page, ".question", `alpha asks on ${server.board.path}`);
  assert.equal(await page.textContent(".question pre"), 'send "<b>one</b>\\r\\n"?');
  assert.match(await page.title(), /Approval needed/);

  const reader = await open(await viewerUrlOf(server));
  await shows(reader, "#read-only:visible", "Read-only");
  assert.equal(await reader.locator(".question, #send-box:visible").count(), 0);
  await reader.close();
  await click(page, "Allow once");
  await allowed;
  await eventually(async () => await page.title() === "uartlens");

  await page.reload();
  await boxOf(page).waitFor();
  await page.setViewportSize({ width: 360, height: 700 });
  await page.click("#show-plots");
  const denied = server.error(SEND, { command: "erase two" });
  await shows(page, ".question", "Deny");
  const covered = await page.evaluate(`
    [...document.querySelectorAll(".question button, #show-settings")].filter((button) => {
      const { x, y, width, height } = button.getBoundingClientRect();
      return !button.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }).map((button) => button.ariaLabel ?? button.textContent)`);
  assert.deepEqual(covered, [], "a narrow window with a panel hides no button");
  await click(page, "Deny");
  assert.match(await denied, /declined: nothing was sent\. Do not retry; ask the person[^.]*\.$/);

  const granted = server.ok(SEND, { command: "three" });
  await click(page, "Allow for this session");
  await granted;
  await server.ok(SEND, { command: "four" });
  await click(page, "Withdraw");
  await page.locator(".grant").waitFor({ state: "detached" });
  assert.doesNotMatch((await server.ok("get_serial_status")).text, /granted/);
  assert.deepEqual(server.board.commands, ["<b>one</b>", "three", "four"]);
  assert.equal(opener.links().length, 1);
});

test("the first answer wins, and a question that lapses goes away", async (open) => {
  const forms: { answer(answer: unknown): void; signal: AbortSignal }[] = [];
  const onAsk = (_: string, signal: AbortSignal) =>
    new Promise((answer) => forms.push({ answer, signal }));
  await using server = await serve(scriptedBoard(), ASK, { onAsk, limits: { questionMs: 4000 } });
  const page = await open(await personsLinkOf(server));
  await boxOf(page).waitFor();

  const declined = server.error(SEND, { command: "erase" });
  await shows(page, ".question", "Risky: erase");
  forms[0].answer({ action: "decline" });
  assert.match(await declined, /declined/);
  await page.locator(".question").waitFor({ state: "detached" });

  const allowed = server.ok(SEND, { command: "yes" });
  await click(page, "Allow once");
  await allowed;
  await eventually(() => forms[1].signal.aborted);

  const lapsed = server.error(SEND, { command: "late" });
  await shows(page, ".question", "late");
  assert.match(await lapsed, /no answer within 4 s/);
  await page.locator(".question").waitFor({ state: "detached" });
  assert.deepEqual(server.board.commands, ["yes"]);
});

test("the box sends lines, recalls them, masks a password, and is marked", async (open) => {
  await using server = await serve(openPty(), { ...ASK, SERIAL_CHAR_DELAY: "0" });
  const { board } = server;
  const receives = (text: string) => eventually(() => assert.equal(textOf(board), text));
  const page = await open(await personsLinkOf(server));
  await boxOf(page).waitFor();
  await page.getByLabel("Line end").selectOption("CRLF");
  await boxOf(page).pressSequentially("pwm 1 /x\n");
  await receives("pwm 1 /x\r\n");

  await board.write("Password: ");
  await page.locator("#send-box input[type=password]").waitFor();
  const mask = "getComputedStyle(document.querySelector('#send-box [aria-pressed=true]')).color";
  assert.match(await page.evaluate(mask), /^rgb\(/, "the word Mask is opaque");
  await send(page, "hunter2");
  await receives("pwm 1 /x\r\nhunter2\r\n");
  await board.write("hunter2\r\nwelcome\r\n");
  await page.locator("#send-box input[type=text]").waitFor();
  await boxOf(page).press("ArrowUp");
  assert.equal(await boxOf(page).inputValue(), "pwm 1 /x");
  await click(page, "Ctrl-C");
  await receives("pwm 1 /x\r\nhunter2\r\n\x03");
  await click(page, "Reset board");
  await shows(page, "#send-box .note", "has no DTR or RTS lines");

  const log = await logOf(server);
  assert.match(log, /\[TX\] pwm 1 \/x {2}\(by the person\)[^]*\[TX\] \*{7} {2}\(by the person\)/);
  assert.doesNotMatch(log + await page.evaluate("JSON.stringify(sessionStorage)"), /hunter2/);
});

test("the box tells of an agent's unended text, and its key for a pager begins no line", async (open) => {
  await using server = await serve(openPty(), { SERIAL_CHAR_DELAY: "0" });
  const page = await open(await personsLinkOf(server));
  await server.ok(SEND, { command: "cat ", eol: "none", wait_ms: 0 });
  await send(page, "notes");
  await shows(page, "#send-box .note", 'may still hold "cat "');
  await eventually(async () => await boxOf(page).inputValue() === "notes");
  await boxOf(page).press("Enter");
  await eventually(() => textOf(server.board) === "cat notes\n");

  await server.board.write("one\r\n--More--");
  await eventually(async () => (await logOf(server)).includes("--More--"));
  await send(page, "q");
  await eventually(() => textOf(server.board).endsWith("q"));
  await server.ok(SEND, { command: "ls", wait_ms: 0 });
});

test("the reset button resets the port that is chosen, and none before that", async (open) => {
  const env = { SERIAL_PORT: "sim://esp32,sim://zephyr" };
  await using server = await startServer({ env, inProcess: true });
  const page = await open(await personsLinkOf(server));
  await page.getByLabel("Port to type on").waitFor();
  assert.ok(await boxOf(page).isDisabled());
  await page.getByLabel("Port to type on").selectOption({ label: "sim://esp32" });
  await click(page, "Reset board");
  await eventually(async () => {
    const { text } = await server.ok("get_recent_logs", { port: "sim://esp32", lines: 200 });
    assert.match(text, /\[RST\] .*\(by the person\)[^]*rst:0x/);
  });
});

test("the box obeys SERIAL_WRITE=off", async (open) => {
  await using server = await serve(openPty(), { SERIAL_WRITE: "off" });
  const page = await open(await personsLinkOf(server));
  await shows(page, "#send-box .note", "SERIAL_WRITE is off");
  await click(page, "Terminal");
  await page.locator(".xterm-helper-textarea").pressSequentially("x\n");
  assert.ok(await page.getByRole("button", { name: "Ctrl-C" }).isDisabled());
  assert.doesNotMatch(await logOf(server), /TX/);
  assert.equal(textOf(server.board), "");
});

test("the person logs in to a shell and edits in vi while an agent's wait goes on", async (open) => {
  await using server = await serve(await startShell(), ASK);
  const { folder } = server.board;
  Deno.writeTextFileSync(
    `${folder}/login`,
    `printf 'login: '; read name; stty -echo; printf 'Password: '; read word; stty echo; echo
     [ "$name $word" = "pi s3cret-word" ] && PS1='\\033[38;2;255;128;0mpi\\033[m$ ' exec busybox sh -i`,
  );
  const waiting = server.ok("wait_for_output", { patterns: ["saved-2"], timeout_ms: 45_000 });
  const page = await open(await personsLinkOf(server));
  await click(page, "Terminal");
  const steps = [
    ["board#", "busybox sh login\n"],
    ["login:", "pi\n"],
    ["Password:", "s3cret-word\n"],
    ["pi$", "busybox vi note\n"],
    ["note 1/1", "ihello wxrld"],
    ["wxrld", "Escape"],
    ["- note", "hhhro:wq\n"],
    ["pi$ busybox vi", "echo saved-$(busybox wc -w < note) saved-2\n"],
  ];
  for (const [seen, keys] of steps) {
    await shows(page, ".xterm-rows", seen);
    await (keys === "Escape" ? page.keyboard.press(keys) : page.keyboard.type(keys));
  }
  assert.match((await waiting).text, /\(by the person\)[^]*\| saved-2 saved-2/);
  assert.equal(Deno.readTextFileSync(`${folder}/note`), "hello world\n");
  const log = await logOf(server);
  assert.match(log, /\[TX\] busybox vi note {2}\(by the person\)/);
  assert.doesNotMatch(log, /s3cret/);
});

test("a tab sends another listener no token that can write, and goes on under the next host", async (open) => {
  await using desk = openDesk({ SERIAL_CHAR_DELAY: "0" });
  const first = await desk.server("alpha", { inProcess: true });
  const page = await open(await personsLinkOf(first));
  await boxOf(page).waitFor();
  const token = await page.evaluate(`sessionStorage.getItem("uartlens.person")`) as string;
  await first[Symbol.asyncDispose]();

  const heard: string[] = [];
  const address = { hostname: "127.0.0.1", port: desk.port, onListen() {} };
  const other = Deno.serve(address, ({ url, headers }) => {
    heard.push(`${url} ${JSON.stringify([...headers])}`);
    return new Response(null, { headers: { "x-uartlens-run": "1", "x-uartlens-tab-proof": "?" } });
  });
  await eventually(() => heard.filter((line) => line.includes("/api/proof")).length > 1);
  await other.shutdown();
  assert.ok(!heard.some((line) => line.includes(token) || line.includes("/api/person")));

  await using second = await desk.server("beta", { inProcess: true });
  await second.ok("get_serial_status");
  const headers = { authorization: `Bearer ${token}` };
  assert.equal((await fetch(`http://127.0.0.1:${desk.port}/api/person`, { headers })).status, 401);
  await send(page, "again");
  await eventually(() => textOf(desk.board) === "again\n");
});
