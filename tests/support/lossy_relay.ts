import { openRelay, type RelayOptions, type Stage } from "./pty_relay.ts";

export interface Faults {
  seed: number;
  /** On average one byte in this many is dropped or has a bit flipped. */
  toBoardOneIn: number;
  toHostOneIn: number;
}

/** Like `openRelay`, on a bad line. A seed always damages the same bytes of each direction. */
export function openLossyRelay(address: string, faults: Faults, options: RelayOptions = {}) {
  const damage = { dropped: 0, flipped: 0 };
  const lossy = (seed: number, oneIn: number): Stage => (deliver) => {
    const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
    return (bytes) =>
      deliver(Uint8Array.from([...bytes].flatMap((byte) => {
        if (random() * oneIn >= 1) return [byte];
        const drop = random() < 0.5;
        damage[drop ? "dropped" : "flipped"]++;
        return drop ? [] : [byte ^ (1 << Math.floor(random() * 8))];
      })));
  };
  const toBoard = lossy(faults.seed, faults.toBoardOneIn);
  const toHost = lossy(~faults.seed, faults.toHostOneIn);
  return { ...openRelay(address, { ...options, toBoard, toHost }), damage };
}
