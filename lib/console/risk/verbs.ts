/** For a console with commands of its own: Zephyr, ESP-IDF, RT-Thread, or any other firmware. */
import { anyOf, type Risk } from "./risk.ts";

/** Its command and subcommands are among a line's first words. */
const MAX_DEPTH = 4;

/** What follows one of these only names what is to be read. */
const READS_REST = anyOf("help man usage get show print describe query is has");
const READS = anyOf(
  `status state stat stats \\w*info information list ls read rd dump version ver id size
  probe scan check verify count usage page pages progress sense tree`,
);

const HARMFUL: [does: string, verbs: RegExp][] = [
  ["erases", anyOf("(?!erased$|erasesize$).*erase.* wipe.* scrub nuke destroy purge zeroize zap")],
  [
    "formats",
    anyOf("(?:re|fs|sd|ubi)?format(?:fs|sd|disk|all|flash)? mkfs\\w* mkfatfs repartition"),
  ],
  [
    "deletes",
    anyOf(
      `(?:rm|del|delete|remove)(?:all|file|dir|tree)? [lvp][vg]remove unlink trunc truncate unpair
    forget unprovision`,
    ),
  ],
  [
    "reflashes",
    anyOf(".*reflash.* (?:fw|firmware|ota)up(?:date|grade) upgrade rollback sysupgrade"),
  ],
  ["factory-resets", anyOf("factory(?:reset|default)s? (?:reset|restore|load)defaults? restore")],
  [
    "changes lasting state",
    anyOf(`burn blow provision commit persist save(?:config|cfg|env|all)?
    calibrate rename mkdir markbad (?:flash|eeprom|nvs|nv|otp|ee)(?:write|clear|wr|set)
    (?:write|clear)(?:flash|eeprom|nvs|otp|all)`),
  ],
  ["writes memory", anyOf("poke mem(?:set|cpy|wr?) mwr wreg regwr? w(?:8|16|32)")],
  ["switches the board off", anyOf("poweroff shutdown shipmode")],
];

/** These are harmful unless the command only asks about them. */
const SUBJECTS: [does: string, nouns: RegExp][] = [
  ["reflashes", anyOf("flash ota fota dfu uf2 fastboot mcuboot ymodem xmodem")],
  ["enters the bootloader", anyOf("bootloader bootsel isp")],
  ["downloads", anyOf("download")],
  ["factory-resets", anyOf("factory")],
  [
    "moves or heats something",
    anyOf(`motor stepper servo heater heat valve pump actuator relay laser spindle jog esc throttle
      pwm dac`),
  ],
];

/** These are harmful when they are done to something that lasts. */
const CHANGES = anyOf(`write wr w set put add clear clr fill reset default defaults init store load
  update prog program lock unlock protect unprotect confirm import generate bench test \\w*[^a]set`);
const LASTING = anyOf(`eeprom ee nvs nv nvm nvram fram otp e?fuses? uicr rdp fal sf nand mtd mmc sd
  disk fs lfs file partition settings? config cfg conf params? env kv fw firmware image img slot boot
  keys? certs? cred credentials? bonds? dataset cal calib calibration mac serial sn i2c spi mem
  memory reg tpm2? bootcount regulator pmic charger defaults configuration userdata serialno
  \\w+key \\w*eui id baud baudrate bootmode`);

/** Commands that the words above would misjudge. The first row that matches counts. */
const EXCEPTIONS: [pattern: RegExp, risk?: Risk][] = [
  [/^log (?!erase|delete|wipe|rm)/],
  [/\bformat (?:json|csv|text|hex|ascii|raw|binary)\b/],
  [/^mcuboot$/],
  [/^(?:bt|ble) clear/, { word: "bt clear", does: "deletes the pairings" }],
  [/^mesh reset/, { word: "mesh reset", does: "takes the node out of its network" }],
  [/^regulator (?:enable|disable)/, { word: "regulator", does: "switches a supply" }],
  [/^(?:reset|clear) all\b/, { word: "all", does: "may take the stored settings with it" }],
  [/^copy \w+ (?:start|flash|nvram)/, { word: "copy", does: "replaces what is stored" }],
  [/^(?:update|program|write|wr|ry|rz)(?: |$)/, {
    word: "the first word",
    does: "writes to the board",
  }],
  [/^(?:\w+ )?arm$|^arm /, { word: "arm", does: "lets something move" }],
  [/^(?:move|goto|home|fire)$/, { word: "the first word", does: "moves something" }],
];

/** `nvs_erase`, `factory-reset` and `deleteAll` are each two words. */
function partsOf(name: string): string[] {
  return name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().split(/[^a-z\d]+/).filter(Boolean);
}

/** Judges a command by its verb and by what that acts on. `words` has the command's name first. */
export function riskOfVerbs(words: readonly string[]): Risk | undefined {
  const parts = commandPartsOf(words);
  const exception = EXCEPTIONS.find(([pattern]) => pattern.test(parts.join(" ")));
  if (exception) return exception[1];
  const reader = parts.findIndex((part) => READS_REST.test(part) || READS.test(part));
  // In `list delete 3` the list is what is acted on.
  const actsAfter = reader >= 0 && !READS_REST.test(parts[reader]);
  const active = reader < 0 ? parts : parts.slice(0, actsAfter ? reader + 2 : reader);
  const harm = findIn(HARMFUL, active);
  if (harm) return harm;
  const [change, lasting] = [CHANGES, LASTING].map((list) =>
    active.find((part) => list.test(part))
  );
  const changesFirst = change !== undefined && (reader < 0 || parts.indexOf(change) < reader);
  if (reader >= 0 && !changesFirst) return undefined;
  if (change === "write" && !/^(?:uart|gpio|led|lcd|gatt|pin|digital)$/.test(parts[0])) {
    return { word: change, does: "may change lasting state" };
  }
  if (change && lasting) return { word: `${lasting} ${change}`, does: "changes lasting state" };
  return /^(?:-h|--help|\?)$/.test(words[1] ?? "") ? undefined : findIn(SUBJECTS, active);
}

/** Whether a command says that it only reads, as `fwtool status` does. */
export function namesReading(words: readonly string[]): boolean {
  return commandPartsOf(words.slice(0, 3)).some((part) =>
    READS_REST.test(part) || READS.test(part)
  );
}

/** A number or a path is an argument, and so is all that follows it. */
function commandPartsOf([name, ...rest]: readonly string[]): string[] {
  const end = rest.findIndex((word) => !/^-{0,2}[a-z][\w=,:-]*$/i.test(word));
  return [name, ...rest.slice(0, end < 0 ? MAX_DEPTH : Math.min(end, MAX_DEPTH))]
    .flatMap(partsOf).flatMap(splitVerb);
}

/** Small firmware joins a verb to what it changes, as in `setmac`. */
function splitVerb(part: string): string[] {
  const [, verb, noun] = /^(set|clear|reset|write)(?!env)(.+)/.exec(part) ?? [];
  return noun && LASTING.test(noun) ? [verb, noun] : [part];
}

function findIn(table: [string, RegExp][], parts: string[]): Risk | undefined {
  for (const part of parts) {
    const bare = part.replace(/(?<=[a-z]{3})\d+$/, "");
    const row = table.find(([, words]) => words.test(bare));
    // A word that merely holds a verb may be most of a password.
    if (row) return { word: /erase|wipe|reflash/.exec(bare)?.[0] ?? bare, does: row[0] };
  }
}
