/** The viewer's features in headless Chromium, each from a request to its painted result. */
import assert from "node:assert/strict";
import { personsLinkOf } from "../../end_to_end/person/support.ts";
import { launchBrowser, type Page } from "../../support/browser.ts";
import { linkIn, startCli } from "../../support/cli.ts";
import { formatQuantity, millisecondsOf, repeat } from "../figures.ts";
import { startEchoBoard } from "../rig/boards.ts";
import { eventfulLines, meshLine } from "../rig/eventful_log.ts";
import { filledBoards, filledSession } from "../rig/filled_session.ts";
import { LAST_WORDS, soakLines, THE_ERROR, writeLog } from "../rig/logs.ts";
import { type Session, startSession, UARTLENS } from "../rig/session.ts";
import { shown } from "../rig/painted.ts";
import type { Workload } from "./job.ts";
import { LAUNCHES } from "./subcommands.ts";

const USUAL_LINES = 50_000;

/** A name, whether the job grows, and the job. Each finds the tab as the one before left it. */
type Step = [string, boolean, (page: Page) => Promise<unknown>];

function click(page: Page, selector: string) {
  return page.dispatchEvent(selector, "click");
}

/** Takes the steps in several new tabs. */
async function* inTabs(size: string, steps: Step[]) {
  await using browser = await launchBrowser();
  const rounds = await repeat(LAUNCHES, async () => {
    await using page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    return await repeat(steps.length, (at) => millisecondsOf(() => steps[at][2](page)));
  });
  for (const [at, [name, grows]] of steps.entries()) {
    yield { name: `Viewer: ${name}`, size, grows, samples: rounds.map((round) => round[at]) };
  }
}

async function open(page: Page, url: string) {
  await page.goto(url, { waitUntil: "commit" });
  await shown(page, "#log", LAST_WORDS);
}

async function urlOf(session: Session) {
  return linkIn(await session.call("get_serial_status")).url;
}

async function plot(page: Page) {
  await click(page, "#show-plots");
  await shown(page, "#charts", " to ");
  await shown(page, "#plot-progress", "^$");
  await click(page, "#show-plots");
}

async function save(page: Page, lines: number) {
  const [download] = await Promise.all([page.waitForEvent("download"), click(page, "#save")]);
  assert.ok(Deno.readTextFileSync(await download.path()).split("\n").length > lines);
}

export const viewFile: Workload = async function* (scale) {
  const lines = USUAL_LINES * scale;
  using log = writeLog(eventfulLines(lines));
  await using launched = new AsyncDisposableStack();
  yield* inTabs(formatQuantity(lines, "lines"), [
    ["`uartlens view FILE`, to the first screen", true, async (page) => {
      const cli = launched.use(startCli(["view", log.path]));
      await open(page, (await cli.prints(/(http.*)\n/))[1]);
    }],
    ["a file's errors counted", true, (page) => shown(page, "#error", "\\d")],
    ["Save of a file", true, (page) => save(page, lines)],
  ]);
};

export const viewHistory: Workload = async function* (scale) {
  const lines = USUAL_LINES * scale;
  await using session = await filledSession(eventfulLines(lines, meshLine));
  yield* inTabs(formatQuantity(lines, "lines"), [
    ["the first screen", false, async (page) => open(page, await urlOf(session))],
    ["from a crash card to its line", false, async (page) => {
      await click(page, "#show-crashes");
      await click(page, "#crash-list .jump");
      await shown(page, "#log .marked", "StoreProhibited");
    }],
    ["plots of every line", true, plot],
    ["Save", true, (page) => save(page, lines)],
  ]);
};

export const viewPorts: Workload = async function* (scale) {
  await using session = await filledBoards(4 * scale, soakLines(5000));
  yield* inTabs(session.size, [
    ["all ports, the first screen", true, async (page) => {
      await open(page, await urlOf(session));
      await shown(page, "#held", `^${20 * scale},000 lines`);
    }],
    ["all ports, filtered", true, async (page) => {
      await page.fill("#search", THE_ERROR);
      await shown(page, "#held", `^${4 * scale} of`);
    }],
    ["all ports, Save", true, (page) => save(page, 20_000 * scale)],
  ]);
};

export const viewTyping: Workload = async function* (scale) {
  await using board = await startEchoBoard();
  await using session = await startSession(UARTLENS, board.path);
  const characters = 20 * scale;
  const lineFor = () => crypto.randomUUID().slice(0, 8).padStart(characters, "x");
  yield* inTabs(formatQuantity(characters, "characters"), [
    ["the person's link, to the Send box", false, async (page) => {
      await page.goto(await personsLinkOf({ env: session.env, ok: session.call }));
      await shown(page, "#send-box fieldset:enabled", "Send");
    }],
    ["a line from the Send box, to its answer", true, async (page) => {
      const line = lineFor();
      await page.fill("#send-box input", line);
      await page.keyboard.press("Enter");
      await shown(page, "#log", `got ${line}`);
    }],
    ["opening the terminal", false, async (page) => {
      await page.selectOption("[title='Line end']", "lf");
      await click(page, "#show-terminal");
      await shown(page, "#terminal", "fw>");
    }],
    ["a line in the terminal, to its answer", true, async (page) => {
      const line = lineFor();
      await page.keyboard.type(`${line}\n`);
      await shown(page, "#terminal .xterm-rows", `got ${line}`);
    }],
  ]);
};
