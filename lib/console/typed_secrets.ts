/** Which part of a command is a secret: what the call says, or what a password prompt asks for. */
import { statedLevelOf } from "../analysis/levels.ts";
import { splitAtSecrets } from "../log/capture/secrets.ts";
import type { PortLog } from "../log/port_log.ts";
import { SHELL_PROMPT_END } from "./prompts.ts";
import { POSIX_PROGRAMS } from "./risk/posix.ts";

const ASKS = String
  .raw`(?:[Pp]ass ?(?:word|phrase|code|key|wd)|PASS(?:WORD|WD)|\b(?:PIN|PUK|PSK|[Ss]ecret)\b|密码|密碼|パスワード|비밀번호|[Пп]ароль|Passwort|[Mm]ot de passe)`;
/** Such as `Password:`, `Enter PIN> ` or `[sudo] password for pi: `, and the stars typed so far. */
const PASSWORD_PROMPT = new RegExp(
  String.raw`${ASKS}(?: ?\([^)]*\)| (?:for|again|of|to) .{0,80}?| again| code)? ?[:：?>] *\**$`,
);
const LOGIN_PROMPT = /(?:login|user ?name): *$/i;
const KERNEL_LINE = /\[ *\d+\.\d{6}\].*/;
/** Programs that read their next lines as passwords. */
const ASKING_PROGRAM = /^\s*(?:su|passwd)(?:\s[^;&|]*)?$/;
const LINES_BACK = 200;

function isPasswordPrompt(text: string): boolean {
  return PASSWORD_PROMPT.test(text.slice(-200));
}

/** Whether a regex that a script waits for is meant to find a password prompt. */
export function expectsPassword(source: string): boolean {
  const plain = source.replace(/\(\?i\)|\\s[*+?]?|[$^]| [*?]/g, "").replace(/\[(\w)\w\]/g, "$1");
  return /^(?:(?:enter|new|retype new) )?p?assword *:? *$/i.test(plain) || isPasswordPrompt(plain);
}

/** What the board is asking, also if log lines have come after it. */
function openPromptOf(log: PortLog): string {
  if (log.unfinished.trim() !== "") return log.unfinished;
  for (const line of log.buffer.lines(Math.max(1, log.last - LINES_BACK)).reverse()) {
    if (line.marker) break;
    const [start] = line.text.split(/(?=[EWIDV] \(\d+\) |\[ *\d+[.:]\d)/);
    if (isPasswordPrompt(start)) return start;
    if (line.text !== "" && !KERNEL_LINE.test(line.text) && !statedLevelOf(line.text)) break;
  }
  return "";
}

export function asksForPassword(log: PortLog): boolean {
  return isPasswordPrompt(openPromptOf(log));
}

/** Whether the next line is read as a password or a login name, and not as a command. */
export function asksForLogin(log: PortLog): boolean {
  return asksForPassword(log) || LOGIN_PROMPT.test(log.unfinished);
}

/** For a board that has stopped at a prompt of no known form, such as `Type the password now`. */
export function mentionsPassword({ unfinished, buffer, last }: PortLog): boolean {
  const row = unfinished.trim() === "" ? buffer.lines(last).at(-1)?.text ?? "" : unfinished;
  return new RegExp(ASKS).test(row) && !SHELL_PROMPT_END.test(row);
}

/** A bare `test` does nothing in a shell, and is a usual password. */
function isCommand(line: string): boolean {
  const [name] = line.trim().split(" ");
  return line.trim() !== "test" && (POSIX_PROGRAMS.has(name) || /^\.\/|^\/\w+\//.test(name));
}

/** The parts of a script's step that bear on what the board asks for next. */
interface Turn {
  reset?: string;
  send?: string;
  hex?: string;
  expect?: string;
  secret?: boolean | string;
}

/**
 * The steps of one board that will probably answer a password prompt. A login may also lead straight
 * to a shell, so where no prompt is certain, only a single word that is no command counts.
 */
export function likelyPasswords(steps: readonly Turn[], log: PortLog): Set<Turn> {
  const prompt = openPromptOf(log);
  let asked: "name" | "password" | "perhaps" | false = isPasswordPrompt(prompt)
    ? "password"
    : LOGIN_PROMPT.test(prompt) && "name";
  const texts = new Set<string>();
  for (const { reset, send, hex, expect } of steps) {
    if (reset || hex) asked = false;
    if (send !== undefined) {
      if (asked === "password" && /^\P{Cc}+\s?$/u.test(send)) texts.add(send);
      if (asked === "perhaps" && /^\S+\s?$/.test(send) && !isCommand(send)) texts.add(send);
      asked = (asked === "name" || ASKING_PROGRAM.test(send)) && "perhaps";
    }
    if (!expect) continue;
    if (expectsPassword(expect)) asked = "password";
    else asked = /assw/i.test(expect) ? "perhaps" : /ogin|user ?name/i.test(expect) && "name";
  }
  // A new password is typed twice.
  return new Set(steps.filter(({ send, secret }) => secret === undefined && texts.has(send!)));
}

/** The secrets in a command. `secret` is its argument of that name. */
export function secretsIn(
  command: string,
  secret: boolean | string | undefined,
  log?: PortLog,
): string[] {
  if (secret === false) return [];
  if (secret !== undefined) return marked(command, secret);
  return log ? askedFor(command, log) : [];
}

function askedFor(command: string, log: PortLog): string[] {
  const lines = command.split(/\r\n?|\n/);
  const prompt = openPromptOf(log);
  const isAsked = (index: number): boolean => {
    if (index === 0) return isPasswordPrompt(prompt);
    if (isCommand(lines[index])) return false;
    return (index === 1 && LOGIN_PROMPT.test(prompt)) || ASKING_PROGRAM.test(lines[index - 1]);
  };
  return lines.filter((_, index) => isAsked(index)).flatMap((line) =>
    line.match(/\P{Cc}+/gu) ?? []
  );
}

function marked(command: string, secret: true | string): string[] {
  if (secret === "") {
    throw new Error(
      "secret is empty, so it would mask nothing. Give true or a part of the command, or leave it out.",
    );
  }
  const text = secret === true ? command.replace(/(?:\r?\n|\r)$/, "") : secret;
  if (text === "") return [];
  if (/\p{Cc}/u.test(text)) throw new Error("A secret may hold no control character or line end.");
  const at = command.indexOf(text);
  if (at < 0) throw new Error("secret must be true, or a part of the command.");
  if (splitAtSecrets(command, [text]).length > 1) return [text];
  // Inside a longer number or word it would pass for chance, so all of that is the secret.
  const head = /[\da-z.]*$/i.exec(command.slice(Math.max(0, at - 64), at))![0];
  const word = head + text + /^[\da-z.]*/i.exec(command.slice(at + text.length))![0];
  return [
    splitAtSecrets(command, [word]).length > 1
      ? word
      : command.split(/[\r\n]/).find((line) => line.includes(text))!,
    text,
  ];
}
