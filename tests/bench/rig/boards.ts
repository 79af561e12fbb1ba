/** Boards that are processes of their own, so that they take no time from the client. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { eventually } from "../../support/eventually.ts";
import { scratchFolder } from "../../support/scratch.ts";

const ECHO_FIRMWARE = fileURLToPath(new URL("./echo_firmware.ts", import.meta.url));

/**
 * Runs a shell script with the board's end of a new pseudo-terminal as its stdin and stdout, and
 * no relay between them. Its descriptors 3 and 4 are pipes from and to this process.
 */
async function startOnTerminal(script: string, ...args: string[]) {
  const folder = scratchFolder();
  const path = join(folder.path, "port");
  Deno.writeTextFileSync(join(folder.path, "board.sh"), script);
  const socat = "exec socat PTY,link=port,raw,echo=0 'EXEC:sh board.sh,nofork' 3<&0 4>&1";
  const child = new Deno.Command("sh", {
    args: ["-c", socat],
    cwd: folder.path,
    env: Object.fromEntries(args.map((value, index) => [`ARG${index}`, value])),
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const orders = child.stdin.getWriter();
  const reports = child.stdout.getReader();
  await eventually(() => existsSync(path));
  return {
    path,
    orders,
    reports,
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await Promise.allSettled([child.status, orders.close(), reports.cancel()]);
      folder[Symbol.dispose]();
    },
  };
}

/** Prints files as fast as the terminal takes them. */
export async function startPlayer() {
  const board = await startOnTerminal('while read -r file <&3; do cat "$file"; echo >&4; done');
  return {
    ...board,
    /** Resolves when the kernel has the last byte. */
    async play(file: string) {
      await board.orders.write(new TextEncoder().encode(`${file}\n`));
      await board.reports.read();
    },
  };
}

/** Echoes, answers `x` with `got x` and `OK`, and prompts with `fw> `. */
export async function startEchoBoard() {
  const board = await startOnTerminal(
    'exec "$ARG0" run --no-config "$ARG1" 2>&4',
    Deno.execPath(),
    ECHO_FIRMWARE,
  );
  await board.reports.read();
  return board;
}
