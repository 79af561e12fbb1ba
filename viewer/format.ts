const COUNT_FORMAT = new Intl.NumberFormat("en");

export function formatCount(count: number): string {
  return COUNT_FORMAT.format(count);
}

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** One of twelve hues, always the same for a name. Red is left to errors. */
export function hueOf(name: string): string {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) >>> 0;
  return String(65 + (hash % 251 * 5) % 12 * 25);
}
