import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { SerialPortInfo } from "../../../lib/serial/serial_like.ts";
import { eventually } from "../eventually.ts";
import { openPty, type Pty } from "../pty.ts";
import { scratchFolder } from "../scratch.ts";
import { baseEnv, freePort, type ServerOptions, startServer, type TestServer } from "../server.ts";

const ENTRY = fileURLToPath(new URL("./fake_usb_main.ts", import.meta.url));
const DENO_ARGS = ["run", "-A", "--v8-flags=--expose-gc", ENTRY];

export type Device = Omit<SerialPortInfo, "path">;

export const CP2102 = { usbVendorId: 0x10c4, usbProductId: 0xea60 };
export const ESP32_S3 = { usbVendorId: 0x303a, usbProductId: 0x1001 };
export const LEONARDO = { usbVendorId: 0x2341, usbProductId: 0x8036 };

export type FakeUsb = ReturnType<typeof fakeUsb>;

/** A USB bus of pseudo-terminals, for `await using`. Its servers list no port of this machine. */
export function fakeUsb() {
  const folder = scratchFolder();
  const listed = new Map<string, SerialPortInfo>();
  const ptys = new Set<Pty>();
  const pathOf = (name: string) => join(folder.path, name);
  const env = {
    FAKE_USB: folder.path,
    XDG_STATE_HOME: pathOf("state"),
    SERIAL_WEB: String(freePort()),
    SERIAL_HOTPLUG: "0.05",
  };
  function publish() {
    Deno.writeTextFileSync(pathOf("next.json"), JSON.stringify([...listed.values()]));
    Deno.renameSync(pathOf("next.json"), pathOf("listing.json"));
  }
  publish();
  Deno.writeTextFileSync(pathOf("tries.log"), "");

  /** Without a device the terminal is not listed, like an emulator's. */
  function plug(name: string, device?: Device) {
    const pty = openPty({ link: pathOf(name) });
    const info = { path: pty.path };
    ptys.add(pty);
    function list(details: Device) {
      listed.set(pty.path, Object.assign(info, details));
      publish();
    }
    if (device) list(device);
    function unlist() {
      if (listed.get(pty.path) === info) listed.delete(pty.path);
      publish();
    }
    async function unplug() {
      unlist();
      ptys.delete(pty);
      await pty.close();
    }
    return { ...pty, node: Deno.realPathSync(pty.path), list, unlist, unplug };
  }

  /** Starts a subcommand, or a bare server, beside this bus's servers. */
  function spawn(args: string[], settings: Record<string, string> = {}) {
    return new Deno.Command(Deno.execPath(), {
      args: [...DENO_ARGS, ...args],
      env: { ...baseEnv(), ...env, ...settings },
      clearEnv: true,
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
  }

  return {
    pathOf,
    plug,
    spawn,
    async run(args: string[], settings: Record<string, string> = {}) {
      const child = spawn(args, settings);
      await child.stdin.close();
      const { code, stdout, stderr } = await child.output();
      return { code, text: new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr) };
    },
    /** They share one lock and one state folder. */
    start: (settings: Record<string, string> = {}, options: ServerOptions = {}) =>
      startServer({ denoArgs: DENO_ARGS, ...options, env: { ...env, ...settings } }),
    async liveBytesOf({ pid }: TestServer) {
      Deno.writeTextFileSync(pathOf("memory"), "");
      Deno.kill(pid, "SIGUSR2");
      return Number(await eventually(() => Deno.readTextFileSync(pathOf("memory")) || false));
    },
    /** The name of the port in each attempt to open one. */
    tries: () =>
      Deno.readTextFileSync(pathOf("tries.log")).split("\n").slice(0, -1)
        .map((path) => basename(path)),
    async [Symbol.asyncDispose]() {
      await Promise.all([...ptys].map((pty) => pty.close()));
      folder[Symbol.dispose]();
    },
  };
}

/** Polls the status of all ports, which opens nothing sooner than a scan would, until it fits. */
export function statusShows(server: TestServer, pattern: RegExp) {
  return eventually(async () => {
    const { text } = await server.ok("get_serial_status");
    assert.match(text, pattern);
    return text;
  });
}

/** Waits for text on a port, however often the port goes away before that. */
export function heard(server: TestServer, pattern: string, port?: string) {
  return eventually(async () => {
    const answer = await server.ok("wait_for_output", { port, patterns: [pattern] });
    assert.equal(answer.ended, "match", answer.text);
    return answer;
  });
}

/** The pseudo-terminals that a process has open. */
export function terminalsOf(pid: number) {
  return descriptorsOf(pid).filter((target) => target.startsWith("/dev/pts/"));
}

/** Without stdin, of which Deno has a second descriptor only some of the time. */
export function descriptorsOf(pid: number) {
  const stdin = Deno.readLinkSync(`/proc/${pid}/fd/0`);
  return [...Deno.readDirSync(`/proc/${pid}/fd`)].flatMap(({ name }) => {
    try {
      return Deno.readLinkSync(`/proc/${pid}/fd/${name}`);
    } catch {
      return [];
    }
  }).filter((target) => target !== stdin);
}
