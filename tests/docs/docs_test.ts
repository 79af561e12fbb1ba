import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { GENERATED_PAGES } from "./generate.ts";

Deno.test("the generated pages are current (run `deno task docs`)", () => {
  for (const { file, text } of GENERATED_PAGES) {
    assert.equal(Deno.readTextFileSync(file).replaceAll("\r\n", "\n"), text);
  }
});

Deno.test("the README links every page, and every link leads to a file", () => {
  const root = new URL("../../", import.meta.url);
  const pages = [...Deno.readDirSync(new URL("docs", root))].map(({ name }) => `docs/${name}`);
  for (const page of pages) {
    assert.ok(Deno.readTextFileSync(new URL("README.md", root)).includes(`(${page})`), page);
  }
  for (const page of ["README.md", ...pages.filter((name) => name.endsWith(".md"))]) {
    const file = new URL(page, root);
    for (
      const [, target] of Deno.readTextFileSync(file).matchAll(
        /\]\((?!https?:|#)([\w./-]+)(?:#[^)]*)?\)/g,
      )
    ) {
      assert.ok(existsSync(new URL(target, file)), `${page} links to ${target}`);
    }
  }
});
