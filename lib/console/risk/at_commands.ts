import { anyOf, type Risk } from "./risk.ts";

export const AT_LINE = /^at(?:$|[+&^#$%*!@\\]|[a-z](?:$|[\d+*#&=?]| *&)|d[tp][\d+*#])/i;

/** Commands that take values and still only read, or set what lasts for a session. */
const PASSING = anyOf(`CMEE CM[GU]F CMG[LR] CPB[RFS] CPMS CSCS CNMI C(?:E|G|5G)?REG COPS CFUN CPIN
  CLIP CRC CTZ[RU] CGATT CGACT CGDCONT CGPADDR CGCONTRDP CGSN CSCON CSDH CGEREP CESQ CEER CMER
  QENG QPING QGPS(?:LOC|GNMEA)? QI(?:ACT|DEACT|OPEN|CLOSE|SEND|RD|STATE|DNSGIP|CSGP) QF(?:LST|LDS)
  QHTTP(?:URL|GET|READ) CIP(?:START|SEND|CLOSE|MUX|MODE|RXGET|STATUS|DOMAIN|PING|RECV\\w+|DINFO)
  CSTT SAPBR HTTP(?:PARA|ACTION|READ) CGNS(?:PWR|INF) CW(?:MODE|JAP|LAP|LAPOPT)(?:_CUR)? PING
  BLESCAN SYSLOG USO(?:CR|CO|RD|WR|CL) UPING UCGED XSYSTEMMODE MONI`);
/** Parts of the names of commands that do harm without being given a value. */
const HARMFUL =
  /DEL(?!AY)|ERASE|FORMAT|FMT|RESTORE|DEFAULT|DEF$|FACT|FRESET|FRST|ORGL|RENEW|RMA|CLEAR|CLR|SAVE|STORE|WRITE|UPD|UPGRADE|INSTALL|OTA|DFU|DOWNLOAD|DLOAD|BOOTL|FLASH|POWD|PWROFF|POF$|SHDN|PRTPARA/;

/** A question is harmless. A value given to a command that is not known may be stored for good. */
export function riskOfAt(line: string): Risk | undefined {
  const body = line.slice(2).toUpperCase().replace(/"[^"]*"/g, '""').replaceAll(" ", "");
  for (const command of body.split(";")) {
    const [, basic, name, rest] = /^([^+^#$%*!@]*)(?:.(\w*)(.*))?$/s.exec(command)!;
    const stored = /&[FWZ]|^R$/.exec(basic)?.[0];
    if (stored) return { word: `AT${stored}`, does: "replaces the stored settings" };
    if (name === undefined || /^=?\?$/.test(rest) || basic.startsWith("D")) continue;
    const part = name.endsWith("MODEL") ? undefined : HARMFUL.exec(name)?.[0];
    if (part) return { word: `an AT command with ${part}`, does: "changes lasting state" };
    // Bluetooth modules take a value with no equals sign.
    const hasValue = rest !== "" || /^(?:NAME|PIN|PASS|BAUD|ROLE)./.test(name);
    if (!hasValue || PASSING.test(name) || onlyReads(name, rest)) continue;
    return { word: "this AT command", does: "sets a value that the modem may keep" };
  }
}

function onlyReads(name: string, values: string): boolean {
  if (/^Q\w*CFG$/.test(name)) return values === '=""';
  if (name === "CRSM") return /^=(?:176|178|192|242)\b/.test(values);
  if (name === "CLCK") return /^="",2\b/.test(values);
  return name === "CMNG" && /^=[12]\b/.test(values);
}
