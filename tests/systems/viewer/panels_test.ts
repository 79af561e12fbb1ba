import assert from "node:assert/strict";
import { numberedLines, type Page, viewerTests } from "../../support/browser.ts";
import { eventually } from "../../support/eventually.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { captured, openLate, sees } from "./support.ts";

const test = viewerTests();

const panic = (cause: string) =>
  `Guru Meditation Error: Core  0 panic'ed (${cause}). Exception was unhandled.\n`;
const backtrace = (pc: string) =>
  `\nBacktrace: ${pc}:0x3ffb1f00 0x400d2000:0x3ffb1f20\n\nRebooting...\n`;
const BOOT = "rst:0xc (SW_CPU_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\n";
const TRACEBACK =
  'Traceback (most recent call last):\n  File "main.py", line 3, in <module>\nValueError: bad\n';

const rules = scratchFolder();
Deno.test.afterAll(() => rules[Symbol.dispose]());
Deno.writeTextFileSync(
  `${rules.path}/rules.yaml`,
  String.raw`profile: test
window_ms: 200
rules:
  - { match: 'send (?<seq>\d+)', emit: tx, key: "{seq}" }
  - { match: 'got (?<seq>\d+)', emit: rx, key: "{seq}" }
`,
);

const chartsOf = (page: Page) => page.locator(".chart strong").allTextContents();

test("every crash is listed, repeats together, and each leads to its own line", async (tab) => {
  const { page, board } = tab;
  const usual = panic("LoadProhibited") + backtrace("0x400d1000") + BOOT + numberedLines(1, 330);
  const text = panic("IntegerDivideByZero") + backtrace("0x400d7777") + BOOT + usual.repeat(24);
  await openLate(tab, text, async () => void await captured(tab, 8000));
  await page.click("#show-crashes");
  await tab.says("#crash-count", "25");
  await tab.says("#boot .count", "25");
  await tab.says("#crash-list .repeats", "×24");
  await tab.says("#crash-list article:last-child li:first-child", /0x400d7777/);
  await page.getByText("Show in log").last().click();
  await sees(page, panic("IntegerDivideByZero").trim());
  await page.getByText("List 23 earlier repeats").click();
  for (const number of [2, 24, 13, 3]) {
    await page.getByRole("button", { name: new RegExp(`^${number} · `) }).click();
    await tab.says(".row:has(.marked) .crash-card strong", `Crash ${number}`);
    await sees(page, panic("LoadProhibited").trim());
  }

  await page.keyboard.press("End");
  await board.write(panic("StoreProhibited"));
  await tab.says("#crash-count", "26");
  await board.write(backtrace("0x400d5555") + BOOT);
  await tab.says("#crash-list article:first-child li:first-child", /0x400d5555/);
  await tab.says("#log .crash-card li:first-child", /0x400d5555/);
  await board.write(TRACEBACK);
  await tab.says("#log .crash-card.survived strong", "Fault 27, not fatal");

  const lastWords = panic("IllegalInstruction").trim();
  await board.write(`${BOOT}${lastWords}`);
  await tab.says("#crash-count", "28");
  await page.keyboard.press("Home");
  await sees(page, panic("IntegerDivideByZero").trim());
  await page.getByText("Show in log").first().click();
  await sees(page, lastWords);
});

test("plots keep digits, names and units, and new names follow any number of old", async (tab) => {
  const { page, board } = tab;
  await page.click("#show-plots");
  await board.write(
    'freq=433920125\nfreq=433920126\nloop: 950us\nloop: 1.2ms\n{"accel":{"x":1},"gyro":{"x":5}}\n' +
      '{"accel":{"x":2},"gyro":{"x":6}}\n{"success":false} paddr=00010020\npaddr=00010030\n',
  );
  await eventually(async () =>
    assert.deepEqual(await page.locator(".chart .range").allTextContents(), [
      "433920125 to 433920126",
      "950 to 1200",
      "1 to 2",
      "5 to 6",
    ])
  );
  assert.deepEqual(await page.locator("#series .chip").allTextContents(), await chartsOf(page));
  assert.deepEqual(await chartsOf(page), ["freq", "loop", "accel.x", "gyro.x"]);
  assert.equal(await page.locator(".line.success").count(), 0);
  const axisWidth = await page.locator(".u-over").first().evaluate((over) => over.offsetLeft);
  assert.ok(axisWidth > 60, "nine digits fit");

  await board.write(numberedLines(0, 900, (n) => `old${n % 300}=${n}`));
  await eventually(async () => {
    await board.write(`温度:${Math.random()}\n`);
    await page.waitForTimeout(100);
    return (await chartsOf(page)).includes("温度");
  });
  await page.reload();
  await page.waitForSelector("#log .line");
  await page.click("#pause");
  await page.click("#show-plots");
  await page.locator("#series .chip", { hasText: "温度" }).waitFor();
  assert.equal(await page.isVisible("#plot-hint"), false);
});

test("a click on a spike among many points marks its line, and a drag zooms", async (tab) => {
  const { page, board } = tab;
  for (let first = 1; first < 1000; first += 10) {
    await board.write(numberedLines(first, 10, (n) => `n${n} | v=${n === 504 ? 90 : 10 + n % 2}`));
    await page.waitForTimeout(15);
  }
  await page.click("#show-plots");
  await tab.says(".chart .range", "10 to 90");
  const plot = page.locator(".u-over");
  const { x, y, width, height } = (await plot.boundingBox())!;
  // The only ink in the upper half of the picture is the spike.
  const spike = await page.evaluate(`{
    const canvas = document.querySelector(".chart canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 35, canvas.width, 1);
    let at = 0;
    while (Math.abs(data[at] - data[at + 1]) + Math.abs(data[at + 1] - data[at + 2]) < 40) at += 4;
    canvas.getBoundingClientRect().left + at / 4;
  }`) as number;
  await page.mouse.click(spike + 3, y + height / 2);
  await tab.says(".marked .text", "n504 | v=90");
  await sees(page, "n504 | v=90");

  await page.mouse.move(spike + 15, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + width - 5, y + 20, { steps: 4 });
  await page.mouse.up();
  await tab.says(".chart .range", "10 to 11");
  await tab.says(".marked .text", "n504 | v=90");
  await page.getByText("Zoom out").click();
  await tab.says(".chart .range", "10 to 90");
});

test("a lost message stays in the Undelivered list behind any number of others", async (tab) => {
  const { page, board } = tab;
  await using base = openPty({ link: `${rules.path}/base` });
  await tab.call("open_serial_port", { port: base.path });
  // A message counts as lost only if the receiver was being captured well before it.
  await page.waitForTimeout(600);
  await board.write(numberedLines(1, 400, (n) => `send ${n}\n${"noise\n".repeat(19)}n ${n}`));
  await base.write(numberedLines(5, 396, (n) => `got ${n}`));
  await page.click("#show-mesh");
  await tab.says("#totals .lost", "4 lost");
  await page.click("#undelivered");
  await eventually(async () => await page.locator(".chain").count() === 4);
  await page.locator(".chain").last().click();
  await tab.says(".marked .text", "send 1");
  await sees(page, "send 1");
}, { env: { SERIAL_TOPOLOGY: `${rules.path}/rules.yaml`, SERIAL_PORT: `${rules.path}/base*` } });
