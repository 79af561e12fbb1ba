/** Debian's kernel in QEMU, with an emulated FT232 on `ftdi_sio` and a USB gadget on `cdc_acm`. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { MAIN, startServer } from "../../support/server.ts";
import { outputOf } from "../../support/toolchain.ts";
import { CHECKOUT, makeDenoCache } from "../deno_cache.ts";
import { download } from "../download.ts";

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));
const KERNEL = await download("linux-image", "sh", [beside("get-kernel")]);
export const GUEST_NEEDS = ["qemu-system-x86_64", "busybox", "cpio", "depmod", "socat", KERNEL];
/** It only stops a hang: without hardware help the guest is many times slower than its host. */
export const PATIENCE_MS = 240_000;
const GADGET = "/sys/kernel/config/usb_gadget/board";
const SET_MODEM_LINES = /got control 0x4001, value 0x(\w+)/g;

/** One of QEMU's sockets, with all that has come from it. */
async function connect(path: string, onText: (text: string) => void = () => {}) {
  const conn = await eventually(() => Deno.connect({ transport: "unix", path }), PATIENCE_MS);
  const end = {
    heard: "",
    close: () => conn.close(),
    say: (text: string) => conn.write(new TextEncoder().encode(text)).catch(() => {}),
  };
  conn.readable.pipeThrough(new TextDecoderStream()).pipeTo(
    new WritableStream({ write: (text) => (end.heard += text, onText(text)) }),
  ).catch(() => {});
  return end;
}

export async function startGuest() {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(scratchFolder());
  const file = (name: string) => join(folder.path, name);
  await outputOf("sh", [beside("build"), folder.path, KERNEL, Deno.execPath()]);
  const { npmCache } = await makeDenoCache(file("cache"));
  // Each has the same path in the guest, so that what Deno has compiled here serves there.
  const shares = [CHECKOUT, npmCache, file("cache")];
  const qemu = new Deno.Command("qemu-system-x86_64", {
    args: [
      ..."-accel tcg -cpu max -m 2048 -display none -nic none -no-reboot".split(" "),
      ...["-kernel", file("vmlinuz"), "-initrd", file("initrd")],
      ...[
        "-append",
        "console=ttyS0 quiet no_timer_check panic=1",
        "-serial",
        `file:${file("log")}`,
      ],
      ...["-monitor", `unix:${file("monitor")},server=on,wait=off`],
      ...["-device", "qemu-xhci", "-device", "virtio-serial"],
      ...["shell", "root", "user"].flatMap((name) => [
        ...["-chardev", `socket,id=${name},path=${file(name)},server=on,wait=off`],
        ...["-device", `virtserialport,chardev=${name},name=${name}`],
      ]),
      ...shares.flatMap((path, index) => [
        "-virtfs",
        `local,path=${path},mount_tag=share${index},security_model=none,readonly=on`,
      ]),
      ...["-trace", "usb_serial_handle_control", "-D", file("trace")],
    ],
    stdin: "null",
  }).spawn();
  let hasEnded = false;
  qemu.status.then(() => hasEnded = true);
  stack.defer(async () => {
    if (!hasEnded) qemu.kill("SIGKILL");
    await qemu.status;
  });
  const [monitor, shell] = await Promise.all([connect(file("monitor")), connect(file("shell"))]);

  /** Runs a command as root, and gives its output. */
  async function run(command: string) {
    shell.heard = "";
    await shell.say(`{ ${command}\n}; echo "status=$?."\n`);
    await eventually(() => hasEnded || /status=\d+\./.test(shell.heard), PATIENCE_MS);
    assert.match(
      shell.heard,
      /status=0\./,
      `${command}\n${shell.heard}\n${Deno.readTextFileSync(file("log"))}`,
    );
    return shell.heard.replace(/status=0\.\n?/, "");
  }

  // What is sent before the guest has opened its end is lost.
  await eventually(async () => {
    if (hasEnded || shell.heard.includes("up")) return;
    await shell.say("echo up\n");
    await delay(500);
    return false;
  }, PATIENCE_MS);
  for (const [index, path] of shares.entries()) {
    await run(
      `mkdir -p '${path}' && mount -t 9p -o trans=virtio,cache=loose,msize=512000 share${index} '${path}'`,
    );
  }
  await run(
    `mkdir ${GADGET} && cd ${GADGET} && mkdir strings/0x409 configs/c.1 functions/acm.0 && ` +
      "ln -s functions/acm.0 configs/c.1/ && cd /tmp",
  );

  let wires = 0;
  const cleanUp = stack.move();
  return {
    run,
    /** The server with no `SERIAL_PORT`. Each account can run one, once. */
    async serve(account: "root" | "user") {
      const registry = Deno.env.get("NPM_CONFIG_REGISTRY");
      const settings = [
        `DENO_DIR=${file("cache")} XDG_STATE_HOME=/tmp/${account} SERIAL_WRITE_CONFIRM=off`,
        `SERIAL_WEB=${account === "root" ? 4001 : 4002}`,
        registry ? `NPM_CONFIG_REGISTRY=${registry}` : "",
      ].join(" ");
      const program = `${settings} deno run -A --cached-only ${MAIN} 2>/tmp/${account}.log; echo`;
      // The port reads as ended whenever no client is connected, and the server must not see that.
      const input = "while :; do cat <&3; sleep 0.2; done";
      await run(
        `exec 3<>/dev/${account}; ${input} | su ${account} -c '${program}' >&3 & exec 3>&-`,
      );
      // The SDK's client would give a slow start only a minute.
      const probe = await connect(file(account));
      await probe.say('{"jsonrpc":"2.0","id":"up","method":"ping"}\n');
      await eventually(() => probe.heard.endsWith("\n"), PATIENCE_MS);
      assert.match(probe.heard, /"result"/, await run(`cat /tmp/${account}.log`));
      probe.close();
      const socat = `exec socat - UNIX-CONNECT:${file(account)}`;
      return await startServer({ launcher: ["sh", "-c", socat] });
    },
    /** An FT232 in a socket, with a board that answers `x` with `got x`. */
    async plugFtdi(serial: string, socket: number) {
      const id = `wire${++wires}`;
      await monitor.say(`chardev-add socket,id=${id},path=${file(id)},server=on,wait=off\n`);
      let typed = "";
      const board = await connect(file(id), (text) => {
        const lines = (typed + text).split("\n");
        typed = lines.pop()!;
        for (const line of lines) board.say(`got ${line.trim()}\r\n`);
      });
      await monitor.say(
        `device_add usb-serial,id=${id},chardev=${id},serial=${serial},port=${socket}\n`,
      );
      return Object.assign(board, { unplug: () => monitor.say(`device_del ${id}\n`) });
    },
    /** The board's end is `/dev/ttyGS0`. */
    plugAcm: (vendor: string, product: string) =>
      run(
        `echo 0x${vendor} >${GADGET}/idVendor && echo 0x${product} >${GADGET}/idProduct && ` +
          `echo ACM77 >${GADGET}/strings/0x409/serialnumber && echo dummy_udc.0 >${GADGET}/UDC`,
      ),
    unplugAcm: () => run(`echo >${GADGET}/UDC`),
    /** Each state of DTR and RTS that the FT232s have been asked for, as `D1R0`. */
    lineChanges: () =>
      [...Deno.readTextFileSync(file("trace")).matchAll(SET_MODEM_LINES)].map(([, hex]) => {
        const value = parseInt(hex, 16);
        return (value & 0x100 ? `D${value & 1}` : "") + (value & 0x200 ? `R${value >> 1 & 1}` : "");
      }),
    [Symbol.asyncDispose]: () => cleanUp.disposeAsync(),
  };
}
