/** Fewer bytes than this say nothing about a baud rate. */
export const MIN_SAMPLE_BYTES = 12;

/** The share of a sample, from 0 to 1, that reads as text. */
export function legibilityOf(sample: Uint8Array, encoding?: string): number {
  // In most other encodings noise reads as letters too, so only the shape of lines tells.
  if (encoding && encoding !== "utf-8" && isWhole(sample, encoding)) return 1;
  const characters = [...new TextDecoder().decode(sample)];
  const legible = characters.filter((character) =>
    /[ -~\t\r\n\b\x1b\p{L}\p{N}\p{P}°─-▟]/u.test(character)
  );
  return legible.length / Math.max(1, characters.length);
}

/** A wrong rate can give printable bytes too, but few kinds of them and no words. */
export function readsAsText(sample: Uint8Array, encoding?: string): boolean {
  const text = new TextDecoder().decode(sample);
  return sample.length >= MIN_SAMPLE_BYTES && legibilityOf(sample, encoding) >= 0.9 &&
    /[\r\n ]/.test(text) &&
    new Set(text).size > 2;
}

/** Tidy lines that the encoding cannot read. Noise from a wrong rate has control bytes instead. */
export function looksLikeOtherEncoding(sample: Uint8Array, encoding?: string): boolean {
  const text = new TextDecoder(encoding).decode(sample);
  // The sample may be cut inside a character at either end.
  const unread = text.slice(3, -1).match(/\ufffd/g)?.length ?? 0;
  return unread >= 2 && hasTidyLines(text);
}

function isWhole(sample: Uint8Array, encoding: string): boolean {
  const text = new TextDecoder(encoding).decode(sample);
  return !text.slice(3, -1).includes("\ufffd") && hasTidyLines(text);
}

/** No control characters but colours, and line ends of one kind. */
function hasTidyLines(text: string): boolean {
  const plain = text.replace(/\x1b\[|\r+\n|\r$|\t/g, "");
  const stray = text.includes("\r\n") ? /[\0-\x1f\x7f]/ : /[\0-\t\v-\x1f\x7f]/;
  return /\r\n|\n.+\n/.test(text) && !stray.test(plain.replace(/^\n/, ""));
}
