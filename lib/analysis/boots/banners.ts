import type { Boot } from "./boot.ts";
import { esp32Reset, esp8266Reset } from "./reset_causes.ts";

export type BootFacts = Partial<Pick<Boot, "cause" | "deepSleep" | "downloadMode">>;

export interface Banner {
  /** As a crash headline's: literal text of six characters or more, by which the line is found. */
  hints: readonly string[];
  pattern: RegExp;
  /** A banner goes on with the current boot if its stage is later than the last one seen. */
  stage: number;
  /** It goes on with the current boot from any stage, but only once. */
  within?: boolean;
  /** No stage comes before it. */
  first?: boolean;
  /** The firmware's own. It is the last stage, and comes once in a boot. */
  own?: boolean;
  /** It may come any time after the stage before, which can wait at a prompt. */
  unhurried?: boolean;
  /** Text just before it that shows that there was no reboot. */
  notAfter?: RegExp;
  /** A command that prints this banner without a reboot. */
  reprintedBy?: RegExp;
  /** It is printed whenever a program gives way to the prompt. */
  greetsPrompt?: boolean;
  facts?: (match: RegExpExecArray) => BootFacts;
}

export const READS_KERNEL_LOG =
  /\b(?:dmesg|journalctl|logread|cat|grep|head|tail|less|more|strings)\b/;

/** The banner of a user's firmware, which the project file names or a reset has shown. */
export function ownBanner(place: number): Banner {
  const reprintedBy =
    /\b(?:ver|version|\w*info|about|banner|help|menu|status|ati|log|dmesg|id|idn|fw|[cg]*mr|uname|show|m115)\b|^(?:[vih?]|\$i)(?:\\[rn])*$/i;
  return { hints: [], pattern: /^/, stage: 10 + place, own: true, reprintedBy };
}

/** The first row that matches a line counts. */
export const BANNERS: readonly Banner[] = [
  {
    hints: ["rst cause"],
    pattern: /rst cause:? ?(\d+), ?boot mode:? ?\((\d)/,
    stage: 6,
    first: true,
    facts: ([, cause, mode]) => esp8266Reset(Number(cause), Number(mode)),
  },
  {
    hints: ["rst:0x"],
    pattern: /(?:^|(?=rst:\w+ \(\w+\),boot:))rst:0x([0-9a-f]{1,2}) \((\w+)\)(.*)/,
    stage: 2,
    facts: ([, code, name, mode]) => esp32Reset(code, name, mode),
  },
  {
    // The dates of the ESP32's two ROMs. Later chips name themselves.
    hints: ["ESP-ROM:", "ets Jun ", "ets Jul "],
    pattern: /ESP-ROM:esp|ets Ju[nl] [ \d]?\d 20\d\d \d\d:/,
    stage: 1,
  },
  {
    hints: ["or download"],
    pattern: /^waiting for download$/,
    stage: 3,
    within: true,
    facts: () => ({ downloadMode: true }),
  },
  { hints: ["2nd stage"], pattern: /boot: ESP-IDF \S+ 2nd stage bootloader/, stage: 3 },
  {
    hints: ["U-Boot TPL"],
    pattern: /U-Boot TPL \d{4}\.\d\d\S* \(/,
    stage: 1,
  },
  { hints: ["U-Boot SPL"], pattern: /U-Boot SPL \d{4}\.\d\d\S* \(/, stage: 2 },
  { hints: ["Booting Trusted"], pattern: /NOTICE: +Booting Trusted Firmware/, stage: 1 },
  // TI's K3 chips run one SPL before this line and another after it.
  { hints: ["Starting ATF"], pattern: /Starting ATF on ARM64 core/, stage: 1, within: true },
  { hints: ["OpenSBI v"], pattern: /^OpenSBI v\d/, stage: 3 },
  {
    hints: ["U-Boot 2", "U-Boot 1"],
    pattern: /(?<![a-z:] |=)U-Boot (?:\d{4}\.\d\d|1\.\d\.\d)\S*(?: \(|$)/,
    stage: 4,
    reprintedBy: /\bver(?:s(?:i(?:on?)?)?)?\b|printenv|\b(?:env print|strings|grep|cat)\b/,
  },
  {
    hints: ["Booting Linux"],
    pattern: /Booting Linux on physical CPU/,
    stage: 5,
    unhurried: true,
    reprintedBy: READS_KERNEL_LOG,
  },
  {
    hints: ["Linux version"],
    pattern: /(?:^|\] ?|>)Linux version \d+\.\d+/,
    stage: 6,
    unhurried: true,
    reprintedBy: READS_KERNEL_LOG,
  },
  { hints: ["** Booting"], pattern: /\*\*\* Booting MCUboot /, stage: 4 },
  // Nordic's first loader and an older MCUboot print Zephyr's banner, as the application then does.
  { hints: ["to boot slot"], pattern: /Attempting to boot slot \d/, stage: 3, within: true },
  {
    hints: ["Starting bootloader"],
    pattern: /(?:mcuboot|\bI): Starting bootloader$/,
    stage: 4,
    within: true,
  },
  {
    hints: ["first image slot"],
    pattern: /Jumping to the first image slot/,
    stage: 4,
    within: true,
  },
  {
    hints: ["** Booting"],
    pattern: /\*\*\* Booting (?:Zephyr OS|nRF Connect SDK|\S.{0,60} v?\d+\.\d.{0,60} \*\*\*)/,
    stage: 6,
  },
  { hints: ["Booting TF-M"], pattern: /Booting TF-M v?\d/, stage: 5 },
  { hints: ["This is RIOT"], pattern: /main\(\): This is RIOT! \(Version/, stage: 6 },
  {
    hints: ["Thread Operating"],
    pattern: /- RT - +Thread (?:\w+ )?Operating System/,
    stage: 6,
    reprintedBy: /\bversion\b/,
  },
  { hints: ["NuttShell"], pattern: /NuttShell \(NSH\)/, stage: 6, reprintedBy: /^(?:exit|n?sh)\b/ },
  { hints: ["' for help]"], pattern: /Grbl\w* \d\S* \[.*'\$\w*' for help\]/, stage: 6 },
  { hints: ["Marlin "], pattern: /^(?:echo: ?)?Marlin (?:bugfix-)?\d\.\d\S*$/, stage: 6 },
  {
    hints: ["soft reboot"],
    pattern: /(?:^|MPY: |PYB: |>>> )soft reboot$/,
    stage: 6,
    first: true,
    facts: () => ({ cause: "soft reboot" }),
  },
  {
    hints: ["MicroPython ", "CircuitPython "],
    pattern: /(?:MicroPython|Adafruit CircuitPython) \S+ on \d{4}-\d\d-\d\d;/,
    stage: 7,
    unhurried: true,
    greetsPrompt: true,
    notAfter: /Press any key to enter the REPL.*\s*$/,
  },
];

export function bannerIn(text: string): [Banner, RegExpExecArray] | undefined {
  for (const banner of BANNERS) {
    const match = banner.pattern.exec(text);
    if (match) return [banner, match];
  }
  return undefined;
}
