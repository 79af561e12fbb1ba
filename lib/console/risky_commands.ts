/** Commands that erase, format, reflash, download, delete or factory-reset. */
interface RiskRule {
  does: string;
  /** Tried on each command, without its quotes and in any letter case. */
  pattern: RegExp;
  /** Named in place of the match, where that could hold much of a secret. */
  shownAs?: string;
}

function word(words: string): RegExp {
  return new RegExp(`(?<![a-z0-9])(?:${words})(?![a-z])`, "i");
}

function firstWord(words: string): RegExp {
  return new RegExp(`^(?:${words})(?![a-z])`, "i");
}

const RULES: readonly RiskRule[] = [
  { does: "erases", pattern: /erase|(?<![a-z])wipe|blkdiscard|shred\b|\bscrub\b/i },
  { does: "erases", pattern: /(?:nvs|eeprom|flash)[ _-]?clear|clear[ _-]?(?:nvs|eeprom|flash)/i },
  {
    does: "formats",
    pattern: word(
      "(?:ksf|w|re|fs|sd|ubi)?format(?:fs|sd|disk|all)?|mkfs|mke2fs|mkswap|[sc]?fdisk|parted",
    ),
  },
  {
    does: "reflashes",
    pattern:
      /reflash|flashcp|flashrom|nandwrite|ubiupdatevol|sysupgrade|swupdate|rauc install|c[il]upd?ate/i,
  },
  {
    does: "reflashes",
    pattern:
      /\b(?:sf|nand|mmc|mtd|flash|ubi|eeprom|fuse|gpt)[ _]+(?:-\w+ +){0,4}(?:write|update|prog)/i,
  },
  {
    does: "reflashes",
    pattern: word(
      "dfu|fastboot|ota|(?:fw|firmware)[ _-]?up(?:date|grade)|up(?:date|grade)[ _-](?:fw|firmware)",
    ),
  },
  {
    does: "enters the bootloader",
    pattern: word("bootloader(?! +(?:info|version|status))|bootsel"),
  },
  { does: "overwrites a device", pattern: /(?:^|\/|\b(?:sudo|busybox) +)dd(?!\S)|\bdd +\w+=/i },
  {
    does: "reflashes",
    pattern: firstWord("flash(?![ _]+(?:read|info|id|size|status))|upgrade"),
  },
  {
    does: "overwrites a device",
    shownAs: "a write to /dev",
    pattern: /(?:>\s*|\b(?:tee|cp) +(?:\S+ +){0,4})\/dev\/(?:mtd|mmcblk|sd[a-z]|nvme|ubi)/i,
  },
  {
    does: "downloads",
    pattern: word("download|c?downbin(?:web)?|load[bsxy]|tftp(?:boot)?|wget|curl"),
  },
  {
    does: "deletes",
    pattern: word("(?:rm|del|delete|remove)(?:all|file|dir|tree)?|remfile|unlink|fatrm|truncate"),
  },
  { does: "deletes", pattern: /^AT[+^#](?:\w*DEL|CMGD)/i },
  {
    does: "factory-resets",
    pattern:
      /factory|(?:restore|reset)[ _-]?(?:to[ _-])?defaults?|\benv +default|firstboot|^AT\+RESTORE|&F(?<=^AT[^"]*)/i,
  },
  { does: "passes a command on", pattern: word("virwebcmd|bypasscmd") },
  { does: "starts a download from a boot menu", pattern: /^D$/i },
  {
    does: "cannot be judged",
    shownAs: "a command that the shell builds",
    pattern:
      /^(?:[$!]\S|eval\b|(?:ba|a|da)?sh$|\w+\$[{'"]|\/[^\s*?]*[*?]|[\w./]*[*?$][\w./*?]*\s+[-/])/,
  },
  { does: "is a raw JSON object", pattern: /^\{/ },
];

/** A whole line that only prints, whatever it names. */
const ONLY_PRINTS = /^\s*(?:help|man|echo|cat|ls|grep|which) [^;&|`<>$(]*$/i;

export interface Risk {
  /** The part of the text that is risky. */
  word: string;
  does: string;
}

/** Judges one line as a device will see it, and every command in it. */
export function riskOfLine(line: string, extraPatterns: readonly RegExp[]): Risk | undefined {
  const rules = [
    ...ONLY_PRINTS.test(line) ? [] : RULES,
    ...extraPatterns.map((pattern) => ({
      pattern,
      does: "is in SERIAL_RISKY",
      shownAs: pattern.source,
    })),
  ];
  for (const command of readingsOf(line)) {
    for (const { pattern, does, shownAs } of rules) {
      const match = pattern.exec(command.trim());
      if (match) return { word: shownAs ?? match[0], does };
    }
  }
}

/** The line and its commands: as they are, and without the quotes and bytes that a device drops. */
function readingsOf(line: string): Set<string> {
  const plain = line.replace(/["'\\]|[^\0-\x7f]/g, "");
  return new Set([line, ...plain.split(/[;&|`]|\$\(/), plain, ...line.split(/[;&|`]/)]);
}
