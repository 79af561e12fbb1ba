import assert from "node:assert/strict";
import { type Page, viewerTests } from "../../support/browser.ts";
import { eventually } from "../../support/eventually.ts";

const test = viewerTests();

function styleOf(page: Page, selector: string, property: string) {
  return page.evaluate(
    `getComputedStyle(document.querySelector(${JSON.stringify(selector)})).${property}`,
  ) as Promise<string>;
}

test("device text stays text, and the page loads nothing from elsewhere", async (tab) => {
  const { page } = tab;
  const lines = [
    '<img src=x onerror="document.title=1">',
    "<script>document.title=2</script>",
    '<a href="javascript:document.title=3">link</a> javascript:alert(1)',
    '{"id":"<img src=x>","<b>":"</span>"}',
  ];
  await tab.board.write(`${lines.join("\n")}\n\x1b[38;2;999mbroken\x1b[0m \x1b[31\nend\n`);
  await eventually(async () => (await tab.lines()).at(-1)?.endsWith("nd") === true);
  assert.deepEqual((await tab.lines()).slice(0, 4), lines);
  assert.equal(await page.locator("#log :is(img, script, a, b)").count(), 0);
  assert.equal(await page.title(), "uartlens");

  const origins = new Set<string>();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  const policy = (await page.reload())!.headers()["content-security-policy"];
  await tab.says("#connection", "Live");
  assert.match(policy, /^default-src 'none'; script-src 'self';/);
  assert.doesNotMatch(policy, /unsafe|\*/);
  assert.deepEqual([...origins], [new URL(page.url()).origin]);
});

test("levels, tags and addresses are picked out, until colour is off", async (tab) => {
  const { page } = tab;
  await tab.board.write(
    "E (1) wifi: lost 24:6f:28:3a:91:c4 at 10.0.0.7\nW (2) mqtt: retry mqtts://broker.example\n" +
      "I (3) wifi: id 123e4567-e89b-12d3-a456-426614174000\n",
  );
  await tab.says(".error .badge", "ERR");
  await tab.says(".warning .badge", "WRN");
  await tab.says(".entity.uuid", /^123e/);
  assert.deepEqual((await page.locator(".entity").allTextContents()).slice(0, 3), [
    "24:6f:28:3a:91:c4",
    "10.0.0.7",
    "mqtts://broker.example",
  ]);
  const [wifi, mqtt, wifiAgain] = await Promise.all(
    ["error", "warning", "info"].map((level) => styleOf(page, `.${level} .tag`, "color")),
  );
  assert.equal(wifi, wifiAgain);
  assert.notEqual(wifi, mqtt);
  const noColour = "rgba(0, 0, 0, 0)";
  assert.notEqual(await styleOf(page, ".line.error", "borderLeftColor"), noColour);

  await tab.set("Semantic colour", "Off");
  await page.waitForSelector(".entity", { state: "detached" });
  await tab.set("Colour strength", "Off");
  assert.equal(await styleOf(page, ".line.error", "borderLeftColor"), noColour);
  assert.equal(await styleOf(page, ".tag", "color"), await styleOf(page, "body", "color"));
  assert.equal(await page.isVisible(".error .badge"), false);
});

test("ANSI colours of all three kinds are shown, and can be switched off", async (tab) => {
  const { page } = tab;
  await tab.board.write("\x1b[31mred \x1b[38;5;33mblue \x1b[0;48;2;1;2;3mtrue\x1b[0m plain\n");
  await tab.shows(["red blue true plain"]);
  const colours = await Promise.all(
    [".ansi:nth-child(1)", ".ansi:nth-child(2)", ".text"].map((part) =>
      styleOf(page, part, "color")
    ),
  );
  assert.equal(new Set(colours).size, 3);
  assert.equal(await styleOf(page, ".ansi:nth-child(3)", "backgroundColor"), "rgb(1, 2, 3)");
  await tab.set("ANSI colour", "Off");
  await page.waitForSelector(".ansi", { state: "detached" });
});

test("JSON is inline, folded or expanded, and a badge finds its message", async (tab) => {
  const sent = 'tx {"seq":11,"v":[1,2],"o":{"a":null}} end';
  await tab.board.write(`${sent}\n`);
  await tab.shows([sent]);
  await tab.set("JSON", "Folded");
  await tab.shows(["tx { 3 keys } end"]);
  const expanded = 'tx {\n  "seq": 11,\n  "v": [1, 2],\n  "o": {\n    "a": null\n  }\n} end';
  await tab.set("JSON", "Expanded");
  await tab.shows([expanded]);
  await tab.set("JSON", "Inline");
  await tab.page.click(".json-toggle");
  await tab.shows([expanded]);
  await tab.board.write('rx {"seq":110}\nrx {"seq": 11}\n');
  await tab.page.getByLabel("seq 11", { exact: true }).first().click();
  await tab.shows([expanded, 'rx {"seq": 11}']);
});

test("settings change the layout, and the browser keeps them", async (tab) => {
  const { page } = tab;
  await tab.board.write(`${"long ".repeat(100)}\n`);
  await tab.says(".time", /^\d\d:\d\d:\d\d\.\d{3}$/);
  assert.ok(parseFloat(await styleOf(page, ".line", "height")) > 50);
  await tab.set("Timestamps", "Delta");
  await tab.says(".time", "+0.000");
  const choices = { "Wrap lines": "Off", "Font size": "16", "Line spacing": "Roomy" };
  for (const [name, choice] of Object.entries({ ...choices, Timestamps: "Off" })) {
    await tab.set(name, choice);
  }
  await page.reload();
  await tab.says("#held", "1 line");
  await eventually(async () => await styleOf(page, ".line", "height") === "32px");
  assert.equal(await page.isVisible(".time"), false);
});

test("the theme follows the system unless set, and a narrow window hides no control", async (tab) => {
  const { page } = tab;
  const background = () => styleOf(page, "body", "backgroundColor");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await tab.set("Theme", "Light");
  assert.equal(await background(), light);

  await page.setViewportSize({ width: 360, height: 700 });
  await page.click("#show-plots");
  for (const id of ["release", "show-hex", "show-settings", "search", "focus", "clear", "plots"]) {
    const { x, y, width, height } = (await page.locator(`#${id}`).boundingBox())!;
    assert.ok(x >= 0 && x + width <= 360 && y + height <= 700, id);
  }
});
