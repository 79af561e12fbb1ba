import { encodeText } from "../common/encoding.ts";
import { byteLength, escapeControls, plural } from "../common/text.ts";
import { masked, splitAtSecrets } from "../log/capture/secrets.ts";
import type { ConsolePort } from "./console_port.ts";
import { escapeForPrintf, isAtLinuxEditor, withoutTabs } from "./linux_editor.ts";
import { PAGER, PYTHON_PROMPT } from "./prompts.ts";
import { AT_COMMAND, AT_RESULT, resultCodeFor, STARTS_DATA } from "./result_codes.ts";
import { dialectOf } from "./risk/judge_line.ts";
import { checkWriteSize } from "../serial/transmit.ts";
import { pendingQuery } from "./terminal_queries.ts";
import { secretsIn } from "./typed_secrets.ts";

export interface CommandText {
  command: string;
  eol?: string;
  exitCode?: boolean;
  /** The part of the command to mask, or `true` for all of it. */
  secret?: boolean | string;
  /** For a step that is planned before its turn: the board's present prompt is not its own. */
  isLater?: boolean;
  /** Those that the other steps of its script mark. */
  otherSecrets?: readonly string[];
  /** The port's line end when its script was approved, which a later setting must not change. */
  portWas?: Pick<ConsolePort, "eol">;
}

/** Exactly what a command will send. It is fixed before anyone is asked. */
export interface CommandPlan {
  /** As it was given. */
  command: string;
  lines: { text: string; eol: string }[];
  /** The lines go in through Python's paste mode. */
  paste: boolean;
  /** A CR follows if the board echoes the text and then ignores the LF. */
  mayAddReturn: boolean;
  /** An LF follows if a modem leaves the CR unanswered for this many milliseconds. */
  feedAfterMs?: number;
  /** The line that ends its answer, on a console with no prompt. */
  resultCode?: RegExp;
  /** What the shell prints before the exit code. */
  exitTag?: string;
  /** What to mask: its own secret and those sent before. */
  secrets: string[];
}

export const PASTE_MODE = { enter: "\x05", leave: "\x04" };

const LINE_ENDS: Record<string, string> = {
  lf: "\n",
  cr: "\r",
  crlf: "\r\n",
  none: "",
  "\\n": "\n",
  "\\r": "\r",
  "\\r\\n": "\r\n",
};
/** How long a modem gets to answer a CR alone. An LF that comes too soon would become data. */
const MODEM_MS = { setting: 400, data: 2000 };
const HERE_DOCUMENT = /<<-?\s*['"\\]?\w/;

export function parseEol(eol: string | undefined): string | undefined {
  if (eol === undefined || /^(\r?\n|\r|)$/.test(eol)) return eol;
  const name = eol.trim().toLowerCase();
  if (Object.hasOwn(LINE_ENDS, name)) return LINE_ENDS[name];
  throw new Error(`${JSON.stringify(eol)} is not a line end. Use lf, cr, crlf or none as eol.`);
}

/** A TAB that ends a command asks for completion. Any other is part of its text. */
export function hasInnerTab(command: string): boolean {
  return command.trimEnd().includes("\t");
}

/** `tag` keeps a plan that is made again to the bytes that were approved. */
export function planCommand(board: ConsolePort, request: CommandText, tag?: string): CommandPlan {
  const { command } = request;
  checkWriteSize(byteLength(command));
  // A character that cannot be sent must stop the command before its first half is typed.
  encodeText(command, board.log.encoding);
  const secrets = [
    ...secretsIn(command, request.secret, request.isLater ? undefined : board.log),
    ...request.otherSecrets ?? [],
    ...board.log.secrets.lasting,
  ];
  const texts = command.replace(/(?:\r?\n|\r)$/, "").split(/\r?\n|\r/);
  const { lineFeed, exchange, prompts } = board.dialogue;
  const isAt = texts.every((text) => AT_COMMAND.test(text.trim()));
  const data = request.isLater || isAt ? undefined : exchange.awaitsData;
  const isData = data === "bytes" || (data === "message" && command.endsWith("\x1a"));
  const isKey = /^[\x00-\x09\x0b\x0c\x0e-\x1f\x7f]$/.test(command) ||
    (!request.isLater && command.length === 1 && PAGER.test(board.log.unfinished));
  const given = parseEol(request.eol);
  const chosen = isData ? given ?? "" : given ?? (request.portWas ?? board).eol;
  const feedAfterMs = isAt && chosen === undefined ? feedPatience(board, texts) : undefined;
  const needsReturn = isAt
    ? feedAfterMs !== undefined || board.dialogue.modemEnd === "cr"
    : lineFeed === "ignored";
  const eol = isKey ? "" : chosen ?? (needsReturn ? "\r" : isAt ? "\r\n" : "\n");
  const resultCode = isData
    ? AT_RESULT
    : eol === "" && !isAt
    ? undefined
    : resultCodeFor(texts, { hasPrompt: prompts.expected, proven: exchange.provenCode });
  const common = { command, resultCode, secrets };
  if (eol === "") {
    if (request.exitCode) throw new Error("exit_code needs a whole line. Leave eol out.");
    return { ...common, lines: [{ text: command, eol }], paste: false, mayAddReturn: false };
  }

  const row = board.log.unfinished;
  const hasTab = hasInnerTab(command);
  const paste = (texts.length > 1 || hasTab) && row === PYTHON_PROMPT;
  const isLinux = !request.isLater && (isAtLinuxEditor(board) || dialectOf(row) === "posix");
  const escapesTabs = !paste &&
    (HERE_DOCUMENT.test(command) ? command.includes("\t") : hasTab && isLinux);
  const lines = escapesTabs ? withoutTabs(texts) : texts;
  if (escapesTabs) {
    secrets.push(...secrets.filter((one) => command.includes(one)).map(escapeForPrintf));
  }
  const exitTag = request.exitCode ? tag ?? `rc_${crypto.randomUUID().slice(0, 3)}=` : undefined;
  if (exitTag) appendExitQuery(lines, exitTag);
  return {
    ...common,
    lines: lines.map((text) => ({ text, eol: paste ? "\r" : eol })),
    paste,
    mayAddReturn: !paste && chosen === undefined && eol === "\n" && lineFeed === "unknown",
    feedAfterMs,
    exitTag,
  };
}

/**
 * A V.250 modem ends a command at CR, and ESP-AT waits for the LF. Only a command that sets
 * something can lead to a data prompt, so the others get both at once: a late LF would abort them.
 */
function feedPatience(
  { dialogue: { modemEnd } }: ConsolePort,
  texts: string[],
): number | undefined {
  const ms = Math.max(...texts.map((text) => {
    if (/=\?|\+COPS/i.test(text)) return 0;
    return STARTS_DATA.test(text.trim())
      ? MODEM_MS.data
      : text.includes("=")
      ? MODEM_MS.setting
      : 0;
  }));
  return modemEnd !== "cr" && ms > modemEnd ? ms : undefined;
}

/** A comment or a here-document would swallow the query, so there it gets a line of its own. */
function appendExitQuery(texts: string[], tag: string): void {
  const query = `echo ${tag}$?`;
  const line = texts[0].trimEnd();
  if (texts.length > 1 || line === "" || /(?:^|\s)#/.test(line)) texts.push(query);
  else texts[0] = /(?<!\\)[;&]$/.test(line) ? `${line} ${query}` : `${line}; ${query}`;
}

/** The text of a plan, with its line ends. */
export function textOf({ lines }: CommandPlan): string {
  return lines.map(({ text, eol }) => text + eol).join("");
}

function quoteBytes(text: string): string {
  return `"${escapeControls(text.replace(/["\\]/g, "\\$&")).replaceAll("\t", "\\t")}"`;
}

/** The exact bytes, for the person who approves them. */
export function describePlan(plan: CommandPlan): string {
  const text = plan.paste ? PASTE_MODE.enter + textOf(plan) + PASTE_MODE.leave : textOf(plan);
  const parts = splitAtSecrets(text, plan.secrets);
  const bytes = parts.flatMap((part, index) => {
    if (index % 2 === 1) return `(a secret of ${plural([...part].length, "character")})`;
    return part === "" && parts.length > 1 ? [] : quoteBytes(part);
  }).join(" ");
  if (plan.feedAfterMs) return `${bytes}, then "\\n" if the modem waits for it`;
  return plan.mayAddReturn ? `${bytes}, then "\\r" if the board ignores the "\\n"` : bytes;
}

/** Lines for a question, on what the board will read before these bytes. */
export function describeInput({ dialogue, log }: ConsolePort, plan?: CommandPlan): string {
  const { leftover } = dialogue.input;
  const query = pendingQuery(log);
  const joined = masked((leftover?.text ?? "") + (plan?.lines[0].text ?? ""), plan?.secrets ?? []);
  return [
    leftover && plan?.command !== "\x03" &&
    `The board's line may still hold ${quoteBytes(leftover.text)} from an earlier write` +
      (plan ? `, and would then read ${quoteBytes(joined)}.` : "."),
    query && `The board's terminal query ${query.name} is answered first.`,
  ].flatMap((line) => line ? `\n${line}` : []).join("");
}
