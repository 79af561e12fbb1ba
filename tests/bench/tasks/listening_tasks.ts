/** Tasks in which the agent answers from what the board has said by itself. */
import { join } from "node:path";
import { lazily } from "../../../lib/common/lazily.ts";
import { delay } from "../../../lib/common/time.ts";
import { buildFaultingFirmware } from "../../support/faults/faulting_firmware.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { startPlayer } from "../rig/boards.ts";
import { asSent, LAST_WORDS, routineLine, soakLines, THE_ERROR, writeLog } from "../rig/logs.ts";
import { pacedBoard, wireMs } from "../rig/paced_line.ts";
import { attempt, attemptWhile, holdsAll, launch, type Task } from "./task.ts";

const PERSON_MS = 500;
const BOOT_LOG = "pump-fw 2.4.1\r\nself test passed\r\npump ready\r\n";
const NIGHT_LINES = 100_000;

/** About a second and a half of a busy line. */
const soakAt = (baud: number, lineAt = routineLine) => asSent(soakLines(baud / 400, lineAt));

export const findError: Task = {
  name: "Find one error in a log",
  async run(server, baud) {
    await using board = pacedBoard(baud);
    await using session = await launch(server, board.path, baud);
    const log = soakAt(baud);
    return await attempt(session, async () => {
      return (await server.driver.findError(session, () => board.print(log))).includes(THE_ERROR);
    });
  },
  limit: (baud) => wireMs(soakAt(baud).length, baud),
};

function leakingLine(n: number) {
  return n % 4 === 2 ? `I (${n}) heap: free=${200_000 - 12 * n + n * 7919 % 200}` : routineLine(n);
}

export const findLeak: Task = {
  name: "Tell whether the heap leaks",
  async run(server, baud) {
    await using board = pacedBoard(baud);
    await using session = await launch(server, board.path, baud);
    const log = soakAt(baud, leakingLine);
    const values = log.match(/(?<=free=)\d+/g)!;
    return await attempt(session, async () => {
      const text = await server.driver.followValue(session, "free=", () => board.print(log));
      const hasTrend = /slope: -/.test(text) && text.includes(values[0]);
      return hasTrend || holdsAll(text, values);
    });
  },
  limit: (baud) => wireMs(soakAt(baud, leakingLine).length, baud),
};

/** What real firmware printed in QEMU, and gdb's frames for it. */
const fault = lazily(async () => {
  using firmware = await buildFaultingFirmware("Cortex-M3", "-O2");
  const scenario = "after a call that has returned";
  const dump = await firmware.dumpOf(scenario);
  const frames = await firmware.gdbChainOf(scenario, dump);
  return { dump, frames, elf: Deno.readFileSync(firmware.elf) };
});

export const findCallChain: Task = {
  name: "Give the true call chain of a fault",
  async run(server, baud) {
    const { dump, frames, elf } = await fault();
    using folder = scratchFolder();
    const path = join(folder.path, "fw.elf");
    Deno.writeFileSync(path, elf);
    await using board = pacedBoard(baud);
    await using session = await launch(server, board.path, baud, { SERIAL_ELF: path });
    const chain = new RegExp(frames.map((frame) => frame.replace(" ", " .*")).join("\\b[^]*"));
    return await attemptWhile(session, () => board.print(dump), async () => {
      const text = await server.driver.awaitCrash(session, "halted.");
      return frames.length > 1 && chain.test(text) && !text.includes("stale_");
    });
  },
  limit: async (baud) => wireMs((await fault()).dump.length, baud),
};

export const followReplug: Task = {
  name: "Follow a replug",
  async run(server, baud) {
    using folder = scratchFolder();
    const link = join(folder.path, "port");
    await using boards = new AsyncDisposableStack();
    const first = boards.use(pacedBoard(baud, link));
    await using session = await launch(server, link, baud);
    const replugged = Promise.withResolvers<void>();
    async function replug() {
      await first[Symbol.asyncDispose]();
      await delay(PERSON_MS);
      const second = boards.use(pacedBoard(baud, link));
      await delay(PERSON_MS);
      await second.print(BOOT_LOG);
      replugged.resolve();
    }
    return await attemptWhile(session, replug, async () => {
      const text = await server.driver.followReplug(session, "pump ready", replugged.promise);
      return text.includes("pump-fw 2.4.1");
    });
  },
  limit: (baud) => 2 * PERSON_MS + wireMs(BOOT_LOG.length, baud),
};

/** The night is played unpaced, to a server that has ended before the question is asked. */
export const readLastNight: Task = {
  name: "Say what went wrong last night",
  async run(server, baud) {
    using log = writeLog(soakLines(NIGHT_LINES));
    using state = scratchFolder();
    const settings = { XDG_STATE_HOME: state.path };
    await using board = await startPlayer();
    const from = new Date().toISOString();
    {
      await using night = await launch(server, board.path, baud, settings);
      await server.driver.open(night);
      await board.play(log.path);
      await server.driver.waitFor(night, LAST_WORDS);
    }
    const span = { from, to: new Date().toISOString() };
    await using session = await launch(server, board.path, baud, settings);
    return await attempt(
      session,
      async () => (await server.driver.reviewSpan(session, span)).includes(THE_ERROR),
    );
  },
};
