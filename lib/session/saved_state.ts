import type { Board, Preferences } from "../ports/board.ts";
import type { SavedConnection } from "../ports/port_lifecycle.ts";
import type { PortRegistry } from "../ports/port_registry.ts";
import { entryOf } from "../ports/preferences/project_boards.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import type { SavedBookmark } from "./bookmark.ts";
import { keyboardOf, usedKeyboardOf } from "./person/keyboard.ts";
import type { Session } from "./session.ts";

/** What a session's process keeps of one port, to go on with it when the host has ended. */
export interface SavedPort {
  id: string;
  info: SerialPortInfo;
  connection: SavedConnection;
  preferences: Preferences;
  /** The prompt that it is expected to print. */
  prompt: string | undefined;
  /** The latest that was sent, since the gate judges a write together with it. */
  sent: Uint8Array;
  /** A line that the person has begun. */
  typed: string | undefined;
  /** `away` is a port that was wanted and not open, whose path may lead anywhere by now. */
  state: "open" | "closed" | "away" | "lent";
  /** The newest line, whose number must not be given again even if it never reached the disk. */
  last: number;
  bookmark: SavedBookmark;
}

export function savePorts(session: Session): SavedPort[] {
  const shown = session.boards.filter((board) =>
    board.state !== "closed" && (session.watches || session.used.has(board))
  );
  const wants = new Map([...shown.map((board) => [board, true] as const), ...session.wants]);
  return [...wants].map(([board, wanted]) => ({
    id: board.id,
    info: board.info,
    connection: board.saveConnection(),
    preferences: board.preferences,
    prompt: board.preferences.prompt ? undefined : board.dialogue.prompts.latest,
    sent: board.sentText.bytes,
    typed: usedKeyboardOf(board)?.line.text,
    state: wanted ? stateOf(board) : "closed",
    last: board.log.last,
    bookmark: session.bookmark(board).save(),
  }));
}

function stateOf({ state }: Board): SavedPort["state"] {
  return state === "open" || state === "lent" ? state : "away";
}

/** Gives a session its ports back as it had them. `since` is when the earlier host ended. */
export async function restorePorts(
  session: Session,
  registry: PortRegistry,
  ports: readonly SavedPort[],
  since: number,
): Promise<void> {
  for (const { id, bookmark } of ports) session.savedBookmarks.set(id, bookmark);
  const isAway = ({ state }: SavedPort): boolean => state === "away" || state === "lent";
  const infos = ports.map(({ info }) => info);
  const present = ports.filter((port) => !isAway(port)).map(({ info }) => info);
  await Promise.all(ports.map(async (saved) => {
    const { id, info, state, connection } = saved;
    const known = isAway(saved)
      ? registry.boards.find((board) => board.id === id)
      : registry.locator.boardAt(info, present);
    // Its path may have come to mean a board that another session has asked for.
    const isTaken = registry.boards.some((board) =>
      board.path === info.path && !session.wants.has(board)
    );
    if (!known && isAway(saved) && isTaken) return;
    const board = known ?? registry.add(info, infos, session);
    const isUnused = !known || registry.usersOf(board).length === 0;
    // What its project file says was applied under the earlier host, and may have been changed since.
    const entry = known && entryOf(known, session);
    if (entry) session.entries.set(board, entry);
    registry.want(board, session);
    session.wants.set(board, state !== "closed");
    if (!known) {
      board.prefer(saved.preferences);
      if (saved.prompt) board.dialogue.prompts.learn(saved.prompt);
      board.sentText.record(saved.sent);
      if (saved.typed) keyboardOf(board).line.addMarked(saved.typed);
      board.capture.noteTakeOver(since);
      board.log.numberAfter(saved.last);
      board.restoreConnection(connection, isAway(saved));
    }
    if (isAway(saved)) await registry.scanner.bringBack(board);
    else if (state === "open" && isUnused) {
      await board.open(info, connection.options).catch(() => {});
    } else if (!known) await board.close("closed", "It was closed.").then(() => board.log.resume());
  }));
}
