/** What the host and a session say to each other, in one process or between two. */
import type { RpcContext } from "../common/rpc.ts";
import type { Project } from "../config/project.ts";
import type { Client } from "../session/client.ts";
import type { Keys } from "../session/person/messages.ts";
import type { Reply } from "../session/result.ts";
import type { SavedPort } from "../session/saved_state.ts";
import type { Identity } from "../session/session.ts";

export interface Hello extends Identity {
  /** What earlier hosts have masked. */
  secrets?: readonly string[];
  /** What the ports said before it came counts as read. */
  startsNow?: boolean;
  /** Its ports under the host before this one, and when that host ended. */
  saved?: { ports: SavedPort[]; since: number };
}

export interface ToolRequest {
  name: string;
  /** As the tool's schema has parsed them. */
  args: Record<string, unknown>;
  remainingMs: number;
  /** How long it has already run under a host that has ended. */
  earlierMs: number;
  /** Lines for the end of the reply. */
  notes: string[];
}

export interface FollowRequest {
  /** Empty for every port. */
  port: string;
  recentLines: number;
}

/** The host's end. */
export interface HostEnd {
  /** Comes first. Resolves once the session's ports have their boards. */
  join(hello: Hello, context: RpcContext): Promise<void>;
  /** The session's project file has changed. */
  setProject(project: Project, context: RpcContext): Promise<void>;
  /** Emits its progress while it runs. */
  call(request: ToolRequest, context: RpcContext<string>): Promise<Reply>;
  /** Prints lines through the client until the host ends. Emits what the person should know. */
  follow(request: FollowRequest, context: RpcContext<string>): Promise<void>;
  /** The path of the port that a name means, or of the only one. */
  terminalPort(name: string, context: RpcContext): Promise<string>;
  /** Prints a port's output through the client, escape sequences included, until the host ends. */
  terminal(port: string, context: RpcContext): Promise<void>;
  /** Sends the person's keys. Emits what the person should know while they wait. */
  press(keys: Keys, context: RpcContext<string>): Promise<void>;
  /** A new link that can approve and type, unless the host serves no viewer. */
  personsLink(_: undefined, context: RpcContext): Promise<string | undefined>;
}

/** The session's end. */
export interface SessionEnd extends Client {
  /** Keeps these for the next host. */
  remember(ports: SavedPort[], context: RpcContext): Promise<void>;
  /** Keeps these for every later host, also after a release. */
  keepSecrets(secrets: readonly string[], context: RpcContext): Promise<void>;
  /** The host is letting go of the ports: at the person's wish, or because its process ends. */
  hostEnds(how: { released: boolean }, context: RpcContext): Promise<void>;
}

/** A session's hold on its host. */
export interface Link extends HostEnd {
  leave(): void;
}
