/** Whole numbers from 0 up to `below`, the same in every run. For more data than fast-check makes quickly. */
export function seeded(seed: number) {
  return (below: number) => (seed = seed * 48_271 % 2_147_483_647) % below;
}
