import { requireFfi } from "../permissions.ts";

/** Sizes and byte offsets of the structures on 64-bit Windows, under the headers' names. */
export const LAYOUT = {
  OVERLAPPED: { size: 32 },
  COMMTIMEOUTS: {
    size: 20,
    ReadIntervalTimeout: 0,
    ReadTotalTimeoutMultiplier: 4,
    ReadTotalTimeoutConstant: 8,
  },
  COMSTAT: { size: 12, cbOutQue: 8 },
  DCB: {
    size: 28,
    DCBlength: 0,
    BaudRate: 4,
    ByteSize: 18,
    Parity: 19,
    StopBits: 20,
    XonChar: 21,
    XoffChar: 22,
  },
};

/** The lowest bit of each bit field, counted from the start of a `DCB`. */
export const DCB_BITS = {
  fBinary: 64,
  fOutxCtsFlow: 66,
  fDtrControl: 68,
  fOutX: 72,
  fInX: 73,
  fRtsControl: 76,
};

export const WIN32 = {
  ERROR_INVALID_FUNCTION: 1,
  ERROR_GEN_FAILURE: 31,
  ERROR_NOT_SUPPORTED: 50,
  ERROR_INVALID_PARAMETER: 87,
  ERROR_SEM_TIMEOUT: 121,
  ERROR_OPERATION_ABORTED: 995,
  ERROR_IO_PENDING: 997,
  INFINITE: 0xffffffff,
  MAXDWORD: 0xffffffff,
  CE_RXOVER: 1,
  CE_OVERRUN: 2,
  PURGE_TXCLEAR: 4,
  SETRTS: 3,
  CLRRTS: 4,
  SETDTR: 5,
  CLRDTR: 6,
  SETBREAK: 8,
  CLRBREAK: 9,
  MS_CTS_ON: 0x10,
  MS_DSR_ON: 0x20,
  MS_RING_ON: 0x40,
  MS_RLSD_ON: 0x80,
  NOPARITY: 0,
  ODDPARITY: 1,
  EVENPARITY: 2,
  ONESTOPBIT: 0,
  TWOSTOPBITS: 2,
  RTS_CONTROL_HANDSHAKE: 2,
};

const HANDLE = "usize";
const BOOL = "i32";
const TRANSFER = {
  parameters: [HANDLE, "buffer", "u32", "buffer", "buffer"],
  result: BOOL,
} as const;
const WITH_STRUCTURE = { parameters: [HANDLE, "buffer"], result: BOOL } as const;

/** The driver passes these on to the USB device, and waits for its answer. */
const DEVICE_CALLS = {
  GetCommState: WITH_STRUCTURE,
  SetCommState: WITH_STRUCTURE,
  GetCommModemStatus: WITH_STRUCTURE,
  EscapeCommFunction: { parameters: [HANDLE, "u32"], result: BOOL },
} as const;
export type DeviceCall = keyof typeof DEVICE_CALLS;

const TIMER_CALLS = {
  timeBeginPeriod: { parameters: ["u32"], result: "u32" },
  timeEndPeriod: { parameters: ["u32"], result: "u32" },
} as const;

const SYMBOLS = {
  ...DEVICE_CALLS,
  GetLastError: { parameters: [], result: "u32" },
  QueryDosDeviceA: { parameters: ["buffer", "buffer", "u32"], result: "u32" },
  ReadFile: TRANSFER,
  WriteFile: TRANSFER,
  CancelIoEx: WITH_STRUCTURE,
  GetOverlappedResult: { parameters: [HANDLE, "buffer", "buffer", BOOL], result: BOOL },
  CreateIoCompletionPort: { parameters: [HANDLE, HANDLE, "usize", "u32"], result: HANDLE },
  GetQueuedCompletionStatus: {
    parameters: [HANDLE, "buffer", "buffer", "buffer", "u32"],
    result: BOOL,
    nonblocking: true,
  },
  SetCommTimeouts: WITH_STRUCTURE,
  ClearCommError: { parameters: [HANDLE, "buffer", "buffer"], result: BOOL },
  PurgeComm: { parameters: [HANDLE, "u32"], result: BOOL },
} as const;

/** Tests stand in for Windows here. */
export type Kernel32 = Deno.DynamicLibrary<typeof SYMBOLS & typeof TIMER_CALLS>["symbols"] & {
  offThread: Record<DeviceCall, (handle: bigint, argument: never) => Promise<number>>;
};

export function loadKernel32(): Kernel32 {
  requireFfi();
  const nonblocking = Object.fromEntries(
    Object.entries(DEVICE_CALLS).map(([name, call]) => [name, { ...call, nonblocking: true }]),
  );
  return {
    ...Deno.dlopen("kernel32.dll", SYMBOLS).symbols,
    ...Deno.dlopen("winmm.dll", TIMER_CALLS).symbols,
    offThread: Deno.dlopen("kernel32.dll", nonblocking).symbols as unknown as Kernel32["offThread"],
  };
}

/** Zeroed memory outside the JavaScript heap, so its address holds while Windows writes to it. */
export function structure(size: number): DataView<ArrayBuffer> {
  return new DataView(new ArrayBuffer(size));
}
