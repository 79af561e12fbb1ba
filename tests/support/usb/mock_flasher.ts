import { fileURLToPath } from "node:url";
import { eventually } from "../eventually.ts";
import type { FakeUsb } from "./fake_usb.ts";
import type { Pty } from "../pty.ts";

const ENTRY = fileURLToPath(new URL("./mock_flasher_main.ts", import.meta.url));

/** `held` and `stubborn` last until `proceed`; `stubborn` ignores SIGTERM and is `nested`'s child. */
type Mode = "quick" | "failing" | "chatty" | "held" | "stubborn" | "nested";

export function mockFlasher(usb: FakeUsb, mode: Mode) {
  const pidFile = usb.pathOf(`flasher-${mode}.pid`);
  const command = [Deno.execPath(), "run", "-A", ENTRY, "{port}", mode, pidFile];
  return {
    command,
    env: { SERIAL_FLASH: command.map((word) => `"${word}"`).join(" ") },
    /** Resolves with its PID once it has the port. */
    started: () =>
      eventually(() => Number(Deno.readTextFileSync(pidFile)) || false) as Promise<number>,
    proceed: () => Deno.removeSync(pidFile),
  };
}

/** Answers a `quick` flasher, with the boot text already on its way before that has ended. */
export function bootsAfterFlash(board: Pty, text: string) {
  board.onData((bytes) => {
    if (new TextDecoder().decode(bytes).endsWith("N")) board.write(`!${text}`);
  });
}

export function isRunning(pid: number) {
  try {
    return !/\) Z /.test(Deno.readTextFileSync(`/proc/${pid}/stat`));
  } catch {
    return false;
  }
}

/** Another program that has a port locked, for `await using`. Needs `flock`. */
export async function holdPort(path: string) {
  const child = new Deno.Command("flock", {
    args: ["--no-fork", "--nonblock", path, "cat"],
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const writer = child.stdin.getWriter();
  const reader = child.stdout.getReader();
  await writer.write(new Uint8Array(1));
  if ((await reader.read()).done) throw new Error(`${path} is not free`);
  let ended: Promise<unknown> | undefined;
  const release = async () =>
    void await (ended ??= Promise.all([writer.close(), reader.cancel(), child.status]));
  return { pid: child.pid, release, [Symbol.asyncDispose]: release };
}
