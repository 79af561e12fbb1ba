import { delay } from "../../lib/common/time.ts";
import {
  launchBrowser,
  numberedLines,
  openViewer,
  type Page,
  type Tab,
  viewerUrlOf,
} from "../support/browser.ts";
import { startServer } from "../support/server.ts";
import { shown } from "./rig/painted.ts";
import { megabytesOf } from "./rig/process_usage.ts";

const LINES_PER_SECOND = 10_000;
const FILTER = "flow=17";
const STORED_LINES = 1_000_000;
const RARE = "E (12345) pump: valve stalled";

type Note = (name: string, value: number, unit?: string) => void;

/** Runs in the page. Notes when stamped lines were painted, frame times, and key-to-paint times. */
const PROBE = `{
  const probe = globalThis.probe = { latencies: [], frames: [], keys: [] };
  const afterPaint = (note) => setTimeout(note);
  new MutationObserver((changes) => {
    const row = changes.findLast((change) => change.addedNodes.length > 0)?.addedNodes[0];
    const sent = /sent=(\\d+)/.exec(row?.textContent)?.[1];
    if (sent) afterPaint(() => probe.latencies.push(Date.now() - sent));
  }).observe(document.querySelector("#log .rows"), { childList: true });
  let previous = performance.now();
  requestAnimationFrame(function tick() {
    probe.frames.push(performance.now() - previous);
    previous = performance.now();
    requestAnimationFrame(tick);
  });
  addEventListener("keydown", ({ timeStamp }) =>
    requestAnimationFrame(() => afterPaint(() => probe.keys.push(performance.now() - timeStamp))));
}`;

function stampedLine(n: number) {
  const text = `I (${n}) pump: sent=${Date.now()} temp=${20 + n % 90 / 10} flow=${n % 100}`;
  if (n % 50 === 0) return `${text} {"seq":${n},"peer":"24:6f:28:3a:91:c4"}`;
  return `\x1b[0;32m${text}\x1b[0m`;
}

/** The 95th percentile of what the probe noted of `kind` while `work` ran. */
async function worstTwentieth(page: Page, kind: string, work: () => Promise<unknown>) {
  await page.evaluate(`probe.${kind} = []`);
  await work();
  const values = (await page.evaluate(`probe.${kind}`) as number[]).sort((a, b) => a - b);
  return values[Math.floor((values.length - 1) * 0.95)];
}

function startFlood({ board }: Tab) {
  const started = performance.now();
  let sent = 0;
  const timer = setInterval(() => {
    const due = Math.floor((performance.now() - started) * LINES_PER_SECOND / 1000);
    board.write(numberedLines(sent + 1, due - sent, stampedLine));
    sent = due;
  }, 10);
  return {
    async until(lines: number) {
      while (sent < lines) await delay(50);
    },
    [Symbol.dispose]: () => clearInterval(timer),
  };
}

async function heapMegabytes(page: Page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("HeapProfiler.collectGarbage");
  return (await devtools.send("Runtime.getHeapUsage")).usedSize / 1e6;
}

/** A new server on the files of an earlier one, and a search whose only hit is near their start. */
async function measureStored(opened: Tab, note: Note) {
  await using tab = opened;
  const { page, board, server } = tab;
  await page.goto("about:blank");
  const textOf = (n: number) =>
    n === 12_345 ? RARE : `I (${n}) pump: temp=${20 + n % 90 / 10} flow=${n % 100} rpm=${n % 1500}`;
  for (let first = 1; first < STORED_LINES; first += 50_000) {
    await board.write(numberedLines(first, 50_000, textOf));
  }
  await server.ok("wait_for_output", { patterns: [`${STORED_LINES}. pump`] });
  await server.client.close();
  await using next = await startServer({ env: server.env });
  await page.goto(await viewerUrlOf(next), { waitUntil: "commit" });
  const noteStored: Note = (name, ...rest) => note(`a million stored lines, ${name}`, ...rest);
  noteStored("first screen", await shown(page, "#log", `${STORED_LINES}. pump`));
  const asked = await page.evaluate(`{
    Object.assign(search, { value: "stalled" }).dispatchEvent(new Event("input"));
    performance.now();
  }`) as number;
  noteStored("first hit of a search", await shown(page, "#log", "valve stalled") - asked);
  await tab.says("#held", /^1 of 1,000,00\d lines$/);
  await tab.says("#error .count", "1");
  noteStored("all counted", await page.evaluate("performance.now()"));
  noteStored("the tab's heap", await heapMegabytes(page), "MB");
  const system = await page.context().browser()!.newBrowserCDPSession();
  const renderers = (await system.send("SystemInfo.getProcessInfo")).processInfo
    .filter(({ type }) => type === "renderer").map(({ id }) => megabytesOf(id, "RssAnon"));
  noteStored("the tab's process", Math.max(...renderers), "MB");
  noteStored("the server's peak memory", megabytesOf(next.pid, "VmHWM"), "MB");
}

/** From a pseudo-terminal, through the real server, to a painted frame in headless Chromium. */
export async function measureViewer(): Promise<{ name: string; value: number; unit: string }[]> {
  await using browser = await launchBrowser();
  const figures: { name: string; value: number; unit: string }[] = [];
  const note = (name: string, value: number, unit = "ms") =>
    figures.push({ name: `Viewer: ${name}`, value: Math.round(value), unit });
  await measureStored(await openViewer(browser), note);
  await using tab = await openViewer(browser);
  const { page, board } = tab;
  const noteWorst = async (name: string, kind: string, work: () => Promise<unknown>) =>
    note(`${name} (p95)`, await worstTwentieth(page, kind, work));
  await page.evaluate(PROBE);

  await noteWorst("line to screen, quiet port", "latencies", async () => {
    for (let n = 1; n <= 60; n++) await board.write(`${stampedLine(n)}\n`).then(() => delay(45));
  });

  using flood = startFlood(tab);
  await flood.until(100_000);
  await noteWorst("line to screen at 10,000 lines/s", "latencies", () => delay(3000));
  await noteWorst("frame while following", "frames", () => delay(3000));
  await page.hover("#log");
  await noteWorst("frame while scrolling", "frames", async () => {
    for (let step = 0; step < 80; step++) await page.mouse.wheel(0, -240).then(() => delay(16));
  });
  await page.click("#new-lines");
  await page.focus("#search");
  await noteWorst("key to screen while typing a filter", "keys", async () => {
    for (let round = 0; round < 3; round++) {
      await page.keyboard.type(FILTER, { delay: 100 });
      for (const _ of FILTER) await page.keyboard.press("Backspace", { delay: 100 });
    }
  });
  const asked = performance.now();
  await page.fill("#search", FILTER);
  await page.waitForSelector(".match");
  note("first hit of a filter, at 10,000 lines/s", performance.now() - asked);
  await page.fill("#search", "");

  for (const lines of [400_000, 600_000]) {
    await flood.until(lines);
    note(`heap after ${lines.toLocaleString("en")} lines`, await heapMegabytes(page), "MB");
  }
  const [held, missed = 0] = (await page.innerText("#held")).replaceAll(",", "").match(/\d+/g)!;
  note("lines in reach", Number(held), "lines");
  note("lines not shown", Number(missed), "lines");
  return figures;
}
