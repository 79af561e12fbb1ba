/** Which commands change lasting state, or move or heat something. */
import { AT_LINE, riskOfAt } from "./at_commands.ts";
import { G_CODE_LINE, riskOfGCode } from "./g_code.ts";
import { POSIX_PROGRAMS, SCRATCH_PATH, SYSTEM_PATH, WRAPPERS } from "./posix.ts";
import { isPython, riskOfPython } from "./python.ts";
import { type Dialect, type Program, READS, type Risk, UNJUDGED } from "./risk.ts";
import { parseShellLine, type ShellCommand } from "./shell_words.ts";
import { U_BOOT_PROGRAMS } from "./u_boot.ts";
import { namesReading, riskOfVerbs } from "./verbs.ts";

const PROMPTS: [Dialect, RegExp][] = [
  ["python", /^(?:>>>|\.\.\.|===) /],
  ["u-boot", /^(?:(?:u-boot)?=>|U-Boot ?[>#]|Zynq(?:MP)?>|STM32MP>) /i],
  [
    "posix",
    /^(?:\[?[\w.-]+@[\w.-]+[^#$]{0,200}[#$]|(?:[\w.-]+:)?\/\S* ?[#$]|(?:[\w.-]+:)?~\S* ?#|(?:ba)?sh-[\d.]+[#$]|#) /,
  ],
];
const TABLES: Partial<Record<Dialect, Map<string, Program>>> = {
  posix: POSIX_PROGRAMS,
  "u-boot": U_BOOT_PROGRAMS,
};
/** Risky as a command's first word on every console, whatever follows. */
const RESERVED: [does: string, pattern: RegExp][] = [
  ["reflashes", /^(?:all)?reflash(?:esp|stm)?/i],
  ["formats", /^(?:ksf|w)?format(?![a-z])/i],
  ["downloads", /^c?downbin(?:web)?/i],
  ["deletes", /^remfile/i],
  ["passes a command on", /^(?:virwebcmd|bypasscmd)/i],
];
/** A laboratory instrument's commands that store, erase, or switch or set an output. */
const SCPI_CHANGE =
  /^(?:\*(?:SAV|RCL|RST)\b|:?(?:SOUR\w*:)?(?:OUTP(?:UT)?|VOLT(?:AGE)?|CURR(?:ENT)?)\d?(?::\w+)* +(?:ON\b|[\d.])|:?(?:CAL\w*|MMEM\w*|SYST\w*:SEC\w*):[^?]*$)/i;
const NMEA = /^\$[A-Z]{4}[\w,.-]*\*[\dA-F]{2}$/i;
/** A longer line is no command that anyone would check by eye, and is slow to take apart. */
const MAX_LINE_LENGTH = 4096;

export function dialectOf(prompt: string): Dialect | undefined {
  return PROMPTS.find(([, pattern]) => pattern.test(prompt))?.[0];
}

/** Judges one line as a device will see it. `extra` are the user's own risky commands. */
export function riskOfLine(
  line: string,
  extra: readonly RegExp[],
  dialect?: Dialect,
): Risk | undefined {
  if (line.length > MAX_LINE_LENGTH) return { word: "a very long line", does: UNJUDGED };
  // Many consoles drop what is not ASCII.
  const text = line.replace(/[^\0-\x7f]/g, "").trim();
  return riskOfText(text, dialect) ?? riskOfExtra(line, text, extra);
}

function riskOfExtra(line: string, text: string, extra: readonly RegExp[]): Risk | undefined {
  if (extra.length === 0) return undefined;
  const plain = text.replace(/["'\\]/g, "").replace(/ +/g, " ");
  const readings = [line, plain, ...[line, plain].flatMap((one) => one.split(/[;&|`]|\$\(/))];
  const pattern = extra.find((pattern) => readings.some((one) => pattern.test(one.trim())));
  return pattern && { word: pattern.source, does: "is in SERIAL_RISKY" };
}

function riskOfText(text: string, dialect: Dialect | undefined): Risk | undefined {
  if (/(?:^|;\s*)\{(?:\s*["'}]|\S|$)/.test(text) && !(dialect === "python" && text[1] !== '"')) {
    return { word: "{", does: "is a raw JSON object" };
  }
  const reserved = dialect === "python" && /^format\(.*,/.test(text) ? undefined : reservedIn(text);
  if (reserved) return reserved;
  const isShell = dialect === "posix" || dialect === "u-boot";
  // A shell may be talking to a modem or a printer through a terminal program.
  const special = AT_LINE.test(text) ? riskOfAt : G_CODE_LINE.test(text) ? riskOfGCode : undefined;
  if (special && !isShell) return special(text) ?? riskAfterSeparator(text);
  if (NMEA.test(text) && !isShell) {
    const erases = /^\$PMTK(?:104|120|184)/i.exec(text)?.[0];
    return erases ? { word: erases, does: "erases the receiver's data" } : undefined;
  }
  if (!isShell && SCPI_CHANGE.test(text)) {
    return { word: "this SCPI command", does: "changes an output or what is stored" };
  }
  if (!isShell && isPython(text, dialect === "python")) return riskOfPython(text);
  const { commands, isOpen } = parseShellLine(text);
  for (const command of commands) {
    const risk = riskOfCommand(command, isShell ? dialect : undefined);
    if (risk) return risk;
  }
  if (isOpen && (isShell || POSIX_PROGRAMS.get(commands[0].words[0]) === READS)) {
    return { word: "an open quote", does: `makes lines that ${UNJUDGED}` };
  }
  return special?.(text) ?? (text.includes("(") && !isShell ? riskOfCalls(text) : undefined);
}

function reservedIn(command: string): Risk | undefined {
  for (const [does, pattern] of RESERVED) {
    const word = pattern.exec(command)?.[0];
    if (word) return { word, does };
  }
}

/** What only looks like a modem's or a printer's command may be a shell's, with more behind it. */
function riskAfterSeparator(text: string): Risk | undefined {
  const rest = /(?:;|&&|\|\|?)\s*([a-z][^]*)/i.exec(text.replace(/"[^"]*"/g, ""))?.[1];
  return rest === undefined ? undefined : riskOfText(rest, undefined);
}

/** A line that is partly Python, on a console that is not known. */
function riskOfCalls(text: string): Risk | undefined {
  return /^[^"']*\w\(/.test(text) ? riskOfPython(text) : undefined;
}

function riskOfCommand({ words, targets }: ShellCommand, dialect?: Dialect): Risk | undefined {
  if (targets.some((target) => !SCRATCH_PATH.test(target))) {
    return { word: "a redirect", does: "writes a file or a device" };
  }
  const [path, ...args] = unwrapped(words, dialect);
  if (path === undefined) return undefined;
  if (/^!\S|\$/.test(path) || /\/.*[*?[]/.test(path)) {
    return { word: "a command that the shell builds", does: UNJUDGED };
  }
  const file = path.slice(path.lastIndexOf("/") + 1);
  const reserved = reservedIn(file);
  if (reserved) return reserved;
  if (/^d$/i.test(path) && args.length === 0) {
    return { word: path, does: "starts a download from a boot menu" };
  }
  // RT-Thread's echo takes a file to write.
  if (!dialect && file === "echo" && args.length === 2 && /^\/|\.[a-z]{2,4}$/.test(args[1])) {
    return { word: "echo", does: "may write a file" };
  }

  // `mkfs.ext4` and `mw.l` are kinds of `mkfs` and `mw`.
  const name = file.toLowerCase().replace(/^(mkfs|fsck|md|mw|mm|nm|cp|cmp)\..*/, "$1");
  const tables = dialect ? [TABLES[dialect]!] : [POSIX_PROGRAMS, U_BOOT_PROGRAMS];
  const rows = tables.flatMap((table) => table.get(name) ?? []);
  const given = args.join(" ");
  if (rows.some(({ unless }) => unless?.test(given))) return undefined;
  if (/^--(?:help|version)$/.test(given) && (dialect === "posix" || rows.length > 0)) return;
  const row = rows.find(({ does, when }) => does && (when?.test(given) ?? true));
  if (row) return { word: name, does: row.does! };
  if (dialect && rows.length > 0 && name !== "reboot") return undefined;
  const risk = riskOfVerbs([path.startsWith("/") && args.length === 0 ? path : file, ...args]);
  const isProgram = dialect !== undefined || /^\.?\/\w/.test(path) && /^\.|.\//.test(path) ||
    args.some((word) => SYSTEM_PATH.test(word));
  if (risk || !isProgram || rows.length > 0 || namesReading([file, ...args])) return risk;
  return { word: "this command", does: "is not known to be harmless" };
}

/** The command that `sudo`, `then` or `NAME=value` stands before. */
function unwrapped(words: readonly string[], dialect: Dialect | undefined): readonly string[] {
  let at = 0;
  for (;;) {
    const word = words[at] ?? "";
    const name = word.slice(word.lastIndexOf("/") + 1);
    if (dialect && word.startsWith("#")) return [];
    // On a console of its own kind, `erase=1` is the command.
    if (/^\w+=/.test(word) && (dialect || at + 1 < words.length)) at++;
    else if (name === "env" && dialect === "posix") at++;
    else if (name === "env" && words[at + 1]?.includes("=")) at++;
    else if (name === "command" && dialect) at += words[at + 1] === "-v" ? words.length : 1;
    else if (Object.hasOwn(WRAPPERS, name)) {
      for (at++; /^[-\d]/.test(words[at] ?? ""); at++) if (WRAPPERS[name]?.test(words[at])) at++;
      // `watch` hands its quoted argument to a shell.
      if (/\s/.test(words[at] ?? "")) return ["sh", "-c"];
    } else return words.slice(at);
  }
}
