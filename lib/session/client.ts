import type { Crash } from "../analysis/crashes/crash.ts";
import type { DecodedCrash } from "../analysis/crashes/decode_crash.ts";
import type { RpcContext } from "../common/rpc.ts";
import type { Programs } from "../operations/flash.ts";
import type { Files } from "../operations/transfer_files.ts";

/**
 * `granted` is a yes that also covers the session's later writes that are not risky. `dismissed`
 * is a question that was closed with no choice made.
 */
export type Approval = "approved" | "granted" | "declined" | "dismissed" | "unsupported";

/** Where a firmware's symbols come from. An `argument` or a `project`'s must be in the file roots. */
export interface ElfSource {
  from: "argument" | "project" | "setting" | "simulation";
  path: string;
}

/**
 * What a session's own process does for it. The host calls these, directly or over the link, and
 * so never opens a session's files or starts its programs.
 */
export interface Client extends Files, Programs {
  /** Asks the person. Rejects when the signal aborts. */
  ask(question: string, context: RpcContext): Promise<Approval>;
  /** False if `ask` would answer `unsupported`. */
  canAsk(_: undefined, context: RpcContext): Promise<boolean>;
  /** Opens a link in the person's browser. Rejects if that fails, and may never resolve. */
  openBrowser(link: string, context: RpcContext): Promise<void>;
  decodeCrashes(
    request: { crashes: Crash[]; elf: ElfSource },
    context: RpcContext,
  ): Promise<DecodedCrash[]>;
  /** A YAML file inside the file roots. */
  readYaml(path: string, context: RpcContext): Promise<string>;
  /** The file that `SERIAL_TOPOLOGY` names. */
  readRules(path: string, context: RpcContext): Promise<string>;
  /** Whether the person has said yes to this text of the project file. It outlasts a host. */
  isConfirmed(text: string, context: RpcContext): Promise<boolean>;
  noteConfirmed(text: string, context: RpcContext): Promise<void>;
  /** Shows followed lines. Resolves when they are written, and rejects if nobody reads them. */
  print(text: string, context: RpcContext): Promise<void>;
}
