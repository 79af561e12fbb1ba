import { anyOf, type CrashFormat } from "../crash_format.ts";

export const ESP8266: CrashFormat = {
  platform: "ESP8266",
  machine: "xtensa",
  headlines: [
    {
      hints: ["Fatal exception"],
      pattern: /Fatal exception:? ?\(?\d+ ?[()]/,
      cause: "CPU exception",
      trap: true,
    },
    {
      // The same rule closes a dump, so it proves nothing by itself.
      hints: ["CUT HERE FOR"],
      pattern: /CUT HERE FOR EXCEPTION DECODER/,
      cause: "crash",
      part: 1,
      needsFrames: true,
    },
    { hints: ["Exception ("], pattern: /Exception \(\d+\):$/, cause: "CPU exception", part: 3 },
    {
      hints: ["Soft WDT"],
      pattern: /Soft WDT reset(?:$| - )/,
      cause: "software watchdog",
      part: 2,
    },
    { hints: ["Abort called"], pattern: /Abort called$/, cause: "abort() was called", part: 2 },
    {
      hints: ["Unhandled C++"],
      pattern: /Unhandled C\+\+ exception: /,
      cause: "unhandled C++ exception",
      part: 2,
    },
    {
      hints: ["overflow detected."],
      pattern: /Stack overflow detected\.$/,
      cause: "stack overflow",
      part: 2,
    },
    {
      hints: ["Panic "],
      pattern: /\bPanic \S+\.(?:ino|c|cc|cpp|h|hpp):\d+ \S/,
      cause: "panic",
      part: 2,
    },
    { hints: [">>>stack"], pattern: />>>stack>>>/, cause: "crash", part: 4 },
  ],
  body: anyOf(
    /\b(?:epc[123]|excvaddr|depc)=0x|ctx: \w+|sp: [0-9a-f]{8} end:|[0-9a-f]{8}: +[0-9a-f]{8} /,
    /User exception|last failed alloc|Generic Reset|Stack smashing detected/,
  ),
  patience: 4,
  end: /<<<stack<<</,
  message:
    /Exception \(\d|Fatal exception|Soft WDT|Abort called|Unhandled C|Stack \w+ detected|Panic /,
  causes: [
    [/Soft WDT reset/, "software watchdog, the sketch did not yield in time"],
    [/Stack (?:overflow|smashing) detected/, "stack overflow"],
    [/Unhandled C\+\+ exception: OOM/, "out of memory"],
    [/Unhandled C\+\+ exception/, "unhandled C++ exception"],
    [/Panic .*: Assertion /, "assertion failed"],
    [/Panic \S+:\d+/, "panic"],
    [/Abort called/, "abort() was called"],
    [/Exception \(\d+\):/, "CPU exception", "trap"],
  ],
  registers: [["exccause", /[Ee]xception:? ?\(?(\d{1,3}) ?[():]/, 10]],
  frames: [
    { pattern: /Panic (?<file>\S+):(?<line>\d+) (?<function>[^\s:]+(?:::\w+)*)/g },
    { registers: ["epc1"] },
    {
      // Instruction RAM and mapped flash.
      pattern: /\b(?<address>40[12][0-9a-f]{5})\b/g,
      within: /[0-9a-f]{8}: +[0-9a-f]{8} /,
      kind: "guess",
    },
  ],
};
