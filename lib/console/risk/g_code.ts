import { anyOf, type Risk } from "./risk.ts";

/** G-code, a move that goes on in the last mode, or one of GRBL's own commands. */
export const G_CODE_LINE =
  /^(?:N\d+ *)?(?:[GM]\d+(?:\.\d)?(?:$|[ ;(*]|[A-Z][-\d.])|T\d+$|(?:[XYZ]-?[\d.]+ *){2}|[XYZ]-?\d*\.\d|\$(?:[$#GINCHX]?$|H[XYZ]$|SLP$|\w+=))/i;

/** Codes that report, wait, stop something or choose a mode. Every other may move, heat or store. */
const PASSING = anyOf(`G4 G1[789] G2[01] G5[4-9] G9[014] M5 M9 M20 M21 M25 M27 M31 M78 M8[23] M105
  M107 M108 M11[0-57-9] M122 M154 M155 M400 M410 M503 M504`);

export function riskOfGCode(line: string): Risk | undefined {
  if (line.startsWith("$")) {
    if (/^\$[$#GINC]?$/i.test(line)) return undefined;
    return { word: "this $ command", does: "moves the machine or changes its settings" };
  }
  const code = line.toUpperCase().replace(/^(M11[78]|M20)\b.*|;.*|\([^)]*\)/g, "$1");
  const codes = [...code.matchAll(/([GMT])0*(\d+)/g)].map(([, letter, number]) => letter + number);
  const word = codes.find((one) => !PASSING.test(one)) ??
    (/[XYZABC]-?[\d.]/.test(code) && "a move");
  return word ? { word, does: "may move, heat or store something" } : undefined;
}
