import type { MeshLink, NodeId } from "./snapshot.ts";

const MAX_REPORTED = 200;

/** Running figures of one link, in constant space. */
export class LinkStats {
  #received = 0;
  #lost = 0;
  #lastTime = -Infinity;
  #snr: number | undefined;
  #rssi: { count: number; sum: number; min: number; max: number; last: number } | undefined;

  get lastTime(): number {
    return this.#lastTime;
  }

  /** Adds a packet: one that crossed, one that did not, or one whose fate no port saw. */
  count(
    fate: "received" | "lost" | "unknown",
    time: number,
    { rssi, snr }: { rssi?: number; snr?: number } = {},
  ): void {
    const packet = new LinkStats();
    packet.#received = fate === "received" ? 1 : 0;
    packet.#lost = fate === "lost" ? 1 : 0;
    packet.#lastTime = time;
    packet.#snr = snr;
    if (rssi !== undefined) {
      packet.#rssi = { count: 1, sum: rssi, min: rssi, max: rssi, last: rssi };
    }
    this.merge(packet);
  }

  merge(other: LinkStats): void {
    const isNewer = other.#lastTime >= this.#lastTime;
    const [mine, theirs] = [this.#rssi, other.#rssi];
    this.#received += other.#received;
    this.#lost += other.#lost;
    this.#lastTime = Math.max(this.#lastTime, other.#lastTime);
    this.#snr = isNewer ? other.#snr ?? this.#snr : this.#snr ?? other.#snr;
    this.#rssi = mine && theirs
      ? {
        count: mine.count + theirs.count,
        sum: mine.sum + theirs.sum,
        min: Math.min(mine.min, theirs.min),
        max: Math.max(mine.max, theirs.max),
        last: isNewer ? theirs.last : mine.last,
      }
      : mine ?? theirs;
  }

  figures(): Omit<MeshLink, "from" | "to"> {
    const rssi = this.#rssi;
    return {
      received: this.#received,
      lost: this.#lost,
      rssi: rssi &&
        { last: rssi.last, mean: Math.round(rssi.sum / rssi.count), min: rssi.min, max: rssi.max },
      snr: this.#snr,
      lastTime: this.#lastTime,
    };
  }
}

/** Figures for each pair of nodes, in one direction. */
export class StatsByLink {
  readonly #pairs = new Map<string, { from: NodeId; to: NodeId; stats: LinkStats }>();

  of(from: NodeId, to: NodeId): LinkStats {
    // The key is also the order of the report: ports first.
    const key = [from, to].map((id) => id.startsWith("port:") ? id : `~${id}`).join("\n");
    return this.#pairs.getOrInsertComputed(key, () => ({ from, to, stats: new LinkStats() })).stats;
  }

  /** The pairs that were active last, in an order that stays put from one report to the next. */
  newest(): MeshLink[] {
    return [...this.#pairs]
      .sort(([, one], [, other]) => other.stats.lastTime - one.stats.lastTime)
      .slice(0, MAX_REPORTED)
      .sort(([one], [other]) => one < other ? -1 : 1)
      .map(([, { from, to, stats }]) => ({ from, to, ...stats.figures() }));
  }
}
