import { existsSync } from "node:fs";
import { eventually } from "../../support/eventually.ts";
import { scratchFolder } from "../../support/scratch.ts";

/** A program for `BROWSER` that only notes the links which it is given. */
export function recordingBrowser() {
  const folder = scratchFolder();
  const [path, file] = [`${folder.path}/my browser`, `${folder.path}/links`];
  Deno.writeTextFileSync(path, `#!/bin/sh\necho "$1" | tee -a "${file}" >&2\n`, { mode: 0o700 });
  const links = () => existsSync(file) ? Deno.readTextFileSync(file).split("\n").slice(0, -1) : [];
  return {
    path,
    links,
    link: async (index: number) => (await eventually(() => links().length > index), links()[index]),
    [Symbol.dispose]: () => folder[Symbol.dispose](),
  };
}
