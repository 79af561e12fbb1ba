// Playwright cannot drive a stock Firefox, so this test uses Puppeteer.
import assert from "node:assert/strict";
import { join } from "node:path";
import puppeteer, { type KeyInput } from "puppeteer-core";
import { numberedLines, viewerUrlOf } from "../../support/browser.ts";
import { eventually } from "../../support/eventually.ts";
import { findProgram, testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { startServer } from "../../support/server.ts";
import { linesInView, sees } from "./support.ts";

const ERROR = "E (1234) pump: stalled temp=99";
const textOf = (n: number) => n === 1234 ? ERROR : `I (${n}) pump: temp=${20 + n % 5}`;

testWith(["firefox-esr"], "the main paths work in Firefox", async () => {
  using downloads = scratchFolder();
  await using board = openPty();
  await using server = await startServer({ env: { SERIAL_PORT: board.path } });
  const url = await viewerUrlOf(server);
  await board.write(numberedLines(1, 20_000, textOf));
  await using browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: findProgram("firefox-esr"),
    defaultViewport: { width: 1280, height: 720 },
    extraPrefsFirefox: { "browser.download.folderList": 2, "browser.download.dir": downloads.path },
  });
  const page = await browser.newPage();
  const { keyboard } = page;
  const faults: unknown[] = [];
  page.on("pageerror", (error) => faults.push(error));
  const says = (selector: string, expected: RegExp) =>
    eventually(async () =>
      assert.match(await page.$eval(selector, (one) => one.textContent), expected)
    );
  const pressWithControl = async (key: KeyInput) => {
    await keyboard.down("Control");
    await keyboard.press(key);
    await keyboard.up("Control");
  };

  await page.goto(url);
  await sees(page, textOf(20_000));
  await says("#error .count", /^1$/);
  await board.write("\x1b[33;44mlive\x1b[0m\n");
  await sees(page, "live");
  await keyboard.press("Home");
  await sees(page, textOf(1));
  await keyboard.press("PageDown");
  await sees(page, textOf(45));
  await keyboard.type("r/.*stall|^liv");
  await eventually(async () => assert.deepEqual(await linesInView(page), [ERROR, "live"]));
  await page.click("#log .number");
  await sees(page, textOf(1233));

  const all = `${numberedLines(1, 20_000, textOf)}live\n`;
  await pressWithControl("a");
  await pressWithControl("c");
  await says("#notice", /^Copied$/);
  await page.evaluate(`addEventListener("paste", (event) => {
    globalThis.pasted = event.clipboardData.getData("text/plain");
    event.preventDefault();
  })`);
  await page.focus("#search");
  await pressWithControl("v");
  await eventually(async () => await page.evaluate("globalThis.pasted") === all);

  await page.click("#show-plots");
  await says(".chart .range", /^20 to 99$/);
  await page.click("#show-hex");
  await page.waitForSelector(".hex-row");
  await page.click("#show-stream");
  await page.click("#save");
  await eventually(() => {
    const [{ name }] = Deno.readDirSync(downloads.path);
    return Deno.readTextFileSync(join(downloads.path, name)).replace(/^\[.{23}\] /gm, "") === all;
  });
  await page.click("#release");
  await says("#connection", /^Released$/);
  await says(".marker .text", /^\[GAP\]/);
  assert.deepEqual(faults, []);
});
