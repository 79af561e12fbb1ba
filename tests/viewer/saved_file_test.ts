import assert from "node:assert/strict";
import { join } from "node:path";
import { night, TIMED } from "../end_to_end/questions/night.ts";
import { launchBrowser } from "../support/browser.ts";
import { isLockFree, isPortFree, linkIn, openDesk } from "../support/cli.ts";
import { testWith } from "../support/programs.ts";

testWith(
  ["chromium"],
  "view FILE shows a saved log and its crashes, and takes no port or lock",
  async () => {
    await using desk = openDesk();
    const file = join(desk.folder, "night.log");
    const lines = night();
    lines.push({ ...lines.at(-1)!, text: "DEAD: pump stuck" });
    Deno.writeTextFileSync(file, TIMED.PlatformIO(lines) as string);
    const project = join(desk.folder, "uartlens.yaml");
    Deno.writeTextFileSync(project, "boards:\n  node:\n    port: ./none\n    crash: '^DEAD:'\n");
    await using cli = desk.start(["view", file], { env: { SERIAL_PROJECT: project } });
    const { url } = linkIn((await cli.prints(/http.*\n/))[0]);
    await using browser = await launchBrowser();
    const page = await browser.newPage();
    await page.goto(url);
    await page.getByText(lines.at(-1)!.text).first().waitFor();
    await page.locator("#connection", { hasText: "File" }).waitFor();
    assert.doesNotMatch(await page.innerText("body"), /held by|Release|8N1|Read-only|Hex/);
    await page.click("#show-crashes");
    await page.locator("#crash-list").getByText("abort() was called").first().waitFor();
    await page.locator("#crash-list").getByText("its crash line").first().waitFor();
    assert.deepEqual([isLockFree(desk.port), await isPortFree(desk.board)], [true, true]);
    cli.child.kill("SIGINT");
    assert.equal((await cli.ended).code, 0);
  },
);
