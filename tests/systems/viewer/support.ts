import assert from "node:assert/strict";
import type { Page, Tab } from "../../support/browser.ts";
import { eventually } from "../../support/eventually.ts";

/** A page of Playwright or of Puppeteer. */
type Scriptable = { evaluate(script: string): Promise<unknown> };

/** Prints `text` while no tab is open, and then opens one. */
export async function openLate(tab: Tab, text: string | Uint8Array, print = async () => {}) {
  const url = tab.page.url();
  await tab.page.goto("about:blank");
  await tab.board.write(text);
  await print();
  await tab.page.goto(url);
}

export function captured(tab: Tab, lines: number) {
  return eventually(async () =>
    (await tab.server.ok("get_recent_logs", { lines: 1 })).cursor >= lines
  );
}

/** The saved lines without their times. */
export async function savedLines(tab: Tab) {
  const text = new TextDecoder().decode(await tab.saved());
  return text.replace(/^\[[\d-]{10} [\d:.]{12}\] /gm, "").split("\n").slice(0, -1);
}

/** The text of the rows that the person can see. */
export function linesInView(page: Scriptable) {
  return page.evaluate(`{
    const { top, bottom } = document.querySelector("#log").getBoundingClientRect();
    [...document.querySelectorAll("#log :not(.pinned) > .line > .text")].filter((text) => {
      const box = text.getBoundingClientRect();
      return box.bottom > top + 1 && box.top < bottom;
    }).map((text) => text.textContent);
  }`) as Promise<string[]>;
}

export function sees(page: Scriptable, text: string) {
  return eventually(async () => {
    const lines = await linesInView(page);
    assert.ok(lines.includes(text), `${text} is not among ${lines[0]} to ${lines.at(-1)}`);
  });
}

/** Presses Ctrl+C, and waits until the clipboard holds `expected`. */
export async function copies(page: Page, expected: string) {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.keyboard.press("Control+c");
  await eventually(async () => {
    const text = await page.evaluate("navigator.clipboard.readText()") as string;
    assert.ok(text === expected, `${text.length}: ${text.slice(0, 200)} … ${text.slice(-80)}`);
  });
}
