/** The project file as plain data, so that it can go from a session's process to the host. */

export const PROJECT_FILE = "uartlens.yaml";

/** A firmware's own banner and crash line, besides those that are built in. */
export interface LinePatterns {
  boot: readonly RegExp[];
  crash: readonly RegExp[];
}

/** One board of the file. Its paths are absolute. */
export interface ProjectBoard {
  alias: string;
  /** A path, glob, address or USB serial number. Without it, the port that has this alias. */
  port?: string;
  baud?: number;
  elf?: string;
  flash?: { text: string; words: string[]; folder: string };
  patterns: LinePatterns;
  prompt?: string;
  eol?: string;
  encoding?: string;
}

/** For text that may be from any of these boards. */
export function patternsOf(boards: readonly ProjectBoard[]): LinePatterns {
  const all = boards.map(({ patterns }) => patterns);
  return { boot: all.flatMap(({ boot }) => boot), crash: all.flatMap(({ crash }) => crash) };
}

export interface Project {
  /** Absent while there is no such file. */
  path?: string;
  /** Those of the last version that had no mistake. */
  boards: readonly ProjectBoard[];
  /** What is wrong with the file as it is now. */
  problem?: string;
}

export const NO_PROJECT: Project = { boards: [] };
