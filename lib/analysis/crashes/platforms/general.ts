/** What no platform's table knows: the shapes that fault handlers and assertions have in common. */
import { type CrashFormat, type FrameRule, type Headline, ignoringCase } from "../crash_format.ts";
import { STACK_LINE } from "../stack_words.ts";

/** The three ways to write a word. One that is too short for a hint gets what may follow it. */
function hintsFor(...words: string[]): string[] {
  return words.flatMap((word) => [word, word[0].toUpperCase() + word.slice(1), word.toUpperCase()])
    .flatMap((word) => word.length < 6 ? [..." :!.,)]\n"].map((next) => word + next) : word);
}

const ADDRESS = String.raw`(?:0x[0-9a-f]{1,16}|(?=[a-f]*\d)[0-9a-f]{6,16})\b`;
const IS = String.raw`\)?(?: ?[[(]\w+[\])])?\s*(?:[:=@]\s*|\s)(?:\[<)?`;
/** Any name with a value that looks like a register's. */
const LABELLED = new RegExp(
  String.raw`(?<![a-z0-9])[a-z][a-z0-9]{0,11}${IS}(?:0x[0-9a-f]+|(?=[a-f]*\d)[0-9a-f]{8,16})\b`,
  "i",
);

const TRACE_HEADING =
  /back ?trace|call[ _]?(?:stack|trace|chain)|stack ?trace|addr2line|callers|\b(?:trace|bt|frames):/i;
/** What a logger puts before an error: `E (5) tag:`, `<err> tag:`, `[FATAL]`. */
const LOG_PREFIX = String
  .raw`(?:(?:E \(\d+\)|<\w+>) [\w.-]+: +|(?:\[[a-z][\w. -]*\] *){1,3}|E: +)?`;
/** `#2 0x08001f20 name`, `[2] 08001f20`, or nothing but addresses. */
const TRACE_ROW = new RegExp(
  String
    .raw`^${LOG_PREFIX}(?:(?:#\d\d?:?|\[ ?\d\d?\]:?|\d\d?[:.)]|at|from)\s+(?:pc[ :=]+)?${ADDRESS}` +
    String.raw`|(?:${ADDRESS}[\s,<>-]*)+$)`,
  "i",
);

/** The lines of any register dump or call trace. */
export const DUMP_LINE: RegExp = ignoringCase(LABELLED, STACK_LINE, TRACE_HEADING, TRACE_ROW);

/** The addresses under a heading such as `Call stack:`, or beside it. */
export const PRINTED_TRACE: FrameRule = {
  pattern: /(?<![\w+/.=])(?:0x(?=\w{3})|(?=\w{8}))(?!0+\b)(?<address>[0-9a-f]{3,16})\b(?![:.])/gi,
  after: TRACE_HEADING,
  within: ignoringCase(TRACE_HEADING, TRACE_ROW),
  until: /^(?!.*(?:trace|call|addr2line)).*(?:stack|regis)|(?:trace|stack)\b.*:$/i,
  kind: "return",
  complete: true,
};

export const STATED_REASON =
  /^\W*(?:(?:\w+ )?(?:reason|cause|msg|message|type)|expr(?:ession)?) *[:=] *(?!0x|\d)\S.*/im;
export const STATED_TASK = /^.{0,40}\b(?:task|thread)(?: name)?(?: *[:=] *| ['"])[a-z].*/im;
export const GIVES_UP = /\b(?:halted|halting|rebooting|resetting)\b/i;

const FILE = String
  .raw`(?<![\w./\\-])(?<file>(?:[a-z]:)?[\w./\\+-]{1,200}\.(?:c|cc|cpp|cxx|h|hpp|ino|rs|zig|s))\b`;
const LINE = String.raw`(?<line>\d{1,6})\b`;
/** The ways to name a place in the source. */
const PLACES = [
  String
    .raw`${FILE}["')\]]?(?:[ ,;:]*(?:[oi]n |at )?\(?line(?: number)?[ :=#]*|[ ,:(@]{1,3})${LINE}`,
  String.raw`\bline[ :=]*${LINE}[ ,;]*(?:in |of )?(?:file)?[ :="']*${FILE}`,
  String.raw`\bfunction: ?(?<function>\w+), line(?: number)?: ?${LINE}`,
];
const PLACE = `(?:${PLACES.join("|").replace(/\?<[a-z]+>/g, "?:")})`;

/** A line of a menu or a help text, or the announcement of a test. */
const OFFER = String
  .raw`\[?\d\d?[).] |.*\b(?:(?:trigger|forc|simulat|provok|generat|induc|inject)(?:e?s?|ing)|caus(?:es?|ing) an?) `;

/** Words that make a line a setting, a count or a memory of an earlier crash. */
const NO_NEWS = String
  .raw`^(?!.*\b(?:last|previous|saved|stored|no|without|installed|enabled|disabled|registered|count|passed|recovered|handled|ignored|caught)\b.{0,24}(?:WORD)|.*(?:WORD)(?:.{0,24}\b(?:installed|enabled|disabled|registered|count|passed|vectors?|table|ok|cleared|ignored|set to)\b| (?:status|flags|reg\w*)\W+(?:0x)?0+$))`;

function news(word: string, rest: string = ""): RegExp {
  return new RegExp(`${NO_NEWS.replaceAll("WORD", word)}${rest}.*?(?:${word})`, "i");
}

const FAULT_WORD = String
  .raw`(?<![a-z_])(?:(?:seg|page|mem|hard|bus|usage)?fault|exception(?! stack)|panic|crash(?:ed)?|abort(?:ed)?|fatal|assert(?= @ 0x)|trap|mcause|oops|violation|(?:illegal|undefined) (?:instruction|access)|divi(?:de|sion) by zero|(?:unhandled|unexpected) (?:interrupt|irq)|(?:watchdog|wdt) (?:timeout|expired|bite))(?![a-z_=])`;

/** `Exception at 0x…` names the instruction. `Fault at address 0x…` may as well name the data. */
const STOPPED_AT =
  /(?:(?:exception|trap|instruction|hard ?fault) at(?: address)?|(?:crash(?:ed)?|(?:bus|usage) ?fault) at):? 0x([0-9a-f]{4,16})\b/i;
const HALTED = /\b(?:system|cpu|core) halted\b|\bhalting (?:the )?(?:system|cpu)|^\W*halted\W*$/i;

/** A line that the project file calls a crash. */
export const OWN_CRASH: Headline = {
  hints: [],
  pattern: /^/,
  cause: "the firmware printed its crash line",
  certain: true,
  trap: true,
};

export const GENERAL: CrashFormat = {
  platform: "firmware",
  isFallback: true,
  headlines: [
    {
      // glibc's and the kernel's. The system goes on.
      hints: ["ssertion"],
      pattern: /^\S+: \S+:\d+: .*Assertion [`'‘].*' failed\.$|RTNL: assertion failed at/,
      cause: "assertion failed",
      survivable: true,
    },
    {
      // Zephyr's ztest, ArduinoUnit and AUnit go on with the next test.
      hints: ["Assertion failed"],
      pattern:
        /^Assertion failed at \S+:\d+: \w+: |Assertion failed: \(.*\) [=!<>]=? \(.*\)(?:, file .*)?\.$/,
      cause: "a test's assertion failed",
      survivable: true,
      alone: true,
    },
    {
      // Linux, of a program that it ends.
      hints: ["]: unhandled ", "unexpected fatal", "Unhandled fault: ", "Unhandled prefetch"],
      pattern:
        /\w\[\d+\]: unhandled |unexpected fatal signal|Unhandled (?:fault|prefetch abort): .* at 0x/,
      cause: "a process was ended by a fault",
      survivable: true,
      needsFrames: true,
      trap: true,
    },
    {
      // Not source code that a shell prints, nor a compiler's message about it.
      hints: hintsFor("assert"),
      pattern: new RegExp(
        String
          .raw`^(?!.*(?:[;{\\]$|static.assert|: (?:warning|note|error): |#\s*(?:include|define)))` +
          // Nor a frame that a monitor has decoded.
          String.raw`(?!(?:--- |#\d+ +)?0x[0-9a-f]+(?::| in )|\(inlined by\))` +
          String.raw`(?=.*assert)(?:(?=.*assert.{0,200}\bfail)|(?!${PLACE}:)` +
          String.raw`(?!.*\b(?:passed|pass|ok|enabled|disabled)\b)` +
          // Nor a signal that a driver asserts.
          String.raw`(?!.*\bto assert |.*?${PLACE}.*\bassert \w+(?: \w+)*\.*$)` +
          String.raw`(?=.*(?:(?<![a-z-])|config)assert(?:ion)?(?![a-z]|\.[ch])))(?=.*?${PLACE})`,
        "i",
      ),
      cause: "assertion failed",
    },
    {
      hints: ["CHECK failed", "Check failed"],
      pattern: new RegExp(`\\bcheck failed(?<!\\w check failed).*?${PLACE}`, "i"),
      cause: "assertion failed",
    },
    { hints: ["overflowed its stack"], pattern: /overflowed its stack/, cause: "stack overflow" },
    {
      // The text that STM32Cube suggests for assert_failed().
      hints: ["Wrong parameters"],
      pattern: /Wrong parameters value: file .* line \d/,
      cause: "assertion failed",
    },
    {
      hints: [...hintsFor("stack overflow", "stackoverflow"), "Stack Overflow", "StackOverflow"],
      pattern: news(
        String.raw`stack ?overflow(?:hook)?(?: detected)?(?:\W*$|!| (?:in|on|for|at|from) \S|` +
          String.raw` ?(?:[:-]| \() ?(?!0\b|on\b|off\b|none\b)\S)(?<!\?)`,
        String.raw`(?!${OFFER}|.*(?:\b(?:check|test|avoid|prevent|fix|cve|may|could|see)|https?:))`,
      ),
      cause: "stack overflow",
    },
    {
      // FreeRTOS calls this hook, which by custom never returns.
      hints: ["MallocFailed", "alloc failed hook", "alloc Failed Hook"],
      pattern: /^\W*(?:vApplication)?malloc ?failed ?hook\W*$/i,
      cause: "out of memory",
    },
    {
      hints: ["alloc failed", "alloc Failed", "ALLOC FAILED"],
      pattern: /^\W*(?:(?:error|fatal)\W+)?(?:pvPort)?malloc failed\W*$/i,
      cause: "out of memory",
      survivable: true,
    },
    {
      hints: hintsFor("panic", "fatal", "abort"),
      pattern: ignoringCase(
        /^[\W_]*(?:kernel |system )?panic[!\]]*[:!] +(?!\d+$|on$|off$|none$|(?:dis|en)abled|button|(?:trigger|force|cause) a)\S/,
        new RegExp(
          String
            .raw`^(?!.*\bretry)[\W_]*(?:panic|fatal(?: error)?|abort)(?: at| in|:) .{0,80}?${PLACE}`,
        ),
      ),
      cause: "fatal error",
    },
    {
      hints: [
        // In lower case the bare word would be found in every "default".
        ...hintsFor("fault").filter((hint) => !/^fault[ ,.)]/.test(hint)),
        ...[" fault", "segfault", "fault at ", "fault in ", "fault det", "fault occ"],
        ...hintsFor("exception", "panic", "crash", "crashed", "abort", "aborted", "fatal"),
        ...hintsFor(
          "assert @",
          "mcause",
          "illegal ",
          "oops!",
          "oops:",
          "violation",
          "unhandled ",
          "unexpected i",
          "unexpected IRQ",
          "undefined ins",
          " by zero",
          "wdt timeout",
          "wdt expired",
          "watchdog timeout",
          "watchdog expired",
          "watchdog bite",
        ),
        ...hintsFor(" trap", "trap:", "trap!", "trap "),
        ...["Trap: ", "Trap! ", "Trap at", " Trap ", " Trap:", "WDT timeout", "WDT expired"],
      ],
      pattern: news(FAULT_WORD),
      cause: "fault",
      repeats: true,
      needsFrames: true,
      trap: true,
      leadIn: /^(?:[\w/]{1,12}[ :=]+(?:0x)?[0-9a-f]{8,16}[\s,]*)+$/i,
    },
  ],
  body: ignoringCase(DUMP_LINE, STATED_REASON, STATED_TASK),
  patience: 4,
  end: GIVES_UP,
  fatal: HALTED,
  proof: ignoringCase(HALTED, /^\W*(?:(?:memory|page|segmentation) )?fault at (?:address )?0x/),
  messageFollows: /^[\W_]*(?:panic|fatal(?: error)?|crash|assert\w*(?: failed)?) ?:$/i,
  quotes: [STATED_REASON, STATED_TASK],
  registers: [
    ["address", STOPPED_AT],
    ["esr_el", /\besr(?:_el\w)?\s*[:= ]\s*(?:0x)?([0-9a-f]{7,16})/i],
    ["far_el", /\bfar(?:_el\w)?\s*[:= ]\s*(?:0x)?([0-9a-f]{1,16})\b/i],
    ["pc", /\belr(?:_el\w)?\s*[:= ]\s*(?:0x)?([0-9a-f]{8,16})/i],
    [
      "fault_address",
      /\b(?:badv?addr|fault(?:ing)?[ _]addr(?:ess)?)\s*[:= ]\s*0x([0-9a-f]{1,16})/i,
    ],
  ],
  frames: [
    ...PLACES.map((place) => ({
      pattern: new RegExp(place, "gi"),
      within: /assert|check failed|wrong param|panic|fatal|abort/i,
      until: /./,
    })),
    { pattern: /assert @ 0x(?<address>[0-9a-f]{3,16})/gi, kind: "return" },
    {
      registers: ["mepc", "sepc", "epc", "pc", "r15", "eip", "rip", "address"],
      // `PC: 2` counts something.
      within: ignoringCase(
        new RegExp(String.raw`(?:pc|r15|[er]ip|elr\w*)${IS}${ADDRESS}`),
        STOPPED_AT,
      ),
    },
    PRINTED_TRACE,
    { registers: ["lr", "ra", "r14", "x30"], within: LABELLED, kind: "return", complete: true },
    {
      // Nothing says what these addresses are.
      pattern: /\b0x(?!0{6})(?<address>[0-9a-f]{8})\b(?!:)/gi,
      within: /(?:^|[\]:] +)#\d\d?:? +0x|^(?:\D*: *)?(?:0x[0-9a-f]{8}[\s,<>-]*){3,}$/i,
      kind: "guess",
    },
  ],
};
