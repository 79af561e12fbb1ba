/** A port's address: its scheme, and the rest without a last slash. */
export const URL_PARTS = /^([a-z][a-z0-9+.-]+):\/\/(.*?)\/?$/is;

export function isUrl(path: string): boolean {
  return URL_PARTS.test(path);
}

/** It carries bytes only: the rate is set at its far end, and there are no lines. */
export function isRawSocket(path: string): boolean {
  return /^(?:tcp|socket):/.test(path);
}
