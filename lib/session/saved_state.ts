import type { Board, Preferences } from "../ports/board.ts";
import type { PortRegistry } from "../ports/port_registry.ts";
import type { SerialOptions, SerialPortInfo } from "../serial/serial_like.ts";
import type { SavedBookmark } from "./bookmark.ts";
import type { Session } from "./session.ts";

/** What a session's process keeps of one port, to go on with it when the host has ended. */
export interface SavedPort {
  id: string;
  info: SerialPortInfo;
  options: Required<SerialOptions>;
  preferences: Preferences;
  /** `away` is a port that was wanted and not open, whose path may lead anywhere by now. */
  state: "open" | "closed" | "away" | "lent";
  /** The newest line, whose number must not be given again even if it never reached the disk. */
  last: number;
  bookmark: SavedBookmark;
}

export function savePorts(session: Session): SavedPort[] {
  return [...session.wants].map(([board, wanted]) => ({
    id: board.id,
    info: board.info,
    options: board.options,
    preferences: board.preferences,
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
  const infos = ports.map(({ info }) => info);
  await Promise.all(ports.map(async ({ info, options, preferences, state, last }) => {
    if (state !== "open" && state !== "closed") return;
    const known = registry.locator.boardAt(info, infos);
    const board = known ?? registry.add(info, infos, session);
    const isUnused = !known || registry.usersOf(board).length === 0;
    registry.want(board, session);
    session.wants.set(board, state === "open");
    if (!known) {
      board.prefer(preferences);
      board.capture.noteTakeOver(since);
      board.log.numberAfter(last);
    }
    if (state === "open" && isUnused) await board.open(info, options).catch(() => {});
    else if (!known) await board.close("closed", "It was closed.").then(() => board.log.resume());
  }));
}
