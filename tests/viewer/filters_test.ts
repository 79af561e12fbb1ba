import assert from "node:assert/strict";
import { numberedLines, viewerTests } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";

const test = viewerTests();

const BOOT = "rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)";
const JOINED = "I (10) wifi: connected";
const WEAK = "W (20) wifi: weak signal (a.c)";
const FAULT = "E (30) pump: no flow";
const PLAIN = "I (40) pump: Speed abc";
const LOG = [BOOT, JOINED, WEAK, FAULT, PLAIN];

test("search is literal or a regex, in any case or the same, and covers new lines", async (tab) => {
  const { page } = tab;
  await tab.board.write(`${LOG.join("\n")}\n`);
  await page.fill("#search", "A.C");
  await tab.shows([WEAK]);
  await tab.says(".match", "a.c");
  await page.click("#regex");
  await tab.shows([WEAK, PLAIN]);
  await tab.says("#held", "2 of 5 lines");
  await tab.board.write("no\nARC\n");
  await tab.shows([WEAK, PLAIN, "ARC"]);
  await page.click("#match-case");
  await tab.shows(["ARC"]);
  await page.fill("#search", "absent");
  await tab.says("#empty", /No line passes/);
});

test("a bad regex is explained, and a slow one is stopped", async (tab) => {
  const trap = `${"a".repeat(60)}!`;
  await tab.board.write(`${trap}\nb\n`);
  await tab.page.click("#regex");
  await tab.page.fill("#search", "(a");
  await tab.says("#search-problem", /^Bad regex: Unterminated group/);
  await tab.page.fill("#search", "^(a+)+$");
  await tab.says("#search-problem", /too slow/);
  await tab.shows([trap, "b"]);
  await tab.page.fill("#search", "^b+$");
  await tab.shows(["b"]);
  await tab.says("#search-problem", "");
});

test("chips, focus and a click on a tag narrow the log", async (tab) => {
  const { page } = tab;
  await tab.board.write(`${LOG.join("\n")}\n`);
  await tab.says("#error .count", "1");
  await page.click("#error");
  await tab.shows([FAULT]);
  await page.click("#warning");
  await page.click("#boot");
  await tab.shows([BOOT, WEAK, FAULT]);
  await page.keyboard.press("Escape");
  await page.click("#focus");
  await tab.shows([JOINED, WEAK, FAULT]);
  await page.click("#focus");
  await tab.shows(LOG);
  await page.locator(".tag", { hasText: "pump" }).first().click();
  await tab.shows([FAULT, PLAIN]);
  await page.click("#tag-filter");
  await tab.shows(LOG);
});

test("a click on a line's number shows it among its neighbours", async (tab) => {
  await tab.board.write(numberedLines(1, 1000));
  await tab.page.fill("#search", "line 400");
  await tab.shows(["line 400"]);
  await tab.page.click("#log .number");
  await eventually(async () => (await tab.lines()).includes("line 399"));
  await tab.says(".marked .text", "line 400");
});

test("the keyboard reaches the filters, views, panels, errors and settings", async (tab) => {
  const { page } = tab;
  const { keyboard } = page;
  await tab.board.write(`${LOG.join("\n")}\n`);
  await tab.shows(LOG);
  await keyboard.type("/speed");
  await tab.shows([PLAIN]);
  await keyboard.press("Escape");
  await keyboard.press("w");
  await tab.shows([WEAK]);
  await keyboard.type("w");
  await tab.shows(LOG);
  await keyboard.type("N");
  await tab.says(".marked .text", FAULT);
  await keyboard.type("]3p ");
  for (const control of ["#port-list .port", "#show-hex", "#show-plots", "#pause"]) {
    await page.waitForSelector(`${control}[aria-pressed=true]`);
  }
  await keyboard.press("?");
  assert.match(await page.innerText("#keys"), /Next error/);
  await keyboard.press("Escape");
  await keyboard.press(",");
  await keyboard.press("ArrowRight");
  await page.waitForSelector("html[data-theme=light]");
});

test("the chips count and keep a line that the board never ended", async (tab) => {
  await tab.board.write("fine\nE (9) wifi: no answer, trying..");
  await tab.says("#error .count", "1");
  await tab.page.press("#log", "n");
  for (const chip of ["#error", "#focus"]) {
    await tab.page.click(chip);
    await tab.shows(["E (9) wifi: no answer, trying.."]);
    await tab.page.click(chip);
  }
  await tab.says(".unfinished .badge", "ERR");
});
