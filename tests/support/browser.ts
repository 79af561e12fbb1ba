import assert from "node:assert/strict";
import { type Browser, chromium, type Page } from "playwright-core";
import { eventually } from "./eventually.ts";
import { findProgram, testWith } from "./programs.ts";
import { openPty } from "./pty.ts";
import { type ServerOptions, startServer, type TestServer } from "./server.ts";

export type { Page };
export type Tab = Awaited<ReturnType<typeof openViewer>>;

/** The Chromium on PATH, headless. */
export function launchBrowser() {
  return chromium.launch({
    executablePath: findProgram("chromium"),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

export function numberedLines(first: number, count: number, textOf = (n: number) => `line ${n}`) {
  return Array.from({ length: count }, (_, at) => `${textOf(first + at)}\n`).join("");
}

/** Makes the server take its ports, if it has not yet. */
export async function viewerUrlOf(server: TestServer) {
  return /viewer_url: (\S+)/.exec((await server.ok("get_serial_status")).text)![1];
}

/** The real server with one pseudo-terminal named RIG-MCU, and its viewer in a fresh profile. */
export async function openViewer(browser: Browser, options: ServerOptions = {}) {
  await using stack = new AsyncDisposableStack();
  const board = stack.use(openPty());
  const SERIAL_PORT = [board.path, options.env?.SERIAL_PORT].filter(Boolean).join();
  const env = { ...options.env, SERIAL_PORT, SERIAL_NAMES: `${board.path}=RIG-MCU` };
  const server = stack.use(await startServer({ ...options, env }));
  const page = await stack.use(await browser.newContext()).newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (entry) => /Content.Security/.test(entry.text()) && faults.push(entry.text()));
  await page.goto(await viewerUrlOf(server));
  await page.waitForSelector("#port-list .port");

  const lines = () => page.locator("#log .text").allTextContents();
  const place = () =>
    page.evaluate(`{
      const { top } = document.querySelector("#log").getBoundingClientRect();
      const numbers = [...document.querySelectorAll("#log .number")];
      const first = numbers.find((number) => number.getBoundingClientRect().top >= top);
      ({ number: first?.textContent, y: first?.getBoundingClientRect().top });
    }`) as Promise<{ number?: string; y?: number }>;
  const resources = stack.move();
  return {
    page,
    board,
    server,
    /** Uncaught errors in the page, and breaches of its Content-Security-Policy. */
    faults,
    call: async (tool: string, args = {}) => (await server.ok(tool, args)).text,
    /** The text of the rows that are drawn. */
    lines,
    shows: (expected: string[]) =>
      eventually(async () => assert.deepEqual(await lines(), expected)),
    /** Waits until exactly one element matches, with this text. */
    says: (selector: string, expected: string | RegExp) =>
      eventually(async () => {
        const texts = await page.locator(selector).allTextContents();
        assert.equal(texts.length, 1, `${selector}: ${JSON.stringify(texts)}`);
        if (typeof expected === "string") assert.equal(texts[0], expected);
        else assert.match(texts[0], expected);
      }),
    /** The first whole row in view and where it stands, once scrolling has stopped. */
    settledPlace: () =>
      eventually(async () => {
        const before = await place();
        await page.waitForTimeout(150);
        assert.deepEqual(await place(), before);
        return before;
      }),
    /** What Save downloads. */
    async saved() {
      const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
      return await Deno.readFile(await download.path());
    },
    async set(setting: string, choice: string) {
      await page.click("#show-settings");
      await page.getByRole("radiogroup", { name: setting }).getByText(choice).click();
      await page.click("#show-settings");
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

/** Returns a way to declare tests that each get a viewer, in one browser for the whole file. */
export function viewerTests() {
  let browser: Promise<Browser> | undefined;
  Deno.test.afterAll(async () => await (await browser)?.close());
  return (name: string, fn: (tab: Tab) => Promise<void>, options?: ServerOptions) =>
    testWith(["chromium"], name, async () => {
      await using tab = await openViewer(await (browser ??= launchBrowser()), options);
      try {
        await fn(tab);
      } finally {
        assert.deepEqual(tab.faults, []);
      }
    });
}
