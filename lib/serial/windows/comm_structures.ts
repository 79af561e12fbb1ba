import type { LineSettings } from "../connection.ts";
import type { SerialOutputSignals } from "../serial_like.ts";
import { DCB_BITS, type Kernel32, LAYOUT, structure, WIN32 } from "./kernel32.ts";

export type SignalStates = Required<SerialOutputSignals>;

const PARITY = { none: WIN32.NOPARITY, odd: WIN32.ODDPARITY, even: WIN32.EVENPARITY };
const XON = 0x11;
const XOFF = 0x13;
/** Some drivers never end a pending read at an unplug. The next one fails. */
const IDLE_READ_MS = 1000;

/** The one combination in which a read returns with the first byte, and not with a full buffer. */
export function readTimeouts(): DataView<ArrayBuffer> {
  const { COMMTIMEOUTS } = LAYOUT;
  const timeouts = structure(COMMTIMEOUTS.size);
  timeouts.setUint32(COMMTIMEOUTS.ReadIntervalTimeout, WIN32.MAXDWORD, true);
  timeouts.setUint32(COMMTIMEOUTS.ReadTotalTimeoutMultiplier, WIN32.MAXDWORD, true);
  timeouts.setUint32(COMMTIMEOUTS.ReadTotalTimeoutConstant, IDLE_READ_MS, true);
  return timeouts;
}

/** `SetCommState` also drives DTR and RTS, so the `DCB` must repeat what they are now. */
export function writeDcb(dcb: DataView, settings: LineSettings, lines: SignalStates): void {
  const { DCB } = LAYOUT;
  const hardware = settings.flowControl === "hardware";
  const software = settings.flowControl === "software";
  const fields: [number, boolean | number][] = [
    [DCB_BITS.fBinary, true],
    [DCB_BITS.fOutxCtsFlow, hardware],
    [DCB_BITS.fDtrControl, lines.dataTerminalReady],
    [DCB_BITS.fOutX, software],
    [DCB_BITS.fInX, software],
    [DCB_BITS.fRtsControl, hardware ? WIN32.RTS_CONTROL_HANDSHAKE : lines.requestToSend],
  ];
  // The others stay 0: an earlier program may have left `fNull` on, which drops NUL bytes.
  const flags = fields.reduce((all, [bit, value]) => all | Number(value) << bit % 32, 0);
  dcb.setUint32(DCB_BITS.fBinary / 8, flags, true);
  dcb.setUint32(DCB.BaudRate, settings.baudRate, true);
  dcb.setUint8(DCB.ByteSize, settings.dataBits);
  dcb.setUint8(DCB.Parity, PARITY[settings.parity]);
  dcb.setUint8(DCB.StopBits, settings.stopBits === 2 ? WIN32.TWOSTOPBITS : WIN32.ONESTOPBIT);
  dcb.setUint8(DCB.XonChar, XON);
  dcb.setUint8(DCB.XoffChar, XOFF);
}

/** Undefined for a port that is gone. Asking clears its errors, so every caller must pass them on. */
export function commStatus(
  kernel: Kernel32,
  handle: bigint,
): { unsentBytes: number; overruns: number } | undefined {
  const [errors, status] = [structure(4), structure(LAYOUT.COMSTAT.size)];
  if (!kernel.ClearCommError(handle, errors, status)) return undefined;
  return {
    unsentBytes: status.getUint32(LAYOUT.COMSTAT.cbOutQue, true),
    overruns: Number((errors.getUint32(0, true) & (WIN32.CE_RXOVER | WIN32.CE_OVERRUN)) !== 0),
  };
}
