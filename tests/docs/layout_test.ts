import assert from "node:assert/strict";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const LIB = join(ROOT, "lib");
const MAX_FILES = 22;

function filesUnder(folder: string): string[] {
  return [...Deno.readDirSync(folder)].flatMap(({ name, isDirectory }) =>
    isDirectory ? filesUnder(join(folder, name)) : [join(folder, name)]
  );
}

/** The parts of `lib/`, from the top down, as the architecture page lists them. */
const LAYERS = [
  ...Deno.readTextFileSync(join(ROOT, "docs/architecture.md")).split("\nlib/\n")[1]
    .split(/\n\S/)[0].matchAll(/^ {2}([\w.]+)/gm),
].map(([, name]) => name);

const layerOf = (path: string) => relative(LIB, path).split(/[\\/]/)[0];

Deno.test("the architecture page lists every part of lib/", () => {
  assert.deepEqual([...Deno.readDirSync(LIB)].map(({ name }) => name).sort(), LAYERS.toSorted());
});

Deno.test("imports point down that list, and only mcp/ imports the MCP SDK", () => {
  const wrong = filesUnder(LIB).filter((file) => file.endsWith(".ts")).flatMap((file) =>
    [...Deno.readTextFileSync(file).matchAll(/(?:from |import\()"([^"]+)"/g)]
      .map(([, name]) => name).filter((name) =>
        name.startsWith("@modelcontextprotocol") ? layerOf(file) !== "mcp" : name.startsWith(".") &&
          LAYERS.slice(0, LAYERS.indexOf(layerOf(file))).includes(
            layerOf(join(dirname(file), name)),
          )
      ).map((name) => `${relative(ROOT, file)} imports ${name}`)
  );
  assert.deepEqual(wrong, []);
});

Deno.test("no folder is a corridor", () => {
  const files = ["lib", "viewer", "tests"].flatMap((name) => filesUnder(join(ROOT, name)));
  const long = [...Map.groupBy(files, dirname)].filter(([, { length }]) => length > MAX_FILES);
  assert.deepEqual(long.map(([folder]) => relative(ROOT, folder)), []);
});
