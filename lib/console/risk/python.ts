import { anyOf, type Risk, UNJUDGED } from "./risk.ts";
import { riskOfVerbs } from "./verbs.ts";

const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*/g;
const KEYWORD =
  /^(?:import|from|def|class|for|while|if|elif|else|try|except|finally|with|return|del|assert|raise|await|async|global|pass|not|lambda)\b/;
/** A statement that no shell would take for a command. */
const UNMISTAKABLE =
  /^(?:import [\w., ]+$|from [\w.]+ import |[a-z_][\w.]*(?:\(|\[)|[a-z_][\w., ]* [-+*]?= |(?:for|while|if|elif|with|def) .*:(?: |$))/i;
const CALL = /(?:([\w.]*|[)\]"])\s*\.\s*)?\b([a-z_]\w*)\s*\(/gi;

const CALLS: [does: string, names: RegExp][] = [
  [
    "changes files",
    anyOf("umount rename mkdir makedirs copyfile move write_text write_bytes remount"),
  ],
  ["writes to storage", anyOf("writeblocks ioctl set_(?:i32|blob|boot) install setup dump")],
  ["writes to a chip", anyOf("writeto(?:_mem)? writevto mem_write")],
  ["enters the bootloader", anyOf("on_next_reset")],
  ["moves or heats something", anyOf("duty(?:_u16|_ns)? angle")],
  [UNJUDGED, anyOf("exec execfile eval getattr __import__ system popen run call")],
];
/** Methods of strings, lists and sockets whose names sound worse than they are. */
const HARMLESS_CALL = /^(?!u?os\.)(?:.*\.(?:format|remove|clear)|u?asyncio\.run|\w*wdt\.\w+)$/;
const STORAGE = /^u?os$|^file$|bdev|flash|fs|nvs|sd|storage|eeprom|part/i;

/** Whether a line reads as Python. At Python's prompt that is any line but a shell's command. */
export function isPython(line: string, atPrompt: boolean): boolean {
  const code = line.replace(STRING, '""').trim();
  if (atPrompt) {
    return KEYWORD.test(code) || !/^[\w./-]+(?:$| +(?:-\w|[\w/"]))/.test(code) ||
      /^\w+ (?:in|is|if|and|or|not) /.test(code);
  }
  let outside = code;
  for (let depth = 0; depth < 8; depth++) outside = outside.replace(/(?<=\w|\))\([^()]*\)/g, "");
  return !/[$`]/.test(line) && !/[|&<>]/.test(outside) &&
    code.split(";").every((statement) => UNMISTAKABLE.test(statement.trim()));
}

/** Judges what a line calls and stores into. A name that is only mentioned does nothing. */
export function riskOfPython(line: string): Risk | undefined {
  // An f-string holds code.
  const code = line.replace(STRING, (text, at: number) => {
    if (text.startsWith("#")) return "";
    if (/f/i.test(line[at - 1] ?? "")) return `"" ${text.match(/\{[^}]*\}/g)?.join(" ") ?? ""}`;
    return /^.r[bt]?.$/.test(text) ? '"r"' : '""';
  });
  const store = /\b(mem(?:8|16|32)|nvm)\s*\[.*\]\s*(?:[-+|&^]|<<|>>)?=(?!=)/.exec(code);
  const drive = /\.(throttle|angle|duty_cycle)\s*=(?!=)/.exec(code);
  if (drive) return { word: drive[1], does: "moves or heats something" };
  if (store) return { word: store[1], does: "writes memory" };
  if (
    /\bfrom u?os import .*(?:remove|unlink|rmdir|rename|\*)|\bu?os\.(?:remove|rename|rmdir|unlink)\w*\b(?! *\()/
      .test(
        code,
      )
  ) {
    return { word: "another name for a function of os", does: UNJUDGED };
  }
  for (const { 0: head, 1: owner, 2: name, index } of code.matchAll(CALL)) {
    if (/\bdef\s+$/.test(code.slice(Math.max(0, index - 8), index))) continue;
    const risk = riskOfCall(
      owner,
      name,
      code.slice(index + head.length, index + head.length + 200),
    );
    if (risk) return risk;
  }
}

/** `rest` is the code after the opening bracket. */
function riskOfCall(owner: string | undefined, name: string, rest: string): Risk | undefined {
  if (name === "open") {
    const onlyReads = /^(?:[^(),]|\([^()]*\))+(?:,\s*(?:mode=)?"r"\s*)?\)/.test(rest);
    return onlyReads ? undefined : { word: "open", does: "may write a file" };
  }
  const onStorage = STORAGE.test(owner ?? "");
  if (name === "write" || name === "writelines") {
    return onStorage || /^(?:f|fp|fd|fh|file)$/.test(owner ?? "")
      ? { word: name, does: "writes a file" }
      : undefined;
  }
  const takesPath = name === "remove" && rest.startsWith('"');
  const isBuiltInFormat = name === "format" && !owner && /^[^)]*,/.test(rest);
  if (
    !onStorage && !takesPath &&
    (isBuiltInFormat ||
      HARMLESS_CALL.test(`${owner ?? ""}${owner === undefined ? "" : "."}${name}`))
  ) {
    return undefined;
  }
  const row = CALLS.find(([, names]) => names.test(name));
  if (row) return { word: name, does: row[0] };
  // A class only makes an object.
  if (/^[A-Z][a-z]|^[A-Z\d]{2,5}$/.test(name) && owner) return undefined;
  return riskOfVerbs([name]) ??
    (onStorage && /^(?:set|clear)/.test(name)
      ? { word: "a setter", does: "changes lasting state" }
      : undefined);
}
