import type { Session } from "../rig/session.ts";

/** For a server that keeps only a ring in memory. Left out, it is the default. */
export type RingSize = "largest" | "small";

/**
 * The best calls that one set of tools offers for each job. A driver is told only what a person
 * would tell an agent. The tasks start with the port closed, and return the replies that hold
 * their answer.
 */
export interface Driver {
  /** The tool by which a server with this set is recognised. */
  knownBy: string;
  keepsHistory: boolean;

  open(session: Session, ring?: RingSize): Promise<unknown>;
  /** A command with default settings. */
  command(session: Session, text: string): Promise<string>;
  commandUntil(session: Session, text: string, ending: string): Promise<string>;
  /** Throws unless the text comes. */
  waitFor(session: Session, text: string): Promise<void>;
  /** Starts a clean test, and gives a function that counts the bytes received since. */
  startCounting(session: Session): Promise<() => Promise<number>>;

  /** The port is opened, `soak` prints a long log, and then the agent is asked for the error. */
  findError(session: Session, soak: () => Promise<void>): Promise<string>;
  /** The board is powered on once the server listens. */
  readUBootEnvironment(session: Session): Promise<string>;
  /** Each command is a line of its own. */
  runShellCommands(session: Session, commands: string[]): Promise<ShellResult[]>;
  /** Resolves with the output of one line. */
  runShellLine(session: Session, line: string): Promise<string>;
  explainCrash(session: Session, command: string): Promise<string>;
  /** The board crashes once the server listens. */
  awaitCrash(session: Session, lastWords: string): Promise<string>;
  /** Resolves with the number of failed runs that the replies show. */
  countFailures(session: Session, test: BootTest): Promise<number>;
  /** As `findError`, but the question is where the number behind `label` is heading. */
  followValue(session: Session, label: string, soak: () => Promise<void>): Promise<string>;
  /** What went wrong between two times, before this server was launched. */
  reviewSpan(session: Session, span: { from: string; to: string }): Promise<string>;
  /** Resolves with whether the replies show that the file arrived whole. */
  loadFile(session: Session, file: FileToLoad): Promise<boolean>;
  /** `replugged` is the person saying that the cable is back in. */
  followReplug(session: Session, lastWords: string, replugged: Promise<void>): Promise<string>;
}

export interface ShellResult {
  output: string;
  exitCode: number;
}

interface BootTest {
  command: string;
  good: string;
  bad: string;
  runs: number;
}

interface FileToLoad {
  path: string;
  remotePath: string;
  bytes: number;
  sha256: string;
}

/** The commands as one line, which prints each one's exit code after its output. */
export function joinCommands(commands: string[]) {
  return commands.map((command) => `${command}; echo =$?`).join("; ");
}

export function splitResults(output: string): ShellResult[] {
  return [...output.matchAll(/([^]*?)^=(\d+)$/gm)]
    .map(([, output, code]) => ({ output: output.trim(), exitCode: Number(code) }));
}
