import { messageOf } from "../common/errors.ts";
import { NO_CONTEXT } from "../common/rpc.ts";
import { escapeControls } from "../common/text.ts";
import type { Intent } from "../operations/intent.ts";
import type { Call } from "./call.ts";

/** No person reads a question this fast. */
const HASTY_ANSWER_MS = 300;

/** Resolves only on an explicit yes that comes in time. */
export async function getApproval(
  call: Call,
  label: string,
  { question, risk }: Pick<Intent<unknown>, "question" | "risk">,
  withdrawals: AbortSignal[] = [],
): Promise<void> {
  const port = escapeControls(label);
  const limitMs = Math.min(
    call.session.environment.limits.questionMs,
    Math.max(0, call.remainingMs - 1000),
  );
  const timeUp = AbortSignal.timeout(Math.floor(limitMs));
  const open = AbortSignal.any([call.signal, timeUp, ...withdrawals]);
  const asked = performance.now();
  const message = `${port}: ${question}${risk ? `\nRisky: ${risk}.` : ""}`;
  call.progress = () => "waiting for approval";
  const answer = await call.session.client.ask(message, { ...NO_CONTEXT, signal: open }).catch((
    error,
  ) => ({
    failure: messageOf(error),
  }));
  if (open.aborted) {
    const cause = timeUp.aborted
      ? `no answer within ${Math.round(limitMs / 1000)} s`
      : "the board reconnected, or the call was cancelled";
    throw new Error(
      `${port}  not sent: the question was withdrawn (${cause}). Check with the person before you ask again.`,
    );
  }
  if (answer === "approved") return;
  const setting = "The person can set SERIAL_WRITE_CONFIRM=off to leave approval to the client.";
  if (answer === "declined") {
    const hasty = performance.now() - asked < HASTY_ANSWER_MS;
    throw new Error(
      `${port}  declined: nothing was sent. Do not retry; ask the person what to do.` +
        (hasty ? ` The answer came at once, so the client may not have asked. ${setting}` : ""),
    );
  }
  const cause = answer === "unsupported"
    ? "this client cannot ask for approval"
    : `asking for approval failed (${escapeControls(answer.failure)})`;
  throw new Error(`${port}  not sent: ${cause}. ${setting}`);
}
