/** Finding out which line end a board takes, by what it does with the first one. */
import type { PortLog } from "../../log/port_log.ts";
import type { ConsolePort } from "../console_port.ts";
import type { Echo } from "../echo.ts";
import { PYTHON_PROMPT } from "../prompts.ts";
import type { Typist } from "./typist.ts";

/**
 * A board that has echoed the text and then stays this silent has ignored the LF. A shell that is
 * not Python gets longer, since some print nothing until they have done their work.
 */
export const IGNORED_LF_MS = { usual: 250, shell: 800 };
/** An echo that has begun may pause this long between two characters. */
export const SLOW_ECHO_MS = 1000;
/** An answer this soon after a line end was caused by it. */
const PROMPT_ANSWER_MS = 100;

/** Adds the LF for a modem that does not answer the CR alone. */
export async function addFeedIfAwaited(
  { dialogue }: ConsolePort,
  typist: Typist,
  patienceMs: number,
): Promise<void> {
  const hasAnswered = (): boolean => dialogue.exchange.owed === 0 || dialogue.promptIsBack;
  if (dialogue.modemEnd === "cr") return;
  if (await typist.until(hasAnswered, dialogue.modemEnd < patienceMs ? patienceMs : 0)) {
    dialogue.modemEnd = "cr";
    return;
  }
  await typist.type("\n");
  if (await typist.until(hasAnswered, PROMPT_ANSWER_MS)) dialogue.modemEnd = patienceMs;
}

/** Adds a CR for a board that has echoed the text and done nothing about the LF. */
export async function addReturnIfIgnored(
  { log, dialogue, sentText }: ConsolePort,
  typist: Typist,
  { echo, lineAtEnd, waitMs }: { echo: Echo; lineAtEnd: number; waitMs: number },
): Promise<void> {
  // With nothing to echo, a board that ignores LF looks like one that is merely slow.
  if (echo.text === "") return;
  // Log lines may redraw the typed line, so only the end of the echo shows that LF was taken.
  const progress = (): number =>
    echo.seen ? echo.text.length : echo.progressIn(log.unfinished, dialogue.prompts.all);
  const settled = (): boolean =>
    echo.seen ? !onlyEchoedFeed(log, echo) : dialogue.promptIsBack || progress() < 0 ||
      (log.last > lineAtEnd && progress() === 0);
  const lagMs = (): number => performance.now() - typist.lastSentAt;
  for (let shown = progress(); !settled() && shown < echo.text.length; shown = progress()) {
    const ms = Math.min(shown > 0 ? SLOW_ECHO_MS : IGNORED_LF_MS.usual, waitMs - lagMs());
    if (!await typist.until(() => settled() || progress() > shown, ms)) return;
  }
  const { usual, shell } = IGNORED_LF_MS;
  const isShell = echo.prompt !== "" && echo.prompt !== PYTHON_PROMPT;
  const patienceMs = lagMs() + (isShell ? Math.max(usual, Math.min(shell, waitMs / 2)) : usual);
  const leftMs = waitMs - lagMs();
  await typist.until(settled, Math.min(patienceMs, leftMs));
  if (settled() || progress() < echo.text.length || leftMs < patienceMs) return;
  // The CR would also run earlier lines that the board has joined to this one.
  if (sentText.joinsIntoRisk("\r")) return;
  const before = log.raw.end;
  await typist.type("\r", () => echo.seen || dialogue.awaitAnswer());
  // A board that echoed the LF may have taken it and be slow, so it must show that CR works.
  if (!echo.seen || await typist.until(() => log.raw.end > before + 2, usual)) {
    dialogue.lineFeed = "ignored";
  }
}

/** A console that ends a line prints CRLF. One that only echoes each byte gives the LF alone. */
function onlyEchoedFeed({ raw }: PortLog, { text }: Echo): boolean {
  const tail = raw.tail(512);
  const endsLinesWithFeed = /[^\r]\n/.test(tail.slice(0, -1)) && !tail.includes("\r\n");
  return tail.endsWith(`${text.slice(-16)}\n`) && !endsLinesWithFeed;
}
