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
  {
    does: "formats",
    pattern: word("(?:ksf|w|re|fs|sd)?format|mkfs|mke2fs|mkswap|ubiformat|[sc]?fdisk|parted"),
  },
  {
    does: "reflashes",
    pattern: /reflash|flashcp|flashrom|nandwrite|ubiupdatevol|sysupgrade|c[il]upd?ate/i,
  },
  {
    does: "reflashes",
    pattern: /\b(?:sf|nand|mmc|mtd|flash|ubi|eeprom|fuse|gpt)[ _]+(?:write|update|prog)/i,
  },
  { does: "reflashes", pattern: word("dd|dfu|fastboot|ota|fw_?update|fw_?upgrade") },
  {
    does: "reflashes",
    pattern: firstWord("flash(?! +(?:read|info|id|size|status))|upgrade|bootloader"),
  },
  { does: "overwrites a device", pattern: />\s*\/dev\/(?:mtd|mmcblk|sd[a-z]|nvme|ubi)/i },
  { does: "downloads", pattern: word("download|c?downbin(?:web)?|load[bsxy]|tftp(?:boot)?|wget") },
  {
    does: "deletes",
    pattern: word("rm|rmdir|rmtree|del|delete|remove|remfile|unlink|fatrm|truncate"),
  },
  {
    does: "factory-resets",
    pattern: /factory|restore[ _-]?defaults?|\benv +default|firstboot|^AT(?:&F|\+RESTORE)/i,
  },
  { does: "passes a command on", pattern: word("virwebcmd|bypasscmd") },
  { does: "starts a download from a boot menu", pattern: /^D$/i },
  {
    does: "cannot be judged",
    shownAs: "a command that the shell builds",
    pattern: /^(?:[$!]\S|eval\b|(?:ba|a|da)?sh$|[^\s=]*[*?$][^\s=]*\s+[-/])/,
  },
];

export interface Risk {
  /** The part of the text that is risky. */
  word: string;
  does: string;
}

/** Judges one line as a device will see it, and every command in it. */
export function riskOfLine(line: string, extraPatterns: readonly RegExp[]): Risk | undefined {
  if (/^\s*\{/.test(line)) return { word: "{", does: "is a raw JSON object" };
  const commands = line.replace(/["'\\]/g, "").split(/[;&|`](?!F)|\$\(/i);
  const rules = [
    ...RULES,
    ...extraPatterns.map((pattern) => ({
      pattern,
      does: "is in SERIAL_RISKY",
      shownAs: pattern.source,
    })),
  ];
  for (const command of new Set([line, ...commands, ...line.split(/[;&|`]/)])) {
    for (const { pattern, does, shownAs } of rules) {
      const match = pattern.exec(command.trim());
      if (match) return { word: shownAs ?? match[0], does };
    }
  }
}
