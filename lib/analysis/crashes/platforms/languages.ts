import { anyOf, type CrashFormat } from "../crash_format.ts";

/** A class name that stands alone, or one of the usual endings after any noise. */
const PYTHON_EXCEPTION = anyOf(
  /^(?:[a-z_]\w*\.)*[A-Z]\w*[a-z]\w*(?::|$)/,
  /(?<!raise |except )\b[A-Z]\w{0,64}(?:Error|Exception|Interrupt|Exit)(?::|$)/,
);

const PYTHON_CAUSES: Record<string, string> = {
  OSError: "a device or file operation failed",
  MemoryError: "out of memory",
  ImportError: "a module could not be imported",
  NameError: "a name is not defined",
  AttributeError: "an object lacks an attribute",
  TypeError: "a value has the wrong type",
  ValueError: "a bad value",
  IndexError: "an index is out of range",
  KeyError: "a key is missing",
  ZeroDivisionError: "divide by zero",
  SyntaxError: "the source does not parse",
  AssertionError: "assertion failed",
};

/** MicroPython and CircuitPython. */
export const PYTHON: CrashFormat = {
  platform: "Python",
  headlines: [{
    hints: ["Traceback (m"],
    pattern: /Traceback \(most recent call last\):/,
    cause: "uncaught Python exception",
    survivable: true,
    needsFrames: true,
  }],
  body: /File ".*"(?:, line \d+|$)/,
  patience: 4,
  end: PYTHON_EXCEPTION,
  // CircuitPython stops a program with ReloadException when a file is saved.
  harmless: /\b(?:KeyboardInterrupt|SystemExit|ReloadException)(?::|$)/,
  message: PYTHON_EXCEPTION,
  details: Object.entries(PYTHON_CAUSES).map((
    [name, words],
  ) => [new RegExp(`\\b${name}(?::|$)`), `${words} (${name})`]),
  frames: [{
    pattern: /File "(?<file>[^"]*)"(?:, line (?<line>\d{1,9}))?(?:, in (?<function>\S+))?/g,
    outermostFirst: true,
  }],
};

/** CircuitPython restarts when its own code fails, and tells of it afterwards. */
export const SAFE_MODE: CrashFormat = {
  platform: "CircuitPython",
  headlines: [{
    hints: ["crashed hard"],
    pattern: /CircuitPython (?:core )?code crashed hard/,
    cause: "the interpreter crashed, and restarted in safe mode",
    survivable: true,
  }],
  body: /Please file an issue|with the contents of|github\.com\/adafruit/,
  patience: 2,
  messageFollows: /crashed hard/,
  details: [[/Hard ?[fF]ault/, "HardFault"]],
  frames: [],
};

/** esp-backtrace, the panic crates that print, and `std` on ESP-IDF. */
export const RUST: CrashFormat = {
  platform: "Rust",
  headlines: [
    { hints: ["= PANIC ="], pattern: /=== PANIC ===/, cause: "Rust panic" },
    {
      hints: ["panicked at"],
      pattern: /panicked at .*\.rs:\d+|(?<![a-z] )panicked at '/,
      cause: "Rust panic",
      part: 1,
    },
    {
      hints: ["A panic occ"],
      pattern: /!! A panic occurr?ed (?:in '|at an unknown)/,
      cause: "Rust panic",
    },
    {
      hints: ["Exception occurred '", "Exception '"],
      pattern: /Exception (?:occurred '\w+'|'[\w /]+' mepc=)/,
      cause: "CPU exception",
      part: 2,
      trap: true,
    },
  ],
  handsOverTo: "ESP32",
  body: anyOf(
    /Backtrace:$|(?:^|[$>] |[^ -~])0x[0-9a-f]{8}\b|RUST_BACKTRACE|^(?:left|right): |\.rs:\d+|^at \S+:\S+$/,
    /^(?:Context|TrapFrame|PC=|[A-Za-z]\w{1,9}[:=] ?0x[0-9a-f]+|\}$)/,
    /^(?:PanicInfo|payload:|message:|location:|Location \{|file:|line:|col:|can_unwind|force_no|[)}],$)/,
    /^called `|^index out of|^attempt to /,
  ),
  patience: 4,
  message: /panicked at |A panic occ|Exception (?:occurred )?'/,
  messageFollows: /panicked at [^']*:\d+:\d+:$/,
  details: [
    [/index out of bounds/, "index out of bounds"],
    [/unwrap\(\)` on a `None`/, "unwrap of None"],
    [/unwrap\(\)` on an `Err`/, "unwrap of an error"],
    [/attempt to \w+(?: \w+)? with overflow/, "integer overflow"],
    [/attempt to divide by zero/, "divide by zero"],
    [/assertion (?:`.*` )?failed/, "assertion failed"],
    [/memory allocation of \d+ bytes failed/, "out of memory"],
  ],
  frames: [
    {
      pattern: /(?:panicked at (?!')|', )(?<file>(?:(?!', ).){1,300}?\.rs):(?<line>\d{1,9})/g,
      until: /./,
    },
    { pattern: /A panic occurr?ed in '(?<file>[^']+)', at line (?<line>\d{1,9})/g },
    { registers: ["mepc", "pc"] },
    // esp-backtrace has already stepped each address back to its call.
    { pattern: /(?:^|[$>] |[^ -~])0x(?<address>[0-9a-f]{8})(?![\w:])/g, after: /Backtrace:$/ },
  ],
};
