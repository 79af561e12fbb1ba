import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";
import { numberedLines, type Page, viewerTests } from "../../support/browser.ts";
import { eventually } from "../../support/eventually.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { sees } from "./support.ts";

const test = viewerTests();
const links = scratchFolder();
Deno.test.afterAll(() => links[Symbol.dispose]());

async function seriousFindings(page: Page) {
  await page.waitForSelector("#log:not([aria-busy=true])", { state: "attached" });
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run()") as axe.AxeResults;
  return violations.filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}

test("nine tabs all work, share their settings, and are signed out with the token", async (tab) => {
  const { page, board } = tab;
  const others: Page[] = [];
  await board.write("private\n");
  for (let count = 0; count < 8; count++) {
    others.push(await page.context().newPage());
    await others[count].goto(page.url());
    await others[count].getByText("private").waitFor();
  }
  await page.click("#show-hex");
  await tab.says("#held", "8 bytes");
  await page.click("#show-buffer");
  await tab.shows(["private"]);

  await tab.set("Theme", "Dark");
  await others[0].waitForSelector("html[data-theme=dark]");
  await others[0].click("#show-settings");
  await others[0].getByText("Roomy").click();
  await page.reload();
  await page.waitForSelector("html[data-theme=dark][data-spacing=roomy]");

  await Deno.remove(join(tab.server.env.XDG_STATE_HOME, "uartlens", "token"));
  for (const one of [page, ...others]) {
    await one.getByText("This browser needs a link").waitFor();
    assert.doesNotMatch(await one.content(), /private/);
  }
});

test("a port that is missing says why, and is not called live", async (tab) => {
  await tab.page.getByLabel("absent").click();
  await tab.says("#port-problems", /^absent: .*absent/);
  await tab.says("#empty", /^The port is not open\. .*absent/);
  await tab.says("#connection", "Not capturing");
  await using _late = openPty({ link: join(links.path, "absent") });
  await tab.says("#connection", "Live");
  await tab.says("#port-problems", "");
}, { env: { SERIAL_PORT: join(links.path, "absent") } });

test("twenty boards at a prompt leave room for the log, and keys reach each", async (tab) => {
  const { page, board } = tab;
  await using stack = new AsyncDisposableStack();
  for (let number = 10; number < 30; number++) {
    const link = join(links.path, `usb-FTDI_FT232R_USB_UART_A502${number}BI-if00-port0`);
    const other = stack.use(openPty({ link }));
    await tab.call("open_serial_port", { port: link });
    await other.write("uart:~$ ");
  }
  await page.getByText("Show 17 more unfinished lines").waitFor();
  await board.write(numberedLines(1, 100, (n) => `I (${n}) pump: {"seq":${n}}`));
  await sees(page, 'I (80) pump: {"seq":80}');
  assert.equal(new Set(await page.locator("#port-list .name").allTextContents()).size, 21);
  assert.ok(await page.isVisible("text=…UART_A50210BI"));

  await page.keyboard.press("[");
  const { y, height } = (await page.locator("#port-list [aria-pressed=true]").boundingBox())!;
  const list = (await page.locator("#ports").boundingBox())!;
  assert.ok(y + height <= list.y + list.height + 1, "the last port was scrolled into sight");
  await page.keyboard.type("]]");
  await sees(page, 'I (100) pump: {"seq":100}');
  await page.keyboard.press("Tab");
  assert.equal(await page.evaluate("log.contains(document.activeElement)"), false);
  await page.keyboard.press("3");
  await tab.says("#held", /^[1-9].* bytes$/);
  await page.keyboard.press("PageUp");
  await page.waitForSelector("#follow[aria-pressed=false]");
}, { env: { SERIAL_PORT: join(links.path, "usb-*") } });

test("every pair of colours can be read, and a colour goes on over the line's end", async (tab) => {
  const { page, board } = tab;
  const codes = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((code) => [30 + code, 90 + code]);
  const row = (paper: number) =>
    codes.map((ink) => `\x1b[${ink};${paper}mab`).join("") + "\x1b[0m\n";
  await board.write([49, 7, 2, ...codes.map((code) => code + 10)].map(row).join(""));
  await board.write("\x1b[31m\x1b[Kfirst\nsecond\x1b[m\x1b[K\nplain\nE (1) a: bad\nW (2) b: hm\n");
  await sees(page, "W (2) b: hm");
  assert.deepEqual((await page.locator(".inked").allTextContents()).slice(-2), ["first", "second"]);
  await page.keyboard.press("n");
  await page.waitForSelector(".marked");
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    for (const strength of ["Vivid", "Normal"]) {
      await tab.set("Colour strength", strength);
      assert.deepEqual(await seriousFindings(page), []);
    }
  }
  await page.setViewportSize({ width: 400, height: 700 });
  await eventually(() => page.locator("#log .number").last().isVisible());
});

test("axe-core finds nothing serious in any view or panel, in either theme", async (tab) => {
  const { page } = tab;
  await tab.call("send_serial_command", { port: "PUMP-ESP", command: "crash" });
  await tab.says("#crash-count", "1");
  const steps = [
    ["#show-plots", ".chart"],
    ["#show-mesh", ".chain"],
    ["#show-crashes", ".jump"],
    [".jump", ".marked"],
    ["#error", ".line.error"],
    ["#show-buffer", ".line"],
    ["#show-hex", ".hex-row"],
    ["#show-settings", "#settings:popover-open"],
    ["#show-keys", "#keys:popover-open"],
  ];
  for (const [control, result] of steps) {
    await page.click(control);
    await page.waitForSelector(result);
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      assert.deepEqual(await seriousFindings(page), [], `${control}, ${colorScheme}`);
    }
  }
}, { args: ["--demo"] });
