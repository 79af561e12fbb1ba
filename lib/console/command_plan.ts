import { encodeText } from "../common/encoding.ts";
import { byteLength, escapeControls, plural } from "../common/text.ts";
import { splitAtSecrets } from "../log/capture/secrets.ts";
import type { ConsolePort } from "./console_port.ts";
import { PYTHON_PROMPT } from "./prompts.ts";
import { checkWriteSize } from "../serial/transmit.ts";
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
}

/** Exactly what a command will send. It is fixed before anyone is asked. */
export interface CommandPlan {
  lines: { text: string; eol: string }[];
  /** The lines go in through Python's paste mode. */
  paste: boolean;
  /** A CR follows if the board echoes the text and then ignores the LF. */
  mayAddReturn: boolean;
  /** A modem's result code ends it. */
  isAt: boolean;
  /** What the shell prints before the exit code. */
  exitTag?: string;
  /** What to mask: its own secret and those sent before. */
  secrets: string[];
}

export const AT_RESULT =
  /^(?:OK|ERROR|\+CM[ES] ERROR:.*|CONNECT(?: .*)?|NO (?:CARRIER|ANSWER|DIALTONE)|BUSY|(?:SEND )?FAIL|SEND OK)\s*$/;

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
const AT_COMMAND = /^at(?:$|[+&^#$%*!@\\]|[a-z]$|[a-z][\d+*#]|d[tp][\d+*#])/i;

export function parseEol(eol: string | undefined): string | undefined {
  if (eol === undefined || /^(\r?\n|\r|)$/.test(eol)) return eol;
  const name = eol.trim().toLowerCase();
  if (Object.hasOwn(LINE_ENDS, name)) return LINE_ENDS[name];
  throw new Error(`${JSON.stringify(eol)} is not a line end. Use lf, cr, crlf or none as eol.`);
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
  const isAt = texts.every((text) => AT_COMMAND.test(text.trim()));
  const endsMessage = command.endsWith("\x1a") && board.log.unfinished.startsWith("> ");
  const common = { isAt: isAt || endsMessage, secrets };
  const chosen = parseEol(request.eol) ?? board.eol;
  const { lineFeed } = board.dialogue;
  const isKey = /^[\x00-\x09\x0b\x0c\x0e-\x1f\x7f]$/.test(command);
  const eol = isKey ? "" : chosen ?? (isAt ? "\r\n" : lineFeed === "ignored" ? "\r" : "\n");
  if (eol === "") {
    if (request.exitCode) throw new Error("exit_code needs a whole line. Leave eol out.");
    return { ...common, lines: [{ text: command, eol }], paste: false, mayAddReturn: false };
  }

  const exitTag = request.exitCode ? tag ?? `rc_${crypto.randomUUID().slice(0, 3)}=` : undefined;
  if (exitTag) appendExitQuery(texts, exitTag);
  const paste = texts.length > 1 && board.log.unfinished === PYTHON_PROMPT;
  return {
    ...common,
    lines: texts.map((text) => ({ text, eol: paste ? "\r" : eol })),
    paste,
    mayAddReturn: !paste && chosen === undefined && eol === "\n" && lineFeed === "unknown",
    exitTag,
  };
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

/** The exact bytes, for the person who approves them. */
export function describePlan(plan: CommandPlan): string {
  const quote = (text: string): string =>
    `"${escapeControls(text.replace(/["\\]/g, "\\$&")).replaceAll("\t", "\\t")}"`;
  const text = plan.paste ? PASTE_MODE.enter + textOf(plan) + PASTE_MODE.leave : textOf(plan);
  const parts = splitAtSecrets(text, plan.secrets);
  const bytes = parts.flatMap((part, index) => {
    if (index % 2 === 1) return `(a secret of ${plural([...part].length, "character")})`;
    return part === "" && parts.length > 1 ? [] : quote(part);
  }).join(" ");
  return plan.mayAddReturn ? `${bytes}, then "\\r" if the board ignores the "\\n"` : bytes;
}
