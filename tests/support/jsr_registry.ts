import { createHash } from "node:crypto";
import manifest from "../../deno.json" with { type: "json" };
import { runCli } from "./cli.ts";

const ROOT = new URL("../../", import.meta.url);

/** The paths that `deno publish` would upload. Throws if the package cannot be published. */
export async function publishedFiles(): Promise<string[]> {
  const { code, stdout, stderr } = await runCli(["publish", "--dry-run", "--allow-dirty"], {
    command: [Deno.execPath()],
    cwd: Deno.realPathSync(ROOT),
  });
  if (code !== 0) throw new Error(stderr);
  return [...(stdout + stderr).matchAll(/^\s+(file:\S+) \(/gm)]
    .map(([, url]) => url.slice(ROOT.href.length - 1));
}

/** As publishing does, since a package on JSR has no import map. */
function withoutImportMap(source: string): string {
  const specifier = /(\bfrom |\bimport\(|@ts-types=)"((?:@[^/"]+\/)?[^/"]+)([^"]*)"/g;
  return source.replace(specifier, (whole, before, name, rest) => {
    const target = (manifest.imports as Record<string, string>)[name];
    return target ? `${before}"${target}${rest}"` : whole;
  });
}

/** Serves these files on loopback as JSR would serve the package. Its `url` is for `JSR_URL`. */
export function serveJsrRegistry(paths: string[]) {
  const { name, version } = manifest;
  const files = new Map<string, string>();
  const listing: Record<string, { size: number; checksum: string }> = {};
  for (const path of paths) {
    const source = Deno.readTextFileSync(new URL(`.${path}`, ROOT));
    const text = path.endsWith(".ts") ? withoutImportMap(source) : source;
    files.set(`/${name}/${version}${path}`, text);
    const checksum = `sha256-${createHash("sha256").update(text).digest("hex")}`;
    listing[path] = { size: new TextEncoder().encode(text).length, checksum };
  }
  files.set(`/${name}/meta.json`, JSON.stringify({ latest: version, versions: { [version]: {} } }));
  files.set(
    `/${name}/${version}_meta.json`,
    JSON.stringify({ manifest: listing, exports: { ".": manifest.exports } }),
  );
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen: () => {} }, ({ url }) => {
    const text = files.get(new URL(url).pathname);
    return new Response(text && new TextEncoder().encode(text), { status: text ? 200 : 404 });
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}/`,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
