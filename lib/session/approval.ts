import { messageOf } from "../common/errors.ts";
import { NO_CONTEXT } from "../common/rpc.ts";
import { escapeControls } from "../common/text.ts";
import { nextEvent } from "../common/waiting.ts";
import type { Intent } from "../operations/intent.ts";
import type { Call } from "./call.ts";
import type { Approval } from "./client.ts";
import type { Question } from "./person/messages.ts";
import type { Session } from "./session.ts";

/** No person reads a question this fast. */
const HASTY_ANSWER_MS = 300;

interface Request extends Pick<Intent<unknown>, "question" | "risk"> {
  grantable?: boolean;
}

/** An answer, or why nobody can be asked. */
type Outcome = { answer: Approval; hasty?: boolean } | { failure: string };

/**
 * Asks in the client and in the person's tabs, and the first answer wins. Resolves only on an
 * explicit yes that comes in time, with how far that yes reaches.
 */
export async function getApproval(
  call: Call,
  label: string,
  { question: text, risk, grantable = false }: Request,
  withdrawals: AbortSignal[] = [],
): Promise<"once" | "session"> {
  const { session } = call;
  const port = escapeControls(label);
  const limitMs = Math.floor(
    Math.min(session.environment.limits.questionMs, Math.max(0, call.remainingMs - 1000)),
  );
  const timeUp = AbortSignal.timeout(limitMs);
  const answered = new AbortController();
  const signals = [call.signal, timeUp, ...withdrawals];
  const over = AbortSignal.any([answered.signal, ...signals]);
  const { author } = session;
  const question = { port, author, text, risk, grantable, until: Date.now() + limitMs };
  call.progress = () => "waiting for approval";
  let outcome: Outcome | undefined;
  await nextEvent((wake) => {
    const settle = (first: Outcome | undefined): void => {
      if (first && (outcome ??= first)) wake();
    };
    session.hosting?.person.ask(question, over).then((answer) => settle({ answer }));
    askClient(session, question, over).then(settle);
  }, { signals });
  const isWithdrawn = over.aborted;
  answered.abort();
  if (isWithdrawn || !outcome) {
    const cause = timeUp.aborted
      ? `no answer within ${Math.round(limitMs / 1000)} s`
      : "the board reconnected, or the call was cancelled";
    throw new Error(
      `${port}  not sent: the question was withdrawn (${cause}). Check with the person before you ask again.`,
    );
  }
  if ("failure" in outcome) throw new Error(`${port}  not sent: ${outcome.failure}`);
  if (outcome.answer === "approved") return "once";
  if (outcome.answer === "granted") return grantable ? "session" : "once";
  const doubt = " The answer came at once, so the client may not have asked.";
  throw new Error(
    `${port}  declined: nothing was sent. Do not retry; ask the person what to do.` +
      (outcome.hasty ? doubt + adviceFor(session) : ""),
  );
}

/**
 * An agent can edit the project file, so what that runs or connects to needs a yes for its exact
 * `text`, whatever `SERIAL_WRITE_CONFIRM` says.
 */
export async function confirmOnce(
  call: Call,
  text: string,
  label: string,
  { question, risk }: Request,
): Promise<void> {
  const { client } = call.session;
  if (await client.isConfirmed(text, NO_CONTEXT)) return;
  await getApproval(call, label, { question, risk });
  await client.noteConfirmed(text, NO_CONTEXT);
}

/** Undefined when the question is left to the person's tabs. */
async function askClient(
  session: Session,
  { port, text, risk }: Question,
  over: AbortSignal,
): Promise<Outcome | undefined> {
  const { client, hosting } = session;
  const asked = performance.now();
  let cause = "this client cannot ask for approval";
  try {
    const message = `${port}: ${text}${risk ? `\nRisky: ${risk}.` : ""}`;
    const answer = await client.ask(message, { ...NO_CONTEXT, signal: over });
    const hasty = performance.now() - asked < HASTY_ANSWER_MS;
    // A client that runs with no screen closes every form unseen.
    if (answer === "dismissed" && hasty && hosting?.person.hasTab) return undefined;
    if (answer !== "unsupported") return { answer, hasty };
  } catch (error) {
    cause = `asking for approval failed (${escapeControls(messageOf(error))})`;
  }
  if (over.aborted) return undefined;
  if (!hosting?.person.newLink) {
    return {
      failure: `${cause}, and SERIAL_WEB is off. Ask the person to turn it on.${
        adviceFor(session)
      }`,
    };
  }
  return await hosting.person.openTab(client).then(() => undefined, (error) => ({
    failure: `${cause}, and no browser opened (${escapeControls(messageOf(error))}). Ask the ` +
      "person to run `uartlens view` and open its link; then call again, and they answer there." +
      adviceFor(session),
  }));
}

/** What the project file runs or connects to is asked about under any setting. */
function adviceFor({ settings }: Session): string {
  if (settings.writeConfirm === "off") return "";
  return " The person can set SERIAL_WRITE_CONFIRM=off to leave approval to the client.";
}

/** How a session's writes will be approved, for status. */
export async function describeApproval({ settings, client, hosting }: Session): Promise<string> {
  if (!settings.write) return "approval: none, every write is refused (SERIAL_WRITE is off)";
  if (settings.writeConfirm === "off") return "approval: left to the client";
  const writes = settings.writeConfirm === "all" ? "each write" : "each risky write";
  const { hasTab, newLink } = hosting?.person ?? {};
  if (await client.canAsk(undefined, NO_CONTEXT)) {
    return `approval: ${writes} asks in this client${hasTab ? " and in the viewer" : ""}`;
  }
  if (!newLink) return `approval: ${writes} fails, as this client cannot ask and SERIAL_WEB is off`;
  const tab = hasTab ? "is open" : "opens in the person's browser";
  return `approval: ${writes} asks in the viewer, which ${tab} (this client cannot ask)`;
}
