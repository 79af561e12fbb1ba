/** A regex source that matches exactly `text`. The viewer's page loads this file too. */
export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
