import assert from "node:assert/strict";
import { setImmediate } from "node:timers";
import type { Addon, AddonPortInfo } from "../../../lib/serial/addon.ts";
import type { Kernel32 } from "../../../lib/serial/windows/kernel32.ts";
import { createWindowsPorts } from "../../../lib/serial/windows/windows_ports.ts";
import { joined, plainDriver, textOf } from "../helpers.ts";

export const NAME = "COM12";
const [ACCESS_DENIED, OPERATION_ABORTED, IO_PENDING] = [5, 995, 997];
type Structure = DataView<ArrayBuffer>;
type Request = { bytes: Uint8Array; overlapped: Structure; count: number };

/**
 * kernel32 and the addon, with one usbser.sys port: RTS reaches the board only with a DTR write,
 * and a close drops DTR before RTS.
 */
export function fakeWindows(listing: Partial<AddonPortInfo>[] = []) {
  const state = {
    open: false,
    present: true,
    stalled: false,
    timeouts: [0],
    dcb: new Uint8Array(28),
    /** The requests for a fine timer that have not been taken back. */
    finePeriods: 0,
    listings: 0,
    /** While set, the device answers no request. */
    halted: undefined as Promise<void> | undefined,
  };
  const driver = { dtr: 0, rts: 0 };
  const steps: string[] = [];
  const sent: Uint8Array[] = [];
  const results = new Map<Structure, { count: number; error: number }>();
  const packets: Structure[] = [];
  const pending: { read?: Request; write?: Request } = {};
  let input = new Uint8Array(0);
  let lastError = 0;
  let wake = () => {};

  const fail = (error: number) => (lastError = error, 0);
  const live = (call: () => unknown) => {
    assert.ok(state.open, "the handle was used after it was closed");
    return state.present ? (call(), 1) : fail(ACCESS_DENIED);
  };
  const passLines = () => {
    const step = `D${driver.dtr}R${driver.rts}`;
    if (steps.at(-1) !== step) steps.push(step);
  };
  function complete(side: "read" | "write", error = 0) {
    const request = pending[side];
    if (!request) return;
    delete pending[side];
    results.set(request.overlapped, { count: request.count, error });
    packets.push(request.overlapped);
    wake();
  }
  function feedRead() {
    const { read } = pending;
    // With other timeouts a read waits for its buffer to fill.
    const [interval, multiplier, constant] = state.timeouts;
    const returnsEarly = interval === 0xffffffff && multiplier === interval && constant > 0;
    if (!read || input.length < (returnsEarly ? 1 : read.bytes.length)) return;
    read.count = Math.min(input.length, read.bytes.length);
    read.bytes.set(input.subarray(0, read.count));
    input = input.subarray(read.count);
    complete("read");
  }
  const start =
    (side: "read" | "write", serve: (request: Request) => void) =>
    (_handle: bigint, bytes: Uint8Array, length: number, _count: null, overlapped: Structure) => {
      assert.deepEqual([pending[side], length], [undefined, bytes.length]);
      if (!live(() => serve(pending[side] = { bytes, overlapped, count: 0 }))) return 0;
      return pending[side] ? fail(IO_PENDING) : 1;
    };

  const kernel = {
    GetLastError: () => lastError,
    QueryDosDeviceA: (name: Uint8Array | null, into: Uint8Array) =>
      name === null
        ? new TextEncoder().encodeInto(`C:\0${state.present ? NAME : "NUL"}\0\0`, into).written
        : Number(state.present && textOf(name) === `${NAME}\0`),
    timeBeginPeriod: () => state.finePeriods++,
    timeEndPeriod: () => state.finePeriods--,
    offThread: new Proxy({}, {
      get: (_, name) => async (...args) => (await state.halted, kernel[name](...args)),
    }),
    CreateIoCompletionPort: () => 8n,
    ReadFile: start("read", feedRead),
    WriteFile: start("write", (request) => {
      request.count = state.stalled ? 10 : request.bytes.length;
      sent.push(request.bytes.slice(0, request.count));
      if (!state.stalled) complete("write");
    }),
    CancelIoEx(_handle: bigint, overlapped: Structure) {
      for (const side of ["read", "write"] as const) {
        if (pending[side]?.overlapped === overlapped) complete(side, OPERATION_ABORTED);
      }
    },
    async GetQueuedCompletionStatus(
      _port: bigint,
      _count: Structure,
      _key: Structure,
      out: Structure,
    ) {
      do await new Promise<void>((resolve) =>
        packets.length ? setImmediate(resolve) : wake = resolve
      ); while (packets.length === 0);
      out.setBigUint64(0, Deno.UnsafePointer.value(Deno.UnsafePointer.of(packets.shift()!)), true);
    },
    GetOverlappedResult(_handle: bigint, overlapped: Structure, out: Structure) {
      const { count, error } = results.get(overlapped)!;
      out.setUint32(0, count, true);
      return error ? fail(error) : 1;
    },
    GetCommState: (_handle: bigint, dcb: Structure) =>
      live(() => assert.equal(dcb.getUint32(0, true), 28)),
    SetCommState: (_handle: bigint, dcb: Structure) =>
      live(() => {
        state.dcb.set(new Uint8Array(dcb.buffer));
        driver.dtr = state.dcb[8] >> 4 & 1;
        passLines();
        driver.rts = Math.min(1, state.dcb[9] >> 4 & 3);
      }),
    SetCommTimeouts: (_handle: bigint, timeouts: Structure) =>
      live(() => state.timeouts = [...new Uint32Array(timeouts.buffer)]),
    GetCommModemStatus: (_handle: bigint, out: Structure) =>
      live(() => out.setUint32(0, 0x20, true)),
    ClearCommError: () => live(() => {}),
    PurgeComm: (_handle: bigint, flags: number) => live(() => assert.equal(flags, 4)),
    EscapeCommFunction: (_handle: bigint, code: number) =>
      live(() => {
        if (code >= 8) return steps.push(`B${9 - code}`);
        driver[code < 5 ? "rts" : "dtr"] = code % 2;
        if (code >= 5) passLines();
      }),
  };
  const addon: Addon = {
    list: () => (state.listings++, Promise.resolve(listing as AddonPortInfo[])),
    open({ path, hupcl }) {
      if (path !== NAME) return Promise.reject(new Error(`Opening ${path}: File not found`));
      if (state.open) return Promise.reject(new Error(`Opening ${path}: Access denied`));
      state.open = true;
      Object.assign(driver, { dtr: Number(hupcl), rts: 0 });
      passLines();
      const close = () => {
        state.open = Object.keys(pending).length > 0;
        for (const line of ["dtr", "rts"]) {
          driver[line] = 0;
          passLines();
        }
        return Promise.resolve();
      };
      return Promise.resolve({ fd: 0x2c4, close });
    },
  };
  const local = createWindowsPorts(
    () => kernel as unknown as Kernel32,
    () => Promise.resolve(addon),
    false,
  );
  return {
    driver: plainDriver(local),
    kernel: kernel as unknown as Kernel32,
    addon,
    state,
    steps,
    received: () => joined(sent),
    write(bytes: Uint8Array) {
      input = joined([input, bytes]);
      feedRead();
    },
    timeOutRead: () => complete("read"),
    abortRead: () => complete("read", OPERATION_ABORTED),
  };
}
