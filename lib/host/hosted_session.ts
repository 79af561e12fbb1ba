import { lazily } from "../common/lazily.ts";
import { NO_CONTEXT, type RpcContext } from "../common/rpc.ts";
import { escapeControls, shorten } from "../common/text.ts";
import type { Project } from "../config/project.ts";
import { nextEvent } from "../common/waiting.ts";
import { type Board, labelsOf } from "../ports/board.ts";
import { followBoards } from "../ports/follow.ts";
import { CrashWatcher } from "../session/crash_watcher.ts";
import { Call } from "../session/call.ts";
import { overruledSettings } from "../session/overruled_settings.ts";
import { keyboardOf } from "../session/person/keyboard.ts";
import type { Keys } from "../session/person/messages.ts";
import type { Reply } from "../session/result.ts";
import { restorePorts, savePorts } from "../session/saved_state.ts";
import { Session } from "../session/session.ts";
import type { Host } from "./host.ts";
import type { FollowRequest, Hello, Link, SessionEnd, ToolRequest } from "./link.ts";

/** The tools load at the first call, which `view` and `tail` never make. */
const loadRunTool = lazily(() => import("./run_tool.ts"));

const REMEMBER_MS = 500;

/** The host's end of one session. */
export class HostedSession implements Link {
  session: Session | undefined;
  readonly #pending = new Set<Promise<unknown>>();
  #watches: (() => void)[] = [];
  #isRemembering = false;
  /** Until then it has no ports here, and must keep those that it had under the last host. */
  #hasJoined = false;

  /** A session `inOtherProcess` outlives this host, and so is kept up to date for the next. */
  constructor(
    private readonly host: Host,
    readonly end: SessionEnd,
    private readonly inOtherProcess: boolean,
  ) {}

  async join(hello: Hello): Promise<void> {
    const { registry, environment, viewerUrl, person } = this.host;
    const mesh = this.host.meshFor(hello.settings);
    const author = this.host.authorFor(shorten(escapeControls(hello.name), 60));
    const hosting = { registry, viewerUrl, person, author, mesh };
    const session = new Session(hello, this.end, environment, hosting);
    this.session = session;
    registry.secrets.add(...hello.secrets ?? []);
    await mesh.catch(() => {});
    if (!this.host.sessions.has(this)) return;
    if (this.inOtherProcess) {
      this.#watches = [registry, person].map((one) => one.onChange(() => this.#rememberSoon()));
      this.#watches.push(this.#rememberNewLines(session));
    }
    const watcher = new CrashWatcher(session);
    const watch = (): void => watcher.watch(session.boards);
    this.#watches.push(registry.onChange(watch), () => watcher.watch([]));
    const shareSecrets = (): void =>
      void this.end.keepSecrets(registry.secrets.all, NO_CONTEXT).catch(() => {});
    this.#watches.push(registry.secrets.onAdd(shareSecrets));
    shareSecrets();
    const { saved, startsNow } = hello;
    for (const board of startsNow && !saved ? registry.boards : []) {
      const bookmark = session.bookmark(board);
      bookmark.advance({ line: board.log.last });
      bookmark.tell(bookmark.latest);
    }
    await registry.join(session, async () => {
      if (saved) await restorePorts(session, registry, saved.ports, saved.since);
    });
    this.#hasJoined = true;
    if (this.host.sessions.has(this)) watch();
    this.remember();
  }

  async setProject(project: Project): Promise<void> {
    this.session!.project = project;
    await this.host.registry.setProject(this.session!, project.boards);
  }

  call(request: ToolRequest, context: RpcContext<string>): Promise<Reply> {
    return this.#tracked(async () => {
      const { runTool } = await loadRunTool();
      const reply = await runTool(this.session!, request, context);
      // Any session may be the next host, and needs what this call has sent.
      for (const hosted of this.host.sessions) hosted.remember();
      return reply;
    });
  }

  follow({ port, recentLines }: FollowRequest, context: RpcContext<string>): Promise<void> {
    return this.#tracked(async () => {
      const session = this.session!;
      const { registry, portsClosed } = this.host;
      if (port) await registry.scanner.openNamed(session, port);
      const only = port ? this.#boardCalled(port) : undefined;
      const boards = (): Board[] => only ? [only] : session.boards;
      if (only) {
        overruledSettings(session, only).map(escapeControls).forEach((line) => context.emit(line));
      }
      if (boards().length === 0) context.emit("Waiting for a port to be plugged in.");
      for (const board of boards()) {
        board.settled.then(() =>
          board.problem && context.emit(`${escapeControls(board.problem.message)} Waiting for it.`)
        );
      }
      const ended = AbortSignal.any([portsClosed, context.signal]);
      const onChange = (listener: () => void): () => void => registry.onChange(listener);
      for await (const text of followBoards({ boards, onChange, recentLines, ended })) {
        await this.end.print(text, { ...NO_CONTEXT, signal: context.signal });
      }
    });
  }

  async terminalPort(name: string, { signal }: RpcContext): Promise<string> {
    const session = this.session!;
    const board = name ? this.#boardCalled(name) : new Call(session, signal, Infinity).onlyBoard;
    if (!board) {
      const labels = labelsOf(session.boards) || "none";
      throw new Error(`Name a port: uartlens term PORT. Watched: ${labels}. See uartlens ports.`);
    }
    await board.settled;
    return board.path;
  }

  async terminal(port: string, { signal }: RpcContext): Promise<void> {
    const { terminalFeed } = await import("../session/person/terminal_feed.ts");
    const board = this.#boardCalled(port);
    for await (const text of terminalFeed(board, AbortSignal.any([this.host.leaving, signal]))) {
      await this.end.print(text, { ...NO_CONTEXT, signal });
    }
    // The port may close now.
    keyboardOf(board).line.markNow();
    await nextEvent(() => {}, { signals: [this.host.portsClosed, signal] });
  }

  async press({ port, text }: Keys, context: RpcContext<string>): Promise<void> {
    if (!this.session!.settings.write) throw new Error("Not sent: SERIAL_WRITE is off.");
    await keyboardOf(this.#boardCalled(port)).press(text, undefined, context);
    this.host.person.noteChange();
  }

  personsLink(): Promise<string | undefined> {
    return Promise.resolve(this.host.person.newLink?.());
  }

  /** Stops its writes, and closes the ports that only it has wanted. */
  leave(): void {
    for (const stop of this.#watches) stop();
    this.host.sessions.delete(this);
    this.host.person.noteChange();
    for (const operation of this.session?.operations ?? []) operation.cancel();
    if (this.session) this.host.registry.leave(this.session);
  }

  /** Resolves when the calls that are under way have ended. */
  idle(): Promise<unknown> {
    return Promise.allSettled(this.#pending);
  }

  #boardCalled(port: string): Board {
    const session = this.session!;
    const board = session.find(port, session.boards);
    if (board) return board;
    const among = session.policy.restricted ? " among those of SERIAL_PORT" : "";
    const labels = labelsOf(session.boards) || "none";
    throw new Error(
      `No port is called ${JSON.stringify(port)}${among}. Watched: ${labels}. See uartlens ports.`,
    );
  }

  async #tracked<Value>(work: () => Promise<Value>): Promise<Value> {
    const working = work();
    this.#pending.add(working);
    return await working.finally(() => this.#pending.delete(working));
  }

  /** Without stored logs, only this tells the next host which line numbers have been given. */
  #rememberNewLines(session: Session): () => void {
    let known = 0;
    const timer = setInterval(() => {
      const lines = session.boards.reduce((sum, { log }) => sum + log.last, 0);
      if (lines !== known) this.remember();
      known = lines;
    }, REMEMBER_MS);
    return () => clearInterval(timer);
  }

  #rememberSoon(): void {
    if (this.#isRemembering) return;
    this.#isRemembering = true;
    setTimeout(() => this.remember());
  }

  /** Gives the session's process what it needs to go on under the next host. */
  remember(): void {
    this.#isRemembering = false;
    // The ports of a host that is ending are closing, which is not how the session wants them.
    if (!this.inOtherProcess || !this.#hasJoined || this.host.leaving.aborted) return;
    this.end.remember(savePorts(this.session!), NO_CONTEXT).catch(() => {});
  }
}
