import { eventually } from "./eventually.ts";
import { findProgram } from "./programs.ts";
import { scratchFolder } from "./scratch.ts";

/** A loopback port that nothing listens on. */
export function freeTcpPort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

/** Looks in the kernel's table, since a trial connection would open the device and eat its output. */
function isListening(port: number) {
  const address = `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  return Deno.readTextFileSync("/proc/net/tcp").includes(`${address} 00000000:0000 0A`);
}

/** Real ser2net in front of a device, for `await using`. `env` can preload the modem lines shim. */
export async function startSer2net(
  device: string,
  scheme: "tcp" | "rfc2217",
  env: Record<string, string> = {},
) {
  const folder = scratchFolder();
  const port = freeTcpPort();
  const config = `${folder.path}/ser2net.yaml`;
  Deno.writeTextFileSync(
    config,
    [
      "connection: &board",
      `  accepter: ${scheme === "rfc2217" ? "telnet(rfc2217)," : ""}tcp,127.0.0.1,${port}`,
      `  connector: serialdev(nouucplock),${device},9600n81,local`,
      "  options:",
      "    chardelay: false",
      "    kickolduser: true",
      "",
    ].join("\n"),
  );
  let child: Deno.ChildProcess | undefined;
  async function start() {
    const args = ["-n", "-c", config, "-P", `${folder.path}/pid`];
    child = new Deno.Command(findProgram("ser2net")!, { args, env, stdin: "null", stderr: "null" })
      .spawn();
    await eventually(() => isListening(port));
  }
  async function stop() {
    child?.kill("SIGKILL");
    await child?.status;
    child = undefined;
  }
  await start();
  return {
    url: `${scheme}://127.0.0.1:${port}`,
    start,
    stop,
    async [Symbol.asyncDispose]() {
      await stop();
      folder[Symbol.dispose]();
    },
  };
}
