import { join, parse as parseFilePath, relative } from "node:path";
import { parseEncoding } from "../common/encoding.ts";
import { compilePattern } from "../common/pattern.ts";
import type { Places } from "./places.ts";
import { PROJECT_FILE } from "./project.ts";
import {
  isOff,
  isOn,
  MAX_BAUD,
  parseAlias,
  parseBytes,
  parseCommandLine,
  parseInteger,
  parseList,
  parseNumber,
  parsePair,
  parsePath,
  parsePatternList,
  parsePortSpec,
  parseSwitch,
  unquoted,
  withHome,
} from "./values.ts";

export interface Setting<Value = unknown> {
  /** The first is its name. The others are accepted too, and each has its flag. */
  variables: string[];
  /** The default, in words. */
  fallback: string;
  help: string;
  /** Gets trimmed text, which is empty when the setting was left out. */
  parse(text: string, places: Places): Value;
}

const DEFAULT_WEB_PORT = 8743;
/** As in PATH, a colon will do too, except after a drive letter. */
const FOLDER_SEPARATOR = /[,;\n]|:(?=[/~])(?<!(?:^|[,;\s])[a-z]:)/i;

/** The one table behind variables, flags, `--help` and the manual. */
export const SETTINGS = {
  ports: {
    variables: ["SERIAL_PORT"],
    fallback: "the USB ports that are safe to open",
    help: "The only ports to open: `COM4,COM13@9600`, paths, globs, `tcp://host:port`, " +
      "`socket://…`, `rfc2217://…`, `sim://NAME`; `*` is every USB port",
    parse: (text: string, { home }: Places) =>
      parseList(text).map((item) => parsePortSpec(withHome(item, home))),
  },
  project: {
    variables: ["SERIAL_PROJECT"],
    fallback: `\`${PROJECT_FILE}\` in the working folder`,
    help: "The file with each board's name, baud rate, ELF and flasher; `off` reads none",
    parse: (text: string, { home, workingFolder }: Places) => {
      if (isOff(text)) return undefined;
      return text && !isOn(text) ? parsePath(text, home) : join(workingFolder, PROJECT_FILE);
    },
  },
  ignore: {
    variables: ["SERIAL_IGNORE"],
    fallback: "none",
    help: "Paths, globs or `VID:PID`s that are never opened automatically",
    parse: (text: string) => parseList(text, /[,;\n，；]/).map(unquoted),
  },
  baud: {
    variables: ["SERIAL_BAUD", "SERIAL_BAUD_RATE"],
    fallback: "115200",
    help: "Any rate that the driver takes",
    parse: (text: string) => parseInteger(text || "115200", 1, MAX_BAUD),
  },
  encoding: {
    variables: ["SERIAL_ENCODING"],
    fallback: "utf-8",
    help: "How boards encode text, in both directions: `gbk`, `shift_jis`, `windows-1251` or any " +
      "other label that `TextDecoder` takes",
    parse: (text: string) => text ? parseEncoding(text) : undefined,
  },
  names: {
    variables: ["SERIAL_NAMES"],
    fallback: "none",
    help: "Aliases by port or USB serial number: `COM4=SSM,5909024173=SB1`. " +
      "`UNIT-CHIP` aliases group in the viewer",
    parse: (text: string) =>
      parseList(text).map((item) => parsePair(item, "port=alias"))
        .map(([port, alias]) => [port, parseAlias(alias)]),
  },
  autonames: {
    variables: ["SERIAL_AUTONAME"],
    fallback: "none",
    help: "`name=regex;…` names an unnamed port once, from its log; the first rule wins",
    parse: (text: string) =>
      parseList(text, /[;\n]/).map((item) => parsePair(item, "name=regex"))
        .map(([name, source]) => ({ name: parseAlias(name), pattern: compilePattern(source) })),
  },
  bufferLines: {
    variables: ["SERIAL_BUFFER_LINES", "SERIAL_BUFFER_LENGTH"],
    fallback: "2000",
    help: "Lines in memory per port",
    parse: (text: string) => parseInteger(text || "2000", 1, 10_000_000),
  },
  bufferBytes: {
    variables: ["SERIAL_BUFFER_BYTES"],
    fallback: "1 MiB",
    help: "Raw bytes in memory per port",
    parse: (text: string) => parseBytes(text || "1 MiB", 1, 2 ** 30),
  },
  dedup: {
    variables: ["SERIAL_DEDUP"],
    fallback: "5",
    help: "In a look at the newest lines, a line equal to one of the last N folds into it and " +
      "blank lines are dropped; `on` is 1, `off` shows all",
    parse: (text: string) => isOff(text) ? 0 : isOn(text) ? 1 : parseInteger(text || "5", 0, 1000),
  },
  include: {
    variables: ["SERIAL_INCLUDE"],
    fallback: "all lines",
    help: "Log reads and searches show only lines that match this regex, and count the rest",
    parse: (text: string) => text ? compilePattern(text) : undefined,
  },
  exclude: {
    variables: ["SERIAL_EXCLUDE"],
    fallback: "none",
    help: "Log reads and searches hide lines that match this regex, and count them",
    parse: (text: string) => text ? compilePattern(text) : undefined,
  },
  logDir: {
    variables: ["SERIAL_LOG_DIR", "UART_MCP_LOG_DIR"],
    fallback: "`logs` in the state folder",
    help: "Daily text logs per port, readable by you alone; `off` keeps none",
    parse: (text: string, { home, stateFolder }: Places) => {
      if (isOff(text)) return undefined;
      return text && !isOn(text) ? parsePath(text, home) : join(stateFolder, "logs");
    },
  },
  logMaxMb: {
    variables: ["SERIAL_LOG_MAX_MB"],
    fallback: "1024",
    help: "Past this size the oldest log files of the largest port go; `0` is no limit",
    parse: (text: string) => isOff(text) ? 0 : parseNumber(text || "1024", 0, 1e9),
  },
  tee: {
    variables: ["SERIAL_TEE"],
    fallback: "off",
    help: "A copy that is never filtered or trimmed: `log.txt` gives `log.ALIAS.txt`",
    parse: (text: string, { home }: Places) => {
      if (isOn(text)) throw new Error("expected a file name, such as log.txt");
      return text && !isOff(text) ? parsePath(text, home) : undefined;
    },
  },
  web: {
    variables: ["SERIAL_WEB"],
    fallback: String(DEFAULT_WEB_PORT),
    help: "Port of the viewer and the ownership lock on 127.0.0.1; `off` drops the page and " +
      "keeps the lock",
    parse: (text: string) => ({
      page: !isOff(text),
      port: !text || isOn(text) || isOff(text) ? DEFAULT_WEB_PORT : parseInteger(text, 2, 65535),
    }),
  },
  hotplug: {
    variables: ["SERIAL_HOTPLUG"],
    fallback: "1",
    help: "Seconds between scans for new ports; `off` scans once",
    parse: (text: string) =>
      isOff(text) ? 0 : !text || isOn(text) ? 1 : parseNumber(text, 0, 86400),
  },
  write: {
    variables: ["SERIAL_WRITE"],
    fallback: "on",
    help: "`off` refuses every write",
    parse: (text: string) => parseSwitch(text || "on"),
  },
  writeConfirm: {
    variables: ["SERIAL_WRITE_CONFIRM"],
    fallback: "all",
    help: "Which writes need your approval: `all`, `risky` (or `r3`), or `off` to leave it to " +
      "the client",
    parse: (text: string): "all" | "risky" | "off" => {
      if (/^(all)?$/i.test(text) || isOn(text)) return "all";
      if (/^(r3|risky)$/i.test(text)) return "risky";
      if (isOff(text)) return "off";
      throw new Error("expected all, risky or off");
    },
  },
  risky: {
    variables: ["SERIAL_RISKY"],
    fallback: "none",
    help: "More commands that count as risky: words or regexes in any letter case, with commas " +
      "or semicolons between them",
    parse: (text: string) => parsePatternList(text),
  },
  charDelay: {
    variables: ["SERIAL_CHAR_DELAY"],
    fallback: "follows the echo",
    help: "Least milliseconds between a command's characters, at most 100; `0` writes in one piece",
    parse: (text: string) =>
      isOff(text)
        ? 0
        : !text || (isOn(text) && text !== "1")
        ? undefined
        : parseNumber(text, 0, 100),
  },
  fileRoots: {
    variables: ["SERIAL_FILE_ROOTS"],
    fallback: "the working folder, unless that is the home or root folder",
    help: "Folders that file arguments may name, with commas between them",
    parse: (text: string, { home, workingFolder }: Places) => {
      if (isOff(text)) return [];
      if (text) {
        return parseList(text, FOLDER_SEPARATOR).map((root) => parsePath(root, home));
      }
      const tooWide = [home, parseFilePath(workingFolder).root];
      return tooWide.some((folder) => relative(folder, workingFolder) === "")
        ? []
        : [workingFolder];
    },
  },
  elf: {
    variables: ["SERIAL_ELF"],
    fallback: "none",
    help: "The firmware, for source lines in crashes: `path` or `alias=path,…`; read again when " +
      "it changes",
    parse: (text: string, { home }: Places) =>
      parseList(isOff(text) ? "" : text).map((item) => {
        const [port, path] = item.includes("=") ? parsePair(item, "alias=path") : [undefined, item];
        return { port, path: parsePath(path, home) };
      }),
  },
  flash: {
    variables: ["SERIAL_FLASH"],
    fallback: "none",
    help: "The command line that `flash_board` runs, without a shell; `{port}` is replaced",
    // Of the words for off, `false` is also a program.
    parse: (text: string, { home }: Places) =>
      !text || (isOff(text) && text !== "false")
        ? undefined
        : parseCommandLine(text).map((word) => withHome(word, home)),
  },
  topology: {
    variables: ["SERIAL_TOPOLOGY"],
    fallback: "detect",
    help: "A built-in mesh profile's name, a rules file, or `off`",
    parse: (text: string, { home }: Places) => {
      if (isOff(text)) return "off";
      if (/^(detect)?$/i.test(text) || isOn(text)) return undefined;
      return withHome(text, home);
    },
  },
  replyBytes: {
    variables: ["SERIAL_REPLY_BYTES"],
    fallback: "8000",
    help: "Size of one reply",
    parse: (text: string) => parseInteger(text || "8000", 500, 10_000_000),
  },
} satisfies Record<string, Setting>;

export const VARIABLES: string[] = Object.values(SETTINGS).flatMap(({ variables }) => variables);

/** `SERIAL_BUFFER_LINES` is `buffer-lines`. */
export function flagOf(variable: string): string {
  return variable.replace(/^(SERIAL|UART_MCP)_/, "").toLowerCase().replaceAll("_", "-");
}
