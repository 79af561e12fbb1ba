import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchFolder } from "../scratch.ts";

export interface LineEvent {
  /** Milliseconds since 1970. */
  time: number;
  /** The `/dev/pts/N` that it happened on. */
  node: string;
  /** `D1R0` for a write of the lines, `B1` or `B0` for a break request. */
  step: string;
}

/**
 * Builds the shim (needs gcc), for `using`. A process started with `env` finds modem lines on its
 * pseudo-terminals. Every request is logged, so each open shows as one `D1R1`.
 */
export async function modemLines() {
  const folder = scratchFolder();
  const library = join(folder.path, "modem_lines.so");
  const log = join(folder.path, "lines.log");
  const source = fileURLToPath(new URL("./modem_lines.c", import.meta.url));
  const args = ["-shared", "-fPIC", "-o", library, source];
  const { success, stderr } = await new Deno.Command("gcc", { args }).output();
  if (!success) throw new Error(new TextDecoder().decode(stderr));
  const clear = () => Deno.writeTextFileSync(log, "");
  clear();

  const events = (): LineEvent[] =>
    Deno.readTextFileSync(log).split("\n").slice(0, -1).map((row) => {
      const [time, node, kind, dtr, rts, inBreak] = row.split(" ");
      return {
        time: Number(time),
        node,
        step: kind === "break" ? `B${inBreak}` : `D${dtr}R${rts}`,
      };
    });
  return {
    env: { LD_PRELOAD: library, MODEM_LINES_LOG: log },
    events,
    steps: () => events().map(({ step }) => step),
    clear,
    [Symbol.dispose]: folder[Symbol.dispose],
  };
}
