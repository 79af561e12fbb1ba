/** An invented dump in a platform's real format, and what a report must say of it. */
export interface CrashSample {
  name: string;
  /** Lines that end in `\n`. */
  text: string;
  fatal: boolean;
  /** Matches the cause in words. */
  cause: RegExp;
  /** Each frame's address, or else its function, or else its `file:line`. Innermost first. */
  frames: string[];
}

export function sample(
  name: string,
  cause: RegExp,
  frames: string,
  text: string,
  fatal = true,
): CrashSample {
  return { name, cause, frames: frames ? frames.split(", ") : [], text: text.slice(1), fatal };
}
