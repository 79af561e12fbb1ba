import assert from "node:assert/strict";
import { numberedLines, viewerTests, viewerUrlOf } from "../../support/browser.ts";
import { eventually } from "../../support/eventually.ts";
import { startServer } from "../../support/server.ts";
import { captured, copies, linesInView, openLate, savedLines, sees } from "./support.ts";

const test = viewerTests();
const ERROR = "E (12345) pump: stalled temp=999";
const textOf = (n: number) => n === 12_345 ? ERROR : `I (${n}) pump: step temp=${20 + n % 5}`;

test("a tab that opens late scrolls, searches, counts, plots and saves every line", async (tab) => {
  const { page } = tab;
  await openLate(tab, `${numberedLines(1, 50_000, textOf)}Connecting to WiFi....`, async () => {
    await captured(tab, 50_000);
    await tab.call("clear_log_buffer");
  });
  await sees(page, textOf(50_000));
  await tab.says("#held", "50,000 lines");
  await tab.says("#error .count", "1");
  await page.keyboard.press("n");
  await tab.says(".marked .text", ERROR);
  await sees(page, textOf(12_344));
  await page.keyboard.press("Home");
  await sees(page, textOf(1));
  await page.evaluate(`log.scrollTop = log.scrollHeight / 2`);
  await eventually(async () => Math.abs(Number((await tab.settledPlace()).number) - 25_000) < 200);
  await page.keyboard.press("End");
  await sees(page, textOf(50_000));

  await page.click("#error");
  await tab.shows([ERROR]);
  await page.keyboard.press("Escape");
  await page.fill("#search", "wifi");
  await tab.shows(["Connecting to WiFi...."]);
  await page.click("#regex");
  await page.fill("#search", ".*stalled");
  await tab.shows([ERROR]);
  await tab.says("#held", "1 of 50,000 lines");
  await page.fill("#search", "temp=21$");
  await tab.says("#held", "10,000 of 50,000 lines");
  await page.press("#log", "Home");
  await sees(page, textOf(1));
  await page.keyboard.press("Escape");

  const all = numberedLines(1, 50_000, textOf);
  assert.equal((await savedLines(tab)).join("\n"), `${all}Connecting to WiFi....`);
  await page.keyboard.press("Control+a");
  await copies(page, `${all}Connecting to WiFi....`);
  await page.click("#show-plots");
  await tab.says(".chart .range", "20 to 999");
});

test("a selection outlasts scrolling, and copies all that the board said", async (tab) => {
  const { page, board } = tab;
  await board.write(numberedLines(1, 1000));
  await page.fill("#search", "line 334");
  await tab.shows(["line 334"]);
  await page.click("#log .number");
  await sees(page, "line 335");
  const lineCalled = (text: string) => page.getByText(text, { exact: true });
  await lineCalled("line 334").click({ position: { x: 0, y: 8 } });
  await page.mouse.wheel(0, 1900);
  await sees(page, "line 436");
  await lineCalled("line 436").click({ modifiers: ["Shift"] });
  const selected = numberedLines(334, 103).trimEnd();
  await copies(page, selected);
  await page.evaluate("navigator.clipboard.writeText('')");
  await page.keyboard.press("End");
  await sees(page, "line 1000");
  await copies(page, selected);

  const folded = `start\n${"tick\n".repeat(12)}rx {"a":1,"b":[2]} ok\nend`;
  await page.click("#clear");
  await tab.set("JSON", "Folded");
  await board.write(`${folded}\n`);
  await tab.shows(["start", "tick×12", "rx { 2 keys } ok", "end"]);
  await lineCalled("start").click({ position: { x: 0, y: 8 } });
  await lineCalled("end").click({ modifiers: ["Shift"] });
  await copies(page, folded);
  await page.locator(".text", { hasText: "keys" }).click({
    clickCount: 3,
    position: { x: 2, y: 8 },
  });
  await copies(page, 'rx {"a":1,"b":[2]} ok');
  await lineCalled("start").dblclick({ position: { x: 8, y: 8 } });
  await copies(page, "start");
});

test("Release keeps the last lines, tells every tab, and is taken back by name", async (tab) => {
  const { page, board } = tab;
  const second = await page.context().newPage();
  await second.goto(page.url());
  await second.waitForSelector("[data-connection=live]");
  for (let round = 1; round <= 3; round++) {
    await board.write(`${numberedLines(1, 300)}hung ${round}`);
    await tab.server.ok("wait_for_output", { patterns: [`hung ${round}`] });
    await page.dblclick("#release");
    await tab.says("#connection", "Released");
    await second.getByText("Released: other programs").waitFor();
    await eventually(async () => {
      const [last, gap] = (await tab.lines()).slice(-2);
      assert.equal(last, `hung ${round}`);
      assert.match(gap, /^\[GAP\]/);
    });
    await page.waitForTimeout(round === 1 ? 5100 : 600);
    await tab.says("#banner", /^Released/);
    await tab.call("open_serial_port", { port: board.path });
    await board.write(`back ${round}\n`);
    await sees(page, `back ${round}`);
    await tab.says(".divider.restart", "The ports were taken back");
    assert.doesNotMatch(await page.innerText("#log"), /silence/);
  }
});

test("Release in a flood still ends in the last line, and counts what it skipped", async (tab) => {
  const { page, board } = tab;
  const devtools = await page.context().newCDPSession(page);
  const { origin, hash } = new URL(await viewerUrlOf(tab.server));
  await devtools.send("Debugger.enable");
  await devtools.send("Debugger.pause");
  await board.write("same\n".repeat(200_000) + "last\n");
  await captured(tab, 200_001);
  const headers = { authorization: `Bearer ${hash.slice("#token=".length)}` };
  await (await fetch(`${origin}/api/release`, { method: "POST", headers })).text();
  await devtools.send("Debugger.disable");
  await sees(page, "last");
  await eventually(async () => {
    const counts = (await page.innerText("#held")).replaceAll(",", "").match(/\d+/g)!;
    assert.equal(counts.reduce((sum, count) => sum + Number(count), 0), 200_002);
  });
});

test("a fold counts every repeat, also those that only the server has", async (tab) => {
  const text = `first\n${"same\n".repeat(50_000)}last\n`;
  await openLate(tab, text, async () => void await captured(tab, 50_002));
  await tab.shows(["first", "same×50,000", "last"]);
  await tab.page.click(".repeats");
  await tab.page.keyboard.press("Home");
  await sees(tab.page, "samefold");
});

test("with no log files, lines missed across a restart are counted, also by Save", async (tab) => {
  const { page, board } = tab;
  await board.write("before\nhung");
  await tab.shows(["before", "hung"]);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Debugger.enable");
  await devtools.send("Debugger.pause");
  Deno.kill(tab.server.pid, "SIGKILL");
  await using next = await startServer({ env: tab.server.env });
  await next.ok("get_serial_status");
  await board.write(numberedLines(1, 5000));
  await next.ok("wait_for_output", { patterns: ["line 5000"] });
  await devtools.send("Debugger.disable");
  await tab.says("#held", "2,002 lines · 3,000 not shown");
  assert.deepEqual((await savedLines(tab)).slice(0, 5), [
    "before",
    "hung",
    "[GAP] The server started again",
    "[GAP] 3,000 lines no longer kept",
    "line 3001",
  ]);
}, { env: { SERIAL_LOG_DIR: "off" } });

test("a paused view keeps its lines through a flood and a change of filter", async (tab) => {
  const { page, board } = tab;
  await board.write("kept one\nkept two\n");
  await tab.shows(["kept one", "kept two"]);
  await page.click("#pause");
  for (let first = 1; first < 5000; first += 100) {
    await board.write(numberedLines(first, 100, (n) => `${n} ${"x".repeat(8000)}`));
    await tab.says("#new-lines", `${(first + 99).toLocaleString("en")} new lines`);
  }
  await page.fill("#search", "two");
  await tab.shows(["kept two"]);
  await page.fill("#search", "");
  await tab.shows(["kept one", "kept two"]);
  await page.click("#pause");
  await page.click("#regex");
  await page.fill("#search", ".*timeout|.*5000 x");
  await eventually(async () => (await linesInView(page))[0]?.startsWith("5000 x"));
  await tab.says("#search-problem", "");
}, { env: { SERIAL_LOG_DIR: "off" } });

test("Hex has all the bytes that are kept, marks those that are not, and saves them", async (tab) => {
  const { page, board } = tab;
  const bytes = Uint8Array.from(
    { length: 900_000 },
    (_, at) => at % 100 === 99 ? 10 : 32 + at % 91,
  );
  await board.write(bytes);
  await captured(tab, 9000);
  await page.keyboard.press("3");
  await tab.says("#held", "900,000 bytes");
  assert.deepEqual(await tab.saved(), bytes);
  await page.keyboard.press("Home");
  await tab.says(".hex-row:first-child .hex-offset", "00000000");

  await page.click("#clear");
  await board.write("A\n");
  await tab.says("#held", "2 bytes");
  await page.keyboard.press("Space");
  await board.write(bytes);
  await board.write(bytes);
  await captured(tab, 27_001);
  await page.keyboard.press("Space");
  await tab.says("#held", "1,048,578 bytes");
  await page.keyboard.press("Home");
  await tab.says("#hex .divider", "751,424 bytes no longer kept");

  await page.keyboard.press("Space");
  await board.write("end\n");
  await captured(tab, 27_002);
  await page.click("#release");
  await tab.says("#held", "1,048,582 bytes");
});
