/** Fewer bytes than this say nothing about a baud rate. */
export const MIN_SAMPLE_BYTES = 12;

/** The share of a sample, from 0 to 1, that reads as text. */
export function legibilityOf(sample: Uint8Array): number {
  const characters = [...new TextDecoder().decode(sample)];
  const legible = characters.filter((character) =>
    /[ -~\t\r\n\b\x1b\p{L}\p{N}\p{P}°─-▟]/u.test(character)
  );
  return legible.length / Math.max(1, characters.length);
}

/** A wrong rate can give printable bytes too, but few kinds of them and no words. */
export function readsAsText(sample: Uint8Array): boolean {
  const text = new TextDecoder().decode(sample);
  return sample.length >= MIN_SAMPLE_BYTES && legibilityOf(sample) >= 0.9 && /[\r\n ]/.test(text) &&
    new Set(text).size > 2;
}
