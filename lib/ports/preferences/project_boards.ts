/** Keeps boards as the sessions' project files and baud rates describe them. */
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../common/errors.ts";
import { escapeControls } from "../../common/text.ts";
import type { ProjectBoard } from "../../config/project.ts";
import { describeOptions } from "../../serial/wire_time.ts";
import type { Board } from "../board.ts";
import { isAny } from "../port_policy.ts";
import type { PortUser } from "../port_user.ts";

/** An entry stays with its board through a replug, which may give the board another path. */
export function entryOf(board: Board, { policy, entries }: PortUser): ProjectBoard | undefined {
  const earlier = entries.get(board)?.port;
  return policy.project.find(({ port }) => port !== undefined && port === earlier) ??
    policy.entryFor(board.info) ??
    policy.project.find(({ port, alias }) =>
      port === undefined && isAny([board.alias, policy.aliasFor(board.info)], alias)
    );
}

/**
 * Applies what has changed in a board's entry, so that what `open_serial_port` has set stays until
 * the file changes that very value. The variables and flags of all its `users` win.
 */
export async function applyEntry(board: Board, user: PortUser, users: PortUser[]): Promise<void> {
  const before = user.entries.get(board);
  const entry = entryOf(board, user);
  if (entry === before) return;
  if (entry) user.entries.set(board, entry);
  else user.entries.delete(board);

  const changed = (["patterns", "prompt", "eol", "encoding"] as const).filter((key) =>
    !isDeepStrictEqual(entry?.[key], before?.[key]) &&
    !users.some(({ settings }) => settings.given.includes(key))
  );
  if (changed.length > 0) {
    board.prefer(Object.fromEntries(changed.map((key) => [key, entry?.[key] ?? null])));
  }
  const baudRate = entry?.baud ?? user.settings.baud;
  if (entry?.baud === before?.baud || users.some((one) => one.givenRate(board.info))) return;
  if (baudRate !== board.options.baudRate || before) await changeRate(board, baudRate);
}

/**
 * For a user that joins `others` on an open port. Its variable or flag replaces a default or a
 * project file's rate, as if it had come first, but not another's variable or what a call has set.
 */
export async function applyGivenRate(
  board: Board,
  user: PortUser,
  others: PortUser[],
): Promise<void> {
  const rate = user.givenRate(board.info);
  if (!rate || others.some((one) => one.givenRate(board.info))) return;
  const isAsOpened = others.some((one) => one.rateFor(board.info) === board.options.baudRate);
  if (isAsOpened) await changeRate(board, rate);
}

/** A line for each board of the file that is not watched. */
export function describeUnmetEntries({ policy, wants, entries }: PortUser): string[] {
  const met = new Set(wants.keys().map((board) => entries.get(board)));
  return policy.project.filter((entry) => !met.has(entry)).map(({ alias, port }) => {
    const cause = !port
      ? "it has no port, and no port has that name"
      : policy.restricted
      ? `SERIAL_PORT has no ${port}`
      : `${port} is missing, is left alone, or waits for a call that names it`;
    return escapeControls(`${alias}, of the project file, is not watched: ${cause}.`);
  });
}

/** A write that is under way ends at the rate at which it began. */
async function changeRate(board: Board, baudRate: number): Promise<void> {
  await board.settled;
  while (board.turns.current) await board.turns.current.finished;
  if (board.options.baudRate === baudRate) return;
  try {
    await board.reconfigure({ ...board.options, baudRate });
    if (board.state === "open") board.log.mark("PORT", describeOptions(board.options).join(" "));
  } catch (error) {
    board.log.mark("PORT", `${baudRate} baud was refused: ${messageOf(error)}`);
  }
}
