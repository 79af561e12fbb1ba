/** The Windows build of Deno under Wine, where `COM7` is a CP2102 on a pseudo-terminal. */
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchFolder } from "../../support/scratch.ts";
import { freePort, MAIN, startServer } from "../../support/server.ts";
import { outputOf } from "../../support/toolchain.ts";
import { makeDenoCache } from "../deno_cache.ts";
import { download } from "../download.ts";

const [WINE, WINE_SERVER] = ["/usr/lib/wine/wine64", "/usr/lib/wine/wineserver"];
const COMPILER = "x86_64-w64-mingw32-gcc";
const PACKAGE = `deno-win32-x64-${Deno.version.deno}`;
const DENO = await download(PACKAGE, "npm", ["pack", `@deno/win32-x64@${Deno.version.deno}`]);
export const WINE_NEEDS = [WINE, COMPILER, "unshare", "mount", DENO];

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));
export const windowsPath = (path: string) => `Z:${path.replaceAll("/", "\\")}`;

async function installDeno(folder: string) {
  const archive = join(DENO, `${PACKAGE}.tgz`);
  await outputOf("tar", ["xzf", archive, "--strip-components=1", "package/deno.exe"], folder);
  // Wine 8 has VirtualAlloc2 without placeholders. With that name spoilt, V8 uses its fallback.
  const program = Buffer.from(Deno.readFileSync(join(folder, "deno.exe")).buffer);
  for (let at; (at = program.indexOf("VirtualAlloc2\0")) >= 0;) program.write("VirtualAllocX", at);
  Deno.writeFileSync(join(folder, "deno.exe"), program);
  const library = ["-shared", "-o", "bcryptprimitives.dll", beside("prng.c"), "-ladvapi32"];
  await outputOf(COMPILER, library, folder);
}

export async function startWine() {
  await using stack = new AsyncDisposableStack();
  const { path: folder } = stack.use(scratchFolder());
  const file = (name: string) => join(folder, name);
  await installDeno(folder);
  await makeDenoCache(file("cache"));
  await outputOf(COMPILER, ["-o", "flasher.exe", beside("flasher.c")], folder);
  const ports = Deno.readTextFileSync(beside("ports.reg")).replace("@BOARD@", file("board"));
  Deno.writeTextFileSync(file("ports.reg"), ports);
  Deno.mkdirSync(file("prefix"));

  const env = {
    WINEPREFIX: file("prefix"),
    WINEDEBUG: "-all",
    WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe=",
    DENO_DIR: windowsPath(file("cache")),
    DENO_NO_UPDATE_CHECK: "1",
  };
  // Wine's services inherit the first command's pipes and never close them, so these have none.
  const isolated = async (...command: string[]) => {
    const quiet = { stdin: "null", stdout: "null", stderr: "null" } as const;
    const args = [beside("isolated"), ...command];
    const { success } = await new Deno.Command("sh", { args, env, ...quiet }).spawn().status;
    if (!success) throw new Error(`${command.join(" ")} failed. It must run as root.`);
  };
  const shutDown = async () => {
    await isolated(WINE_SERVER, "-k").catch(() => {});
    await isolated(WINE_SERVER, "-w");
  };
  stack.defer(shutDown);
  await isolated(WINE_SERVER, "-p600");
  await isolated(WINE, "wineboot", "-i");
  await isolated(WINE, "winecfg", "-v", "win10");
  await isolated(WINE, "regedit", "/S", windowsPath(file("ports.reg")));
  // The ports are linked when Wine starts.
  await isolated(WINE, "wineboot", "-e");
  await shutDown();
  await isolated(WINE_SERVER, "-p600");
  await isolated(WINE, "cmd", "/c", "exit");

  const shared = { XDG_STATE_HOME: windowsPath(file("state")), SERIAL_WEB: String(freePort()) };
  const deno = [WINE, file("deno.exe"), "run", "-A", "--cached-only"];
  const program = [...deno, "--preload", windowsPath(beside("preload.ts")), windowsPath(MAIN)];
  const words = [beside("isolated"), ...program].map((word) => `'${word}'`);
  Deno.writeTextFileSync(file("server"), `exec sh ${words.join(" ")}\n`);
  const cleanUp = stack.move();
  return {
    file,
    /** Servers share one lock and one state folder. */
    serve: (settings: Record<string, string> = {}) =>
      startServer({
        // The script leaves out its arguments, which name this machine's Deno.
        launcher: ["sh", file("server")],
        env: { ...env, ...shared, SERIAL_IGNORE: "", ...settings },
      }),
    [Symbol.asyncDispose]: () => cleanUp.disposeAsync(),
  };
}
