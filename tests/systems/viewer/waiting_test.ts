import { numberedLines, viewerTests } from "../../support/browser.ts";
import { eventually } from "../../support/eventually.ts";

const test = viewerTests();

test("boots and silences get dividers", async (tab) => {
  await tab.board.write("before\n");
  await tab.shows(["before"]);
  await new Promise((resolve) => setTimeout(resolve, 5100));
  await tab.board.write("rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\n");
  await tab.says(".divider.boot", /^Boot 1 · .*power/i);
  await tab.says(".divider.pause", / s of silence/);
});

test("a frozen tab does not hold up capture, and then has every line", async (tab) => {
  const { page, board } = tab;
  await board.write("first\n");
  await tab.shows(["first"]);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Debugger.enable");
  await devtools.send("Debugger.pause");
  for (let first = 1; first < 100_000; first += 10_000) {
    await board.write(numberedLines(first, 10_000, (n) => `line ${n} ${"x".repeat(300)}`));
  }
  await board.write("last\n");
  await eventually(async () => /\| last/.test(await tab.call("get_recent_logs", { lines: 1 })));
  await devtools.send("Debugger.disable");
  await eventually(async () => (await tab.lines()).at(-1) === "last");
  await tab.says("#held", "100,002 lines");
  await page.fill("#search", "line 1234 ");
  await tab.says("#held", "1 of 100,002 lines");
});
