/** Serves a tab that was opened with the person's link. The caller has checked its token. */
import { NO_CONTEXT, RpcPeer } from "../common/rpc.ts";
import { escapeControls } from "../common/text.ts";
import { nextEvent } from "../common/waiting.ts";
import { parseEol } from "../console/command_plan.ts";
import type { Board } from "../ports/board.ts";
import { type Keyboard, keyboardOf } from "../session/person/keyboard.ts";
import type { PersonsHost, PersonsTab, TabState } from "../session/person/messages.ts";
import { terminalFeed } from "../session/person/terminal_feed.ts";
import type { Host } from "./host.ts";

/** How often the ports are looked at, for a password prompt or a change of state. */
const LOOK_MS = 200;

export function servePersonsTab(socket: WebSocket, host: Host, tabKey: () => string): void {
  const key = tabKey();
  const closed = new AbortController();
  const peer: RpcPeer<PersonsTab> = new RpcPeer((message) => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  }, methodsFor(host, key, () => peer.remote));
  socket.addEventListener("message", ({ data }) => peer.receive(JSON.parse(data)));
  socket.addEventListener("open", () => {
    host.person.addTab(closed.signal);
    // Deleting the token file changes the key, and signs the tab out.
    keepInformed(peer.remote, host, () => !closed.signal.aborted && tabKey() === key)
      .catch(() => {}).then(() => socket.close());
  });
  socket.addEventListener("close", () => {
    closed.abort();
    peer.close(new Error("The tab was closed."));
  });
}

async function keepInformed(tab: PersonsTab, host: Host, goesOn: () => boolean): Promise<void> {
  for (let shown = ""; goesOn();) {
    const state = stateOf(host);
    const text = JSON.stringify(state);
    if (text !== shown) await tab.show(state, NO_CONTEXT);
    else await nextEvent((wake) => host.person.onChange(wake), { ms: LOOK_MS });
    shown = text;
  }
}

function stateOf(host: Host): TabState {
  return {
    questions: host.person.questions,
    grants: [...host.sessions].flatMap(({ session }) =>
      session?.boards.filter((board) => session.bookmark(board).granted)
        .map(({ id, label }) => ({ author: session.author, port: id, label })) ?? []
    ),
    ports: host.registry.boards.map((board) => ({
      id: board.id,
      label: escapeControls(board.label),
      asksPassword: keyboardOf(board).asksPassword,
      refusal: refusalFor(host, board),
    })),
  };
}

/** A tab has no settings of its own, and obeys the strictest session that has the port. */
function refusalFor({ registry }: Host, board: Board): string | undefined {
  const strict = registry.usersOf(board).find(({ settings }) => !settings.write);
  if (strict) return `SERIAL_WRITE is off for ${escapeControls(strict.name)}.`;
  if (board.state !== "open") return "The port is not open.";
}

function methodsFor(host: Host, key: string, tab: () => PersonsTab): PersonsHost {
  const boardWith = (port: string): Board => {
    const board = host.registry.boards.find(({ id }) => id === port);
    if (!board) throw new Error("The port is no longer watched.");
    return board;
  };
  const keyboardAt = (port: string): Keyboard => {
    const refusal = refusalFor(host, boardWith(port));
    if (refusal) throw new Error(`Not sent: ${refusal}`);
    return keyboardOf(boardWith(port));
  };
  const noteChange = (): void => host.person.noteChange();
  return {
    key: () => Promise.resolve(key),
    answer: ({ id, answer }) => Promise.resolve(host.person.answer(id, answer)),
    withdraw({ author, port }): Promise<void> {
      const session = host.sessionsFor().find((one) => one.author === author);
      if (session) session.bookmark(boardWith(port)).granted = false;
      return Promise.resolve(noteChange());
    },
    send: ({ port, text, eol, secret }, context) =>
      keyboardAt(port).send({ command: text, eol, secret }, context).finally(noteChange),
    press: ({ port, text, eol }, context) =>
      keyboardAt(port).press(text, parseEol(eol), context).finally(noteChange),
    reset: (port, context) => keyboardAt(port).reset(context),
    async terminal({ port, view }, { signal }): Promise<void> {
      for await (const text of terminalFeed(boardWith(port), signal)) {
        await tab().print({ view, text }, { ...NO_CONTEXT, signal });
      }
    },
  };
}
