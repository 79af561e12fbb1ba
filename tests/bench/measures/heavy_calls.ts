import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { buildLargeElf } from "../../support/large_elf.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { ARM, programsOf } from "../../support/toolchain.ts";
import type { Measure } from "../contenders.ts";
import { routineLine } from "../rig/logs.ts";
import { startSession, UARTLENS } from "../rig/session.ts";

const PACED_WRITER = fileURLToPath(new URL("../rig/paced_writer.ts", import.meta.url));
const BAUD = 3_000_000;
const LINES = 100_000;
const REPEATS = 3;

async function startWriter(link: string) {
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", PACED_WRITER, link, String(BAUD)],
    stdin: "piped",
    stdout: "piped",
    env: { NO_COLOR: "1" },
  }).spawn();
  const orders = child.stdin.getWriter();
  const reports = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  await reports.read();
  return {
    async during(work: () => Promise<unknown>) {
      await orders.write(Uint8Array.of(10));
      await delay(300);
      await work();
      await orders.write(Uint8Array.of(10));
      const [written, dropped] = (await reports.read()).value!.split(" ").map(Number);
      return { written, dropped };
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await child.status;
    },
  };
}

export const heavyCalls: Measure = {
  needs: programsOf(ARM),
  async run(report) {
    using folder = scratchFolder();
    const { path: elf } = await buildLargeElf(folder.path);
    const text = "*** HardFault ***\nPC=0x08000100 LR=0x08000201";
    const protocol = "{fields: [{name: value, type: u8, repeat: rest}]}";
    const calls: Record<string, [string, object]> = {
      "50,000 recent lines": ["get_recent_logs", { lines: 50_000 }],
      "a layout on 64 KB": ["parse_protocol", { hex: "5a".repeat(65_536), protocol }],
      "loading a 30 MB ELF": ["get_crash_report", { text, elf }],
      "a search for `(.*)timeout(.*)`": ["query_serial_logs", { pattern: "(.*)timeout(.*)" }],
    };
    for (const [index, [name, [tool, args]]] of Object.entries(calls).entries()) {
      const fast = join(folder.path, `fast${index}`);
      await using writer = await startWriter(fast);
      await using other = openPty();
      await using session = await startSession(UARTLENS, `${fast},${other.path}`, {
        SERIAL_FILE_ROOTS: folder.path,
      });
      const linesOn = async (port: string) =>
        Number(/lines: (\d+)/.exec(await session.call("get_serial_status", { port }))![1]);
      await linesOn(fast);
      await other.write(Array.from({ length: LINES }, (_, n) => `${routineLine(n)}\n`).join(""));
      await eventually(async () => await linesOn(other.path) === LINES);
      const port = tool === "parse_protocol" ? undefined : other.path;
      const { written, dropped } = await writer.during(async () => {
        for (let count = 0; count < REPEATS; count++) await session.call(tool, { ...args, port });
      });
      await delay(300);
      const lost = dropped + written - await linesOn(fast);
      report.alone(`Lines lost at 3 Mbaud with a 4 KB driver, during ${name}`, "", [lost], {
        text: "none",
        isMet: (count) => count === 0,
      });
    }
  },
};
