import assert from "node:assert/strict";
import { numberedLines, viewerTests } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";

const test = viewerTests();

test("earlier lines, new lines and a prompt appear, and the prompt is not doubled", async (tab) => {
  await tab.board.write("early\r\nlogin: ");
  await tab.shows(["early", "login: "]);
  await tab.page.reload();
  await tab.shows(["early", "login: "]);
  await tab.board.write("root\r\n");
  await tab.shows(["early", "login: root"]);
});

test("pause holds the view and loses nothing, and clear empties only the tab", async (tab) => {
  const { page, board } = tab;
  await board.write("one\n");
  await tab.shows(["one"]);
  await page.click("#pause");
  await board.write("two\nthree\n");
  await tab.says("#new-lines", "2 new lines");
  await tab.shows(["one"]);
  await page.click("#pause");
  await tab.shows(["one", "two", "three"]);
  await page.click("#clear");
  await board.write("four\n");
  await tab.shows(["four"]);
  assert.match(await tab.call("get_recent_logs"), /\| one/);
});

test("scrolling up holds the place among wrapped lines, and a badge leads back", async (tab) => {
  const { page, board } = tab;
  await board.write(numberedLines(1, 1500, (n) => `line ${n} ${"word ".repeat(n % 7 * 20)}`));
  await tab.says("#held", "1,500 lines");
  await page.hover("#log");
  await page.mouse.wheel(0, -6000);
  await tab.says("#follow[aria-pressed=false]", /Follow/);
  const place = await tab.settledPlace();
  await board.write(numberedLines(1501, 50));
  await tab.says("#new-lines", "50 new lines");
  assert.deepEqual(await tab.settledPlace(), place);
  assert.ok((await tab.lines()).length < 100);
  await page.click("#new-lines");
  await eventually(async () => (await tab.lines()).at(-1) === "line 1550");
  await page.press("#log", "Home");
  await eventually(async () => (await tab.settledPlace()).number === "1");
});

test("the agent's writes stand out", async (tab) => {
  await tab.call("send_serial_command", { command: "status", wait_ms: 0 });
  await tab.board.write("[TX] forged by the board\n");
  await tab.says("#held", "2 lines");
  await tab.says(".line.marker.write .text", /^\[TX\] status/);
});

test("exact and similar repeats fold, and unfold on a click", async (tab) => {
  await tab.board.write("ON\nON\nON\nOFF\nON\nadc 1\nadc 22\n");
  await tab.shows(["ON×3", "OFF", "ON", "adc 1", "adc 22"]);
  await tab.set("Fold repeats", "Similar");
  await tab.board.write("adc 333\n");
  await tab.shows(["ON×3", "OFF", "ON", "adc 333×3"]);
  await tab.page.getByText("×3").last().click();
  await tab.shows(["ON×3", "OFF", "ON", "adc 1fold", "adc 22", "adc 333"]);
  await tab.set("Fold repeats", "Off");
  await tab.shows(["ON", "ON", "ON", "OFF", "ON", "adc 1", "adc 22", "adc 333"]);
});

test("the buffer view shows what the agent sees", async (tab) => {
  await tab.board.write("old\n");
  await tab.shows(["old"]);
  await tab.call("clear_log_buffer");
  await tab.board.write("tick\ntock\ntick\nnoise\nend\n");
  await tab.page.click("#show-buffer");
  await tab.says("#held", /1 line hidden from the agent/);
  const reply = await tab.call("get_recent_logs");
  const rows = await tab.lines();
  assert.deepEqual(rows.toSorted(), ["end", "tick×2", "tock"]);
  const agentSees = [...reply.matchAll(/\| (\w+)/g)].map(([, word]) => word);
  assert.deepEqual(rows.map((row) => row.replace("×2", "")), agentSees);
  await tab.call("clear_log_buffer");
  await tab.shows([]);
}, { env: { SERIAL_EXCLUDE: "noise" } });

test("the hex view shows every byte", async (tab) => {
  await tab.board.write(new Uint8Array([0x41, 0x00, 0xff, 0x0d, 0x0a]));
  await tab.page.click("#show-hex");
  await tab.says(".hex-bytes", /^41 00 ff 0d 0a +$/);
  await tab.board.write("0123456789abcdef");
  await tab.says(".hex-row:last-child", /^00000010\s*62 63 64 65 66 +bcdef/);
  await tab.page.click("#clear");
  await tab.board.write("Z");
  await tab.says(".hex-bytes", /^ {15}5a +$/);
});

test("saving gives every line with its time, whatever is filtered or folded", async (tab) => {
  await tab.board.write("same\nsame\nother\n");
  await tab.page.click("#port-list .port");
  await tab.page.fill("#search", "other");
  await tab.shows(["other"]);
  const [download] = await Promise.all([
    tab.page.waitForEvent("download"),
    tab.page.click("#save"),
  ]);
  assert.match(download.suggestedFilename(), /^RIG-MCU_[\d-]+_\d{6}\.log$/);
  const saved = await Deno.readTextFile(await download.path());
  assert.equal(saved.replace(/^\[[\d-]{10} [\d:.]{12}\] /gm, ""), "same\nsame\nother\n");
});
