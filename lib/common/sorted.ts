/** The first index below `count` at which `reached` holds, or `count`. It must hold from there on. */
export function firstIndex(count: number, reached: (index: number) => boolean): number {
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >>> 1;
    if (reached(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
