/** Real software on pseudo-terminals: U-Boot and Cortex-M firmware in QEMU, busybox, MicroPython. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { eventually } from "./eventually.ts";
import { findProgram } from "./programs.ts";
import { scratchFolder } from "./scratch.ts";
import { ARM, outputOf } from "./toolchain.ts";

const U_BOOT_IMAGE = "/usr/lib/u-boot/qemu_arm/u-boot.bin";

export const U_BOOT_NEEDS = ["qemu-system-arm", "socat", U_BOOT_IMAGE];
export const CORTEX_M_NEEDS = ["qemu-system-arm", "socat", "arm-none-eabi-gcc"];
export const SHELL_NEEDS = ["socat", "busybox"];
export const MICROPYTHON_NEEDS = ["socat", "micropython"];

export const CORTEX_M_SOURCE = fileURLToPath(new URL("./cortex-m/main.c", import.meta.url));

function processGroup() {
  const folder = scratchFolder();
  const children: Deno.ChildProcess[] = [];
  const path = join(folder.path, "port");
  return {
    folder: folder.path,
    path,
    start(program: string, args: string[], options: Deno.CommandOptions = {}) {
      const quiet = { stdin: "null", stdout: "null", stderr: "null" } as const;
      children.push(new Deno.Command(program, { args, ...quiet, ...options }).spawn());
    },
    ready: () => eventually(() => existsSync(path)),
    async [Symbol.asyncDispose]() {
      await Promise.all(children.map((child) => {
        try {
          child.kill("SIGKILL");
        } catch { /* It has ended by itself. */ }
        return child.status;
      }));
      folder[Symbol.dispose]();
    },
  };
}

/** The machine stands still until `powerOn`, so that no output comes before the port is open. */
async function startQemu(group: ReturnType<typeof processGroup>, machine: string[]) {
  const [monitor, serial] = ["monitor", "serial"].map((name) => join(group.folder, name));
  group.start("qemu-system-arm", [
    ...machine,
    ..."-display none -nic none -S -serial chardev:c".split(" "),
    ...["-monitor", `unix:${monitor},server=on,wait=off`],
    ...["-chardev", `socket,id=c,path=${serial},server=on,wait=on`],
  ]);
  group.start("socat", [
    `PTY,link=${group.path},raw,echo=0`,
    `UNIX-CONNECT:${serial},retry=400,interval=0.05`,
  ]);
  await group.ready();
  const connection = await eventually(() => Deno.connect({ transport: "unix", path: monitor }));
  const tell = async (command: string) =>
    void await connection.write(new TextEncoder().encode(`${command}\n`));
  return {
    path: group.path,
    powerOn: () => tell("cont"),
    pressReset: () => tell("system_reset"),
    async [Symbol.asyncDispose]() {
      connection.close();
      await group[Symbol.asyncDispose]();
    },
  };
}

export function startUBoot() {
  return startQemu(processGroup(), ["-M", "virt", "-m", "128", "-bios", U_BOOT_IMAGE]);
}

/** Its commands are `help`, `version`, `crash`, `spam N` and `reboot`. */
export async function startCortexM() {
  const group = processGroup();
  const elf = join(group.folder, "fw.elf");
  const script = CORTEX_M_SOURCE.replace("main.c", "link.ld");
  const flags = [...ARM.flags, "-g", "-O1", "-ffreestanding", "-nostdlib", "-T", script];
  await outputOf(`${ARM.prefix}gcc`, [...flags, CORTEX_M_SOURCE, "-o", elf]);
  return { ...await startQemu(group, ["-M", "mps2-an385", "-kernel", elf]), elf };
}

/** A program of this machine on a terminal of its own, at home in a scratch folder. */
async function startProgram(command: string, env: Record<string, string> = {}) {
  const group = processGroup();
  group.start("socat", [
    `PTY,link=${group.path},raw,echo=0`,
    `EXEC:${command},pty,setsid,ctty,stderr,sane`,
  ], {
    cwd: group.folder,
    clearEnv: true,
    env: { PATH: "/usr/bin:/bin", HOME: group.folder, TERM: "vt100", ...env },
  });
  await group.ready();
  return group;
}

/** A real shell. Its prompt is `board# `. */
export function startShell() {
  return startProgram("busybox sh -i", { PS1: "board# " });
}

/** MicroPython's Unix port. Its prompt is `>>> `, and its files are in `folder`. */
export function startMicroPython() {
  return startProgram(findProgram("micropython")!);
}
