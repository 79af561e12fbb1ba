import { extname, join } from "node:path/win32";

/** What Windows can start, in the order in which its command prompt tries them. */
const EXTENSIONS = [".com", ".exe", ".bat", ".cmd"];

export interface Machine {
  variable(name: string): string | undefined;
  isFile(path: string): boolean;
}

export interface Launch {
  program: string;
  args: string[];
  windowsRawArguments?: boolean;
}

/**
 * Windows starts only programs by itself, and flashers are often scripts. `idf.py` means ESP-IDF's
 * `idf.py.exe` where that is on PATH, and else the script under Python.
 */
export function windowsLaunch([name, ...args]: string[], machine: Machine): Launch {
  const path = find(name, machine);
  const kind = extname(path ?? "").toLowerCase();
  if (kind === ".py") return { program: pythonFor(name, machine), args: [path!, ...args] };
  if (kind !== ".bat" && kind !== ".cmd") return { program: path ?? name, args };
  const line = [path!, ...args].map(quotedForBatch).join(" ");
  const program = machine.variable("ComSpec") ?? "cmd.exe";
  return { program, args: ["/d", "/v:off", "/s", "/c", `"${line}"`], windowsRawArguments: true };
}

function find(name: string, { variable, isFile }: Machine): string | undefined {
  const folders = (variable("PATH") ?? "").replaceAll('"', "").split(";").filter(Boolean);
  const places = /[\\/]/.test(name) ? [name] : folders.map((folder) => join(folder, name));
  // A file without an extension is some other system's script.
  const asGiven = extname(name) ? places : [];
  const completed = places.flatMap((path) => EXTENSIONS.map((extension) => path + extension));
  return [...completed, ...asGiven].find(isFile);
}

function pythonFor(script: string, machine: Machine): string {
  // Only ESP-IDF's own Python has the packages that its scripts need.
  const idf = machine.variable("IDF_PYTHON_ENV_PATH");
  const python = [idf && join(idf, "Scripts", "python"), "python", "py"]
    .map((name) => name && find(name, machine)).find(Boolean);
  if (python) return python;
  throw new Error(
    `Cannot run ${JSON.stringify(script)}: Windows needs Python for it, and none is on PATH. ` +
      "Put the full path of python.exe, and then that of the script, at the start of the command.",
  );
}

/** The command prompt reads `"` and `%` even between quotes, and has no escape for them there. */
function quotedForBatch(word: string): string {
  if (/["%\r\n]/.test(word)) {
    throw new Error(`A batch file cannot be given ${JSON.stringify(word)}. Put it in the file.`);
  }
  return /^[\w.:\\/-]+$/.test(word) ? word : `"${word}"`;
}
