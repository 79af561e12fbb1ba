import { checkpointOf, FLASHED } from "../analysis/timeline.ts";
import type { RpcContext } from "../common/rpc.ts";
import { escapeControls } from "../common/text.ts";
import type { Board } from "../ports/board.ts";
import { lend } from "../ports/loan.ts";
import type { PortRegistry } from "../ports/port_registry.ts";
import { awaitBoot, type BootLog, type BootWait } from "./boot.ts";
import type { Intent } from "./intent.ts";

/** The name of its operation. */
export const FLASH = "flash";

export interface FlasherResult {
  status: { success: boolean; code: number; signal: string | null };
  /** The end of its output. */
  lines: string[];
  totalLines: number;
}

/** A command line. One from the project file runs in that file's `folder`. */
export interface Program {
  words: string[];
  folder?: string;
}

/** Starts programs, in the session's own process. */
export interface Programs {
  /** Runs a flasher to its end or its cancel, and emits its progress. */
  runFlasher(command: Program, context: RpcContext<string>): Promise<FlasherResult>;
}

export interface FlashOutcome extends FlasherResult {
  /** Absent if the flasher failed, or the port is to stay closed. */
  boot?: BootLog;
  cancelled: boolean;
  /** The line before the loan, and how many gaps the log had until then. */
  before: { line: number; gaps: number };
  marker: number;
}

export function withPort(command: readonly string[], path: string): string[] {
  return command.map((word) => word.replaceAll("{port}", () => path));
}

export function flashIntent(
  registry: PortRegistry,
  board: Board,
  { template, programs, wait }: { template: Program; programs: Programs; wait: BootWait },
): Intent<FlashOutcome> {
  const { path, log, capture } = board;
  const command = withPort(template.words, path);
  const source = template.folder ? " It comes from the project file." : "";
  return {
    question: `flash the board by running ${escapeControls(JSON.stringify(command))}?${source}`,
    risk: "it replaces the firmware",
    async commit(operation): Promise<FlashOutcome> {
      const { signal } = operation;
      const before = { line: log.last, gaps: capture.gaps.count };
      const takeBack = await lend(registry, board, "the flasher");
      if (board.path !== path) {
        await takeBack(false);
        throw new Error("Nothing was flashed: the board has moved to another path. Call again.");
      }
      const known = checkpointOf(log.timeline);
      const marker = log.mark("TX", `flash: ${command.join(" ")}`);
      const emit = (progress: string): void => void (operation.progress = progress);
      const run = { ...template, words: command };
      let hasFlashed = false;
      const flasher = await programs.runFlasher(run, { signal, emit }).then((result) => {
        // Before the port is back, so that the boot begins before the board's first line.
        hasFlashed = result.status.success;
        if (hasFlashed) log.mark("RST", FLASHED);
        return result;
      }).finally(() => takeBack(hasFlashed));
      const outcome = { ...flasher, cancelled: signal.aborted, before, marker };
      if (!flasher.status.success || board.state === "closed") return outcome;
      operation.progress = "waiting for the boot log";
      return { ...outcome, boot: await awaitBoot(board, { known, marker }, wait, signal) };
    },
  };
}
