/** One command of a line, without its quotes. */
export interface ShellCommand {
  words: string[];
  /** The files that its redirects write. */
  targets: string[];
}

export interface ShellLine {
  commands: ShellCommand[];
  /** A quote is still open, so the next line would be misread. */
  isOpen: boolean;
}

const TOKEN =
  /(\s+)|(\d?>&(?:\d+|-)(?![^\s;&|)])|\d?<(?![>(])<*)|((?:\d?<?|&)>[>|&]?(?!\())|([;&|()]|[<>]\()|'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.?)|([^\s;&|()<>'"\\]+|.)/gs;
/** The innermost `$(…)` or backquotes, or else text that a shell leaves as it is. */
const SUBSTITUTION = /\$\(\([^()$`]*\)\)|\$\(([^()]*)\)|`([^`]*)`|\\.|"|'/gs;

/** Splits a line as a POSIX shell does. U-Boot and most RTOS shells take a subset of that. */
export function parseShellLine(line: string): ShellLine {
  const { outer, inner } = liftSubstitutions(line);
  const parsed = inner.map(parseShellLine);
  const commands = parsed.flatMap(({ commands }) => commands);
  let isOpen = parsed.some(({ isOpen }) => isOpen);
  let command: ShellCommand = { words: [], targets: [] };
  let list = command.words;
  let word: string | undefined;
  for (const [, blank, input, output, separator, ...texts] of `${outer};`.matchAll(TOKEN)) {
    const text = texts.find((text) => text !== undefined);
    if (text !== undefined) {
      isOpen ||= /^["']$/.test(texts[3] ?? "");
      word = (word ?? "") + (/^["']$/.test(texts[3] ?? "") ? "" : text);
      continue;
    }
    if (word !== undefined) {
      list.push(word);
      list = command.words;
    }
    word = undefined;
    if (blank) continue;
    if (output) list = command.targets;
    else if (input?.endsWith("<")) list = [];
    else if (separator) {
      commands.push(command);
      command = { words: [], targets: [] };
      list = command.words;
    }
  }
  // A backslash at the end has taken the last separator as text.
  if (word !== undefined) list.push(word.slice(0, -1));
  return { commands: [...commands, command], isOpen };
}

/** Takes out the commands that run inside others, and leaves `$_` in place of each. */
function liftSubstitutions(line: string): { outer: string; inner: string[] } {
  const inner: string[] = [];
  let quote = "";
  let isNested = false;
  const outer = line.replace(SUBSTITUTION, (text, parenthesised?: string, backquoted?: string) => {
    const command = parenthesised ?? backquoted;
    if (text === quote) quote = "";
    else if (quote === "" && /^["']$/.test(text)) quote = text;
    if (!/^[$`]/.test(text) || quote === "'") return text;
    isNested = true;
    if (command !== undefined) inner.push(command);
    return "$_";
  });
  if (!isNested || !outer.includes("$(")) return { outer, inner };
  const rest = liftSubstitutions(outer);
  return { outer: rest.outer, inner: [...inner, ...rest.inner] };
}
