import assert from "node:assert/strict";
import { numberedLines, viewerTests } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";

const test = viewerTests();

test("numbers are plotted live, and a click on a chart leads to the line", async (tab) => {
  const { page, board } = tab;
  await page.click("#show-plots");
  await page.getByText("No numbers yet").waitFor();
  await board.write("temp=21.5 mode=1\nrpm:100\n1,2\n");
  await tab.says("#held", "3 lines");
  await board.write("temp=23 mode=1\nrpm:150\n3,2\n");
  const charts = () => page.locator(".chart strong").allTextContents();
  await eventually(async () => assert.deepEqual(await charts(), ["temp", "rpm", "value 1"]));
  await board.write("temp=-4\n");
  await tab.says(".chart:first-child output", "-4");
  await tab.says(".chart:first-child .range", "-4 to 23");

  await page.locator("#series .chip", { hasText: "rpm" }).click();
  await page.locator("#series .chip", { hasText: "mode" }).click();
  assert.deepEqual(await charts(), ["temp", "mode", "value 1"]);
  await page.locator(".u-over").first().click({ position: { x: 1, y: 20 } });
  await tab.says(".marked .text", "temp=21.5 mode=1");
  await page.click("#plot-reset");
  await page.getByText("No numbers yet").waitFor();
});

test("a crash gets a card with source lines, and a reset stands out", async (tab) => {
  const { page } = tab;
  await page.getByLabel("PUMP-ESP").click();
  await tab.says("#log .unfinished .text", "pump> ");
  await tab.call("send_serial_command", { port: "PUMP-ESP", command: "crash" });
  await tab.says("#crash-count", "1");
  await page.click("#show-crashes");
  await tab.says("#crash-list h3", /null pointer/);
  await tab.says("#crash-list li:first-child .source", /^main\/\w+\.c:\d+$/);
  await page.getByText("Show in log").click();
  await tab.says(".marked .text", /^Guru Meditation/);
  await tab.says("#log .crash-card li:first-child .function", /^\w+$/);

  await tab.call("reset_board", { port: "PUMP-ESP", wait_ms: 100 });
  await page.fill("#search", "[RST]");
  await tab.says(".line.marker.write .text", /^\[RST\]/);
}, { args: ["--demo"] });

test("a saved crash that cat prints does not stay in an open tab", async (tab) => {
  await tab.board.write("board# ");
  await tab.says("#log .unfinished .text", "board# ");
  const cat = tab.call("send_serial_command", { command: "cat saved" });
  await eventually(() => new TextDecoder().decode(tab.board.received()).endsWith("\n"));
  const dump = "Kernel panic - not syncing: Fatal exception\r\n";
  await tab.board.write(`cat saved\r\n${dump}${dump.replace("Kernel", "---[ end Kernel")}`);
  // Saved text flows without a pause.
  const flow = setInterval(() => tab.board.write("more\r\n"), 50);
  await tab.says("#crash-count", "1").finally(() => clearInterval(flow));
  await tab.board.write("board# ");
  await cat;
  await tab.says("#crash-count", "");
});

test("the mesh is drawn, and a chain leads to its lines on every port", async (tab) => {
  const { page } = tab;
  await page.click("#show-mesh");
  await page.locator(".chain", { hasText: "delivered" }).last().click();
  assert.deepEqual(await page.locator("#graph .node text").allTextContents(), [
    "MESH-A",
    "MESH-B",
    "MESH-C",
  ]);
  assert.match((await page.locator(".link.picked text").allTextContents())[0], /^-\d+ dBm/);
  await eventually(async () =>
    new Set(await page.locator(".marked .port-label").allTextContents()).size === 3
  );

  // A chain leads to its lines also once they have been cleared.
  await page.click("#clear");
  const picked = await page.locator(".chain[aria-pressed=true]").elementHandle();
  await picked!.click();
  await picked!.click();
  await page.locator(".marked .text", { hasText: "MeshForwarder" }).first().waitFor();
}, { args: ["--demo"] });

test("without mesh traffic or crashes the panels say so", async (tab) => {
  await tab.board.write(numberedLines(1, 3));
  await tab.page.click("#show-mesh");
  await tab.page.getByText("No mesh traffic yet").waitFor();
  await tab.page.click("#show-crashes");
  await tab.page.getByText("No crashes in").waitFor();
  assert.equal(await tab.page.isVisible("#mesh"), false);
});
