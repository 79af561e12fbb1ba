import { messageOf } from "../../common/errors.ts";
import { type Addon, addonOptions, type AddonPort } from "../addon.ts";
import { type Connection, type LineSettings, settingsError, started } from "../connection.ts";
import type { Inbox } from "../inbox.ts";
import { busyError, missingError, notAPortError, unresponsiveError } from "../open_errors.ts";
import type { PortReader } from "../reader/port_reader.ts";
import { SerialError } from "../serial_like.ts";
import type { Posix } from "./descriptor_io.ts";
import { ERRNO, type Result } from "./libc.ts";
import { LOCK, PosixConnection } from "./posix_connection.ts";

export interface Terminal {
  path: string;
  /** Who may be holding it, for the error when it turns out to be locked. */
  holder: string;
  /** Whether the lock of its holder is one that did not stop our `open`, as happens to root. */
  isClaimed?(fd: number): boolean;
  /** Ends a fresh terminal's echo, and says how many bytes it has already sent back. */
  stopEcho?(fd: number): number;
  explainDenied(): string;
}

/**
 * The addon rewrites a port's settings before it tries the lock, which would garble the holder's
 * session. So a descriptor of our own tries the lock first. It stays open until the addon has one,
 * or its close would drop DTR and the waiting input.
 */
export async function openTerminal(
  posix: Posix & { reader: PortReader },
  addon: Addon,
  terminal: Terminal,
  settings: LineSettings,
  inbox: Inbox,
): Promise<Connection> {
  const { libc, dialect } = posix;
  const { path } = terminal;
  // macOS may wait 2 s in `open`. Where the terminal echoes, a change of thread would prolong that.
  const probe = dialect.startsWithEcho
    ? libc.open(path, dialect.openFlags)
    : await libc.openOffThread(path, dialect.openFlags);
  if (probe < 0) throw openError(posix, terminal, probe);
  let port: AddonPort;
  try {
    if (libc.flock(probe, LOCK.TRY_EXCLUSIVE) === -dialect.wouldBlock) {
      throw busyError(path, terminal.holder);
    }
    if (terminal.isClaimed?.(probe)) throw busyError(path, terminal.holder);
    const echoed = terminal.stopEcho?.(probe);
    if (echoed) inbox.push(Object.assign(new Uint8Array(), { echoed }));
    const configured = await dialect.configure(libc, probe, settings);
    if (configured === -ERRNO.INVAL) throw settingsError(path, settings, libc.describe(configured));
    if (configured < 0) throw openError(posix, terminal, configured);
    libc.flock(probe, LOCK.RELEASE);
    const baudRate = dialect.addonBaudRate(settings.baudRate);
    const options = { ...addonOptions(path, settings), baudRate, hupcl: false };
    port = await addon.open(options).catch((error) => {
      throw addonError(terminal, settings, messageOf(error));
    });
  } finally {
    await libc.closeOffThread(probe);
  }
  return started(new PosixConnection(posix, path, port, inbox), settings);
}

function openError({ libc }: Posix, terminal: Terminal, failure: Result): SerialError {
  switch (-failure) {
    case ERRNO.NOENT:
      return missingError(terminal.path);
    case ERRNO.ACCES:
    case ERRNO.PERM:
      return new SerialError("denied", terminal.explainDenied());
    case ERRNO.BUSY:
      return busyError(terminal.path, terminal.holder);
    case ERRNO.NOTTY:
      return notAPortError(terminal.path);
    default:
      return unresponsiveError(terminal.path, libc.describe(failure));
  }
}

/** The addon's errors have no code. They only arise when the port changed hands since the probe. */
function addonError(terminal: Terminal, settings: LineSettings, message: string): SerialError {
  if (/lock|busy/i.test(message)) return busyError(terminal.path, terminal.holder);
  if (/baud|IOSSIOSPEED/.test(message)) return settingsError(terminal.path, settings, message);
  return unresponsiveError(terminal.path, message);
}
