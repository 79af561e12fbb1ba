// What the host and a person's tab say to each other. Types only: the page imports this file too.

import type { RpcContext } from "../../common/rpc.ts";

export interface Question {
  port: string;
  /** The session that asks. */
  author: string;
  /** What would be done, with the exact bytes. */
  text: string;
  risk?: string;
  /** Whether a yes can cover the session's later writes on this port. */
  grantable: boolean;
  /** When it lapses, by `Date.now`. */
  until: number;
}

export interface OpenQuestion extends Question {
  /** Never used twice, so that an answer cannot reach a later question. */
  id: string;
}

export type TabAnswer = "approved" | "granted" | "declined";

export interface Grant {
  author: string;
  /** The port's id. */
  port: string;
  label: string;
}

export interface TypingPort {
  id: string;
  label: string;
  asksPassword: boolean;
  /** Why nothing can be sent to it. */
  refusal?: string;
}

export interface TabState {
  questions: OpenQuestion[];
  grants: Grant[];
  ports: TypingPort[];
}

export interface Keys {
  port: string;
  text: string;
  /** A name such as `crlf`. */
  eol?: string;
}

/** The host's end. Those that write emit what the person should know while they wait. */
export interface PersonsHost {
  /** The key from which the tab works out its token under later hosts. */
  key(_: undefined, context: RpcContext): Promise<string>;
  answer(answer: { id: string; answer: TabAnswer }, context: RpcContext): Promise<void>;
  withdraw(grant: Grant, context: RpcContext): Promise<void>;
  /** Resolves with whether it was masked. The host may see a password prompt before the tab. */
  send(line: Keys & { secret: boolean }, context: RpcContext<string>): Promise<boolean>;
  press(keys: Keys, context: RpcContext<string>): Promise<void>;
  reset(port: string, context: RpcContext<string>): Promise<void>;
  /** Prints a port's output in the tab until it is cancelled. `view` comes back with each text. */
  terminal(request: { port: string; view: number }, context: RpcContext): Promise<void>;
}

/** The tab's end. */
export interface PersonsTab {
  show(state: TabState, context: RpcContext): Promise<void>;
  /** Resolves once the text has been drawn. */
  print(output: { view: number; text: string }, context: RpcContext): Promise<void>;
}
