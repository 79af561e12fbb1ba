import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { viewerTests, viewerUrlOf } from "../support/browser.ts";
import { eventually } from "../support/eventually.ts";
import { openPty } from "../support/pty.ts";
import { startServer } from "../support/server.ts";
import { holdPort } from "../support/usb/mock_flasher.ts";

const test = viewerTests();
const RADIO_LINK = join(tmpdir(), `uartlens-${crypto.randomUUID()}`);

test("a browser with no valid link is told how to get one, and sees nothing", async (tab) => {
  await tab.board.write("private\n");
  const link = await viewerUrlOf(tab.server);
  const { origin } = new URL(link);
  assert.equal(tab.page.url(), `${origin}/`);
  await using context = await tab.page.context().browser()!.newContext();
  const stranger = await context.newPage();
  await stranger.goto(`${origin}/#token=wrong`);
  await stranger.getByText("uartlens view").waitFor();
  assert.doesNotMatch(await stranger.content(), /private|RIG-MCU/);
  await stranger.goto(link);
  await stranger.getByText("private").waitFor();
  assert.equal(await stranger.isVisible("#sign-in"), false);
});

test("ports appear without a reload, grouped by unit, and merge on one time line", async (tab) => {
  const { page, board } = tab;
  await using radio = openPty({ link: RADIO_LINK });
  await tab.call("open_serial_port", { port: radio.path, name: "RIG-RADIO" });
  await eventually(async () =>
    assert.deepEqual(await page.locator(".unit :is(h2, .name)").allTextContents(), [
      "RIG",
      "MCU",
      "RADIO",
    ])
  );
  const said: string[] = [];
  for (const [speaker, text] of [[board, "ping"], [radio, "pong"], [board, "done"]] as const) {
    await speaker.write(`${text}\n`);
    said.push(text);
    await tab.shows(said);
  }
  await page.reload();
  await tab.shows(said);
  assert.deepEqual(await page.locator(".port-label").allTextContents(), [
    "RIG-MCU",
    "RIG-RADIO",
    "RIG-MCU",
  ]);

  await page.getByLabel("RIG-RADIO").click();
  await tab.shows(["pong"]);
  await board.write("E (1) pump: stalled\n");
  await tab.says(".port.unseen .new-errors", "1");
  await radio.close();
  await tab.says(".port[data-state=waiting] .name", "RADIO");
  await tab.says(".marker.notice .text", /^\[GAP\]/);
}, { env: { SERIAL_PORT: `${RADIO_LINK}*` } });

test("Release frees the ports, and the tab says who has one until it is taken again", async (tab) => {
  const { page, board, server } = tab;
  await tab.says("#owner-name", "test-client");
  await page.click("#release");
  await tab.says("#banner", /^Released/);
  await eventually(() =>
    Deno.listen({ hostname: "127.0.0.1", port: +server.env.SERIAL_WEB }).close()
  );
  await tab.says("#connection", "Released");
  await using other = await holdPort(board.path);
  await server.error("open_serial_port", { port: board.path });
  await tab.says("#port-problems", /^RIG-MCU: .* is busy: it is held by cat/);
  await tab.says(".port .detail", /^waiting · /);
  await tab.says("#connection", "Not capturing");
  await other.release();
  await tab.call("open_serial_port", { port: board.path });
  await tab.says("#port-problems", "");
  await board.write("back\n");
  await page.getByText("back", { exact: true }).waitFor();
  await tab.says("#banner", "");
});

test("a tab keeps its lines and recovers by itself when the server is killed", async (tab) => {
  await tab.board.write("before\n");
  await tab.shows(["before"]);
  Deno.kill(tab.server.pid, "SIGKILL");
  await tab.says("#connection", "Offline");
  await using next = await startServer({ env: tab.server.env, clientName: "next-client" });
  await next.ok("get_serial_status");
  await tab.board.write("after\n");
  await tab.shows(["before", "after"]);
  await tab.says("#owner-name", "next-client");
  await tab.says(".divider.restart", "The server started again");
});
