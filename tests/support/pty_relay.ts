import { openPty } from "./pty.ts";

/** One direction of a relay: takes bytes, and passes bytes on through `deliver`. */
export type Stage = (deliver: (bytes: Uint8Array) => void) => (bytes: Uint8Array) => void;

export interface RelayOptions {
  cwd?: string;
  env?: Record<string, string>;
  toBoard?: Stage;
  toHost?: Stage;
}

const straight: Stage = (deliver) => deliver;

/**
 * A new pseudo-terminal, joined to one of socat's addresses: `EXEC:rb,pty,raw,echo=0` for a
 * program, `FILE:PATH,raw,echo=0` for another terminal. It stays open when the program exits.
 */
export function openRelay(address: string, options: RelayOptions = {}) {
  const { cwd, env, toBoard = straight, toHost = straight } = options;
  const pty = openPty();
  const child = new Deno.Command("socat", {
    args: ["STDIO", address],
    cwd,
    clearEnv: true,
    env: { PATH: Deno.env.get("PATH") ?? "", ...env },
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const writer = child.stdin.getWriter();
  pty.onData(toBoard((bytes) => void writer.write(bytes).catch(() => {})));
  const write = toHost((bytes) => void pty.write(bytes));
  const reading = child.stdout.pipeTo(new WritableStream({ write }));
  return {
    path: pty.path,
    received: pty.received,
    /** Resolves when the other side has gone. */
    exited: child.status,
    async [Symbol.asyncDispose]() {
      await writer.close().catch(() => {});
      await Promise.all([reading, child.status]);
      await pty.close();
    },
  };
}
