/** Samples, and how they are taken and written. */
export type Samples = number[];

export async function repeat<T>(times: number, take: (index: number) => Promise<T>) {
  const results: T[] = [];
  for (let index = 0; index < times; index++) results.push(await take(index));
  return results;
}

export async function millisecondsOf(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function timeEach(times: number, work: (index: number) => Promise<unknown>) {
  return repeat(times, (index) => millisecondsOf(() => work(index)));
}

function quantile(samples: Samples, share: number) {
  const sorted = samples.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

export function median(samples: Samples) {
  return quantile(samples, 0.5);
}

export function sum(values: number[]) {
  return values.reduce((total, value) => total + value, 0);
}

export function formatNumber(value: number) {
  const size = Math.abs(value);
  return value.toLocaleString("en", { maximumFractionDigits: size < 1 ? 2 : size < 100 ? 1 : 0 });
}

export function formatQuantity(value: number, unit: string) {
  return `${formatNumber(value)}${unit === "%" ? "" : " "}${unit}`.trim();
}

/** The median, then the range of up to ten samples, or of the middle 80% of more. */
export function formatSamples(samples: Samples, unit: string) {
  const cut = samples.length > 10 ? 0.1 : 0;
  const [low, high] = [cut, 1 - cut].map((share) => formatNumber(quantile(samples, share)));
  const middle = formatQuantity(median(samples), unit);
  return low === high ? middle : `${middle} (${low}–${high})`;
}
