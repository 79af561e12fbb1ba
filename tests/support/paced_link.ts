import { setImmediate } from "node:timers";
import { openRelay, type RelayOptions, type Stage } from "./pty_relay.ts";

const BITS_PER_BYTE = 10;
/** Timers are too coarse for the last moments of a byte, so those are spun through. */
const SPIN_MS = 2;

/** No byte is passed on before an 8N1 line would have finished it. */
export function paced(baud: number): Stage {
  const byteMs = BITS_PER_BYTE * 1000 / baud;
  return (deliver) => {
    const queue: { bytes: Uint8Array; start: number }[] = [];
    let freeAt = 0;
    function pump() {
      const [head] = queue;
      const due = Math.floor((performance.now() - head.start) / byteMs);
      if (due > 0) {
        deliver(head.bytes.subarray(0, due));
        head.bytes = head.bytes.subarray(due);
        head.start += due * byteMs;
        if (head.bytes.length === 0) queue.shift();
      }
      if (queue.length === 0) return;
      if (freeAt - performance.now() > SPIN_MS) setTimeout(pump, 1);
      else setImmediate(pump);
    }
    return (bytes) => {
      const start = Math.max(freeAt, performance.now());
      freeAt = start + bytes.length * byteMs;
      if (queue.push({ bytes, start }) === 1) pump();
    };
  };
}

/**
 * Like `openRelay`, at the speed of a real line in both directions. Its queue has no limit, so a
 * write returns at once and only protocols that wait for answers feel the rate.
 */
export function openPacedLink(address: string, baud: number, options: RelayOptions = {}) {
  return openRelay(address, { ...options, toBoard: paced(baud), toHost: paced(baud) });
}
