/** Variables that look like settings and are none. A misspelt limit must not pass as no limit. */
import { VARIABLES } from "./settings_table.ts";

const PREFIX = /^(?:UARTLENS|UART_?MCP|UART)/;
/** The settings that keep something from happening, and other words that people try for each. */
const LIMITS: Record<string, string[]> = {
  SERIAL_WRITE_CONFIRM: ["CONFIRM", "CONFIRMWRITE", "WRITECONFIRMATION", "WRITEAPPROVAL"],
  SERIAL_WRITE: ["READONLY", "NOWRITE", "ALLOWWRITE", "WRITEENABLE", "DISABLEWRITE", "WRITING"],
  SERIAL_RISKY: ["RISKYCOMMANDS", "RISKYWORDS", "RISKYPATTERNS"],
  SERIAL_FILE_ROOTS: ["ROOTS"],
  SERIAL_IGNORE: ["IGNORED", "IGNOREPORTS"],
  SERIAL_PORT: [],
  SERIAL_LOG_DIR: [],
};

/** Throws for one that seems meant as a limit. Returns the other `SERIAL_` names. */
export function checkStrayVariables(variables: ReadonlyMap<string, string | undefined>): string[] {
  const stray = [...variables].filter(([name, text]) => text?.trim() && !VARIABLES.includes(name))
    .map(([name]) => name);
  for (const name of stray) {
    const meant = limitMeantBy(name);
    if (meant) {
      throw new Error(`${name} is not a setting. Did you mean ${meant}? Rename or unset it.`);
    }
  }
  return stray.filter((name) => name.startsWith("SERIAL_"));
}

function limitMeantBy(name: string): string | undefined {
  const letters = (text: string): string => text.replace(/[^A-Z\d]/g, "");
  // Other programs number their ports, and have a UART_PORT of their own.
  if (/^(?:SERIAL_PORT_?[^S]|UART_(?:PORT|LOG_DIR))/.test(name)) return undefined;
  const typed = letters(name.replace(PREFIX, "SERIAL"));
  return Object.keys(LIMITS).find((limit) =>
    [letters(limit), ...LIMITS[limit].map((words) => `SERIAL${words}`)]
      .some((spelling) => isOneSlipApart(typed, spelling))
  );
}

/** Equal but for a letter that was added, dropped or changed, or two that were swapped. */
function isOneSlipApart(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at];
  return [[1, 0], [0, 1], [1, 1], ...swapped ? [[2, 2]] : []]
    .some(([fromA, fromB]) => a.slice(at + fromA) === b.slice(at + fromB));
}
