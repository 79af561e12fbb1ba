/** V8 copies substrings that are shorter than this. */
const SHORTEST_SLICE = 13;

/** A copy of `text` that is safe to keep: a V8 substring holds on to the whole batch it came from. */
export function detached(text: string): string {
  return text.length < SHORTEST_SLICE ? text : ` ${text}`.slice(1);
}
