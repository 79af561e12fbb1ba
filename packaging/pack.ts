/** Writes the npm package to dist/. Deno strips no types under node_modules, so it is a bundle. */
import { cpSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import source from "../package.json" with { type: "json" };

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const DIST = join(ROOT, "dist");

/** A thread needs an entry point of its own. */
const BUNDLES = { "main.js": "main.ts", "reader_worker.js": "lib/serial/reader/reader_worker.ts" };
const COPIES = {
  "launcher.cjs": "packaging/launcher.cjs",
  "manifest.json": "packaging/manifest.json",
  "README.md": "README.md",
  "LICENSE": "LICENSE",
  "skills": "skills",
};
/** The bundler names each module by its path in Deno's cache: npm/REGISTRY/NAME/VERSION/. */
const CACHED = /(?<=^\s*(?:\/\/ |"))[^"\n]*\/npm\/[^/\n]+\/((?:@[^/\n]+\/)?[^/\n]+)\/\d[^/\n]*\//gm;

/** Returns the folders of the npm packages in it, by their names. */
async function bundle(entry: string, output: string): Promise<[string, string][]> {
  const args = ["bundle", "--quiet", "--external=serialport", "--output", output, entry];
  const { success } = await new Deno.Command(Deno.execPath(), { args, cwd: ROOT }).spawn().status;
  if (!success) throw new Error(`Bundling ${entry} failed.`);
  const code = Deno.readTextFileSync(output);
  Deno.writeTextFileSync(output, code.replace(CACHED, "npm:$1/"));
  return [...code.matchAll(CACHED)].map(([folder, name]) => [name, folder]);
}

function licenceOf([name, folder]: [string, string]): string {
  const path = resolve(ROOT, folder);
  const file = [...Deno.readDirSync(path)].find(({ name }) => /^licen[cs]e/i.test(name));
  const text = file
    ? Deno.readTextFileSync(join(path, file.name))
    : JSON.parse(Deno.readTextFileSync(join(path, "package.json"))).license;
  return `== ${name}\n\n${text.trim()}\n`;
}

rmSync(DIST, { recursive: true, force: true });
const packages: [string, string][] = [];
// One at a time: with an empty cache each downloads esbuild, and two at once spoil its copy.
for (const [name, entry] of Object.entries(BUNDLES)) {
  packages.push(...await bundle(entry, join(DIST, name)));
}
const notices = [...new Map(packages)].sort().map(licenceOf).join("\n");
Deno.writeTextFileSync(join(DIST, "NOTICES.txt"), notices);
for (const [name, from] of Object.entries(COPIES)) {
  cpSync(join(ROOT, from), join(DIST, name), { recursive: true });
}
// The root's package.json is for an install from a git URL, which has to build all this first.
const { scripts: _, private: _private, optionalDependencies: dependencies, ...common } = source;
const files = [...Object.keys({ ...BUNDLES, ...COPIES }), "NOTICES.txt"];
const manifest = { ...common, bin: { uartlens: "launcher.cjs" }, files, dependencies };
Deno.writeTextFileSync(join(DIST, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
