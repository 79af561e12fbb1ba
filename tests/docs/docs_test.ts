import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { GENERATED_PAGES } from "./generate.ts";

function anchorsOf(page: URL) {
  return [...Deno.readTextFileSync(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
  );
}

Deno.test("the generated pages are current (run `deno task docs`)", () => {
  for (const { file, text } of GENERATED_PAGES) {
    assert.equal(Deno.readTextFileSync(file).replaceAll("\r\n", "\n"), text);
  }
});

Deno.test("the README links every page, and every link leads to a file and its heading", () => {
  const root = new URL("../../", import.meta.url);
  const pages = [...Deno.readDirSync(new URL("docs", root))].map(({ name }) => `docs/${name}`);
  for (const page of pages) {
    assert.ok(Deno.readTextFileSync(new URL("README.md", root)).includes(`(${page})`), page);
  }
  for (
    const page of [
      "README.md",
      "CHANGELOG.md",
      ...pages.filter((name) => name.endsWith(".md")),
    ]
  ) {
    const file = new URL(page, root);
    const links = Deno.readTextFileSync(file).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g);
    for (const [link, path, anchor] of links) {
      const target = new URL(path, file);
      assert.ok(existsSync(target), `${page}: ${link}`);
      if (anchor) assert.ok(anchorsOf(target).includes(anchor), `${page}: ${link}`);
    }
  }
});
