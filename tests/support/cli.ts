import { baseEnv, freePort, MAIN, type ServerOptions, startServer } from "./server.ts";
import { eventually } from "./eventually.ts";
import { openPty, type Pty } from "./pty.ts";
import { scratchFolder } from "./scratch.ts";

export interface CliOptions {
  env?: Record<string, string>;
  /** Replaces `deno run -A main.ts`. */
  command?: string[];
  cwd?: string;
  /** Leaves stdout to the test. */
  rawStdout?: boolean;
}

export type Cli = ReturnType<typeof startCli>;

/** A running `uartlens`, which is killed if the test leaves it. It opens no port of this machine. */
export function startCli(args: string[], options: CliOptions = {}) {
  const folder = scratchFolder();
  const [program, ...first] = options.command ?? [Deno.execPath(), "run", "-A", MAIN];
  const env = {
    ...baseEnv(),
    XDG_STATE_HOME: folder.path,
    SERIAL_WEB: String(freePort()),
    SERIAL_IGNORE: options.env?.SERIAL_PORT ? "" : "*",
    ...options.env,
  };
  const child = new Deno.Command(program, {
    args: [...first, ...args],
    env,
    clearEnv: true,
    cwd: options.cwd,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const text = { stdout: "", stderr: "" };
  const collect = async (name: "stdout" | "stderr") => {
    for await (const part of child[name].pipeThrough(new TextDecoderStream())) text[name] += part;
  };
  const collected = [collect("stderr"), options.rawStdout || collect("stdout")];
  const ended = Promise.all([child.status, ...collected])
    .then(([{ code }]) => ({ code, ...text }));
  const stdin = child.stdin.getWriter();
  return {
    child,
    env,
    text,
    ended,
    write: (input: string) => stdin.write(new TextEncoder().encode(input)),
    closeStdin: () => stdin.close(),
    /** Waits for a match in the output, and returns it. */
    prints: (pattern: RegExp, stream: "stdout" | "stderr" = "stdout") =>
      eventually(() => {
        const match = pattern.exec(text[stream]);
        if (!match) throw new Error(`No ${pattern} in ${stream}: ${JSON.stringify(text)}`);
        return match;
      }),
    async [Symbol.asyncDispose]() {
      try {
        child.kill("SIGKILL");
      } catch {
        // It has ended by itself.
      }
      await stdin.close().catch(() => {});
      await ended;
      folder[Symbol.dispose]();
    },
  };
}

/** Runs `uartlens` to its end, with nothing on stdin. */
export async function runCli(args: string[], options: CliOptions = {}) {
  await using cli = startCli(args, options);
  await cli.closeStdin();
  return await cli.ended;
}

/** One person's computer: a board, and a lock and state folder that all its processes share. */
export function openDesk(settings: Record<string, string> = {}) {
  const folder = scratchFolder();
  const board = openPty({ link: `${folder.path}/board` });
  const port = freePort();
  const env = {
    XDG_STATE_HOME: `${folder.path}/state`,
    SERIAL_WEB: String(port),
    SERIAL_PORT: board.path,
    ...settings,
  };
  return {
    board,
    env,
    port,
    folder: folder.path,
    server: (clientName: string, options: ServerOptions = {}) =>
      startServer({ ...options, clientName, env: { ...env, ...options.env } }),
    start: (args: string[], options: CliOptions = {}) =>
      startCli(args, { ...options, env: { ...env, ...options.env } }),
    run: (args: string[], options: CliOptions = {}) =>
      runCli(args, { ...options, env: { ...env, ...options.env } }),
    async [Symbol.asyncDispose]() {
      await board.close();
      folder[Symbol.dispose]();
    },
  };
}

export function isLockFree(port: number): boolean {
  try {
    Deno.listen({ hostname: "127.0.0.1", port }).close();
    return true;
  } catch {
    return false;
  }
}

/** Whether another program can open the port and lock it, as a terminal program does. */
export async function isPortFree({ path }: Pty): Promise<boolean> {
  const flock = new Deno.Command("flock", { args: ["--nonblock", path, "true"] });
  return (await flock.output()).success;
}

/** The viewer's address and token, from any text that holds its link. */
export function linkIn(text: string) {
  const [url, origin, token] = /(http:\/\/127\.0\.0\.1:\d+)\/#token=([\w-]+)/.exec(text)!;
  const api = (path: string, method = "GET") =>
    fetch(`${origin}/api/${path}`, { method, headers: { authorization: `Bearer ${token}` } });
  return { url, origin, token, api };
}

/** The MCP messages that begin a session and then make these calls, for a test of raw stdio. */
export function mcpSession(...calls: [name: string, args?: object][]): string {
  const clientInfo = { name: "raw-client", version: "1" };
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo };
  return rpc({ id: 0, method: "initialize", params: hello }) +
    rpc({ method: "notifications/initialized" }) +
    calls.map(([name, args], index) => mcpCall(index + 1, name, args)).join("");
}

export function mcpCall(id: number, name: string, args: object = {}): string {
  return rpc({ id, method: "tools/call", params: { name, arguments: args } });
}

function rpc(message: object): string {
  return `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
}
