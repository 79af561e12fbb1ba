/** ESP-IDF prints the start of its ELF file's SHA-256 when it boots, and again in most dumps. */
export const ELF_HASH_HINT = "ELF file SHA256:";

const ELF_HASH = new RegExp(`${ELF_HASH_HINT} *([0-9a-fA-F]{6,64})`);

export function elfHashIn(text: string): string | undefined {
  const hash = ELF_HASH.exec(text)?.[1].toLowerCase();
  // A build that embeds no hash prints zeros.
  return hash && /[^0]/.test(hash) ? hash : undefined;
}
