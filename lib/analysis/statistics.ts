export interface Spread {
  min: number;
  median: number;
  /** By nearest rank, so it is a value that occurred. */
  p95: number;
  max: number;
}

/** Of at least one value. */
export function spreadOf(values: ArrayLike<number>): Spread {
  const sorted = Float64Array.from(values).sort();
  const { length } = sorted;
  return {
    min: sorted[0],
    median: (sorted[(length - 1) >> 1] + sorted[length >> 1]) / 2,
    p95: sorted[Math.ceil(length * 0.95) - 1],
    max: sorted[length - 1],
  };
}

/**
 * The least-squares slope that several stretches of points share, each at its own level. A value
 * that starts again at every boot thus shows how it moves within a boot.
 */
export class Slope {
  #points = 0;
  #count = 0;
  #meanX = 0;
  #meanY = 0;
  #xx = 0;
  #xy = 0;
  #yy = 0;

  add(x: number, y: number): void {
    const [dx, dy] = [x - this.#meanX, y - this.#meanY];
    this.#points++;
    this.#count++;
    this.#meanX += dx / this.#count;
    this.#meanY += dy / this.#count;
    this.#xx += dx * (x - this.#meanX);
    this.#xy += dx * (y - this.#meanY);
    this.#yy += dy * (y - this.#meanY);
  }

  startStretch(): void {
    this.#count = this.#meanX = this.#meanY = 0;
  }

  /** Undefined while no stretch has two points at different x. */
  get value(): number | undefined {
    return this.#xx > 0 ? this.#xy / this.#xx : undefined;
  }

  /** The standard deviation of x within the stretches. */
  get spread(): number {
    return Math.sqrt(this.#xx / this.#points) || 0;
  }

  /** From -1 to 1: how closely the points keep to the line. */
  get correlation(): number {
    return this.#xy / Math.sqrt(this.#xx * this.#yy) || 0;
  }
}
