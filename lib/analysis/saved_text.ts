/** The marker for output that only showed a saved log, whose crashes and boots did not happen now. */

const NOTE = /^the output after line (\d+) is a saved log/;

export function savedTextNote(after: number): string {
  return `the output after line ${after} is a saved log; the board has been running on`;
}

/** The line that the saved text follows, if this is such a note. */
export function savedTextAfter(note: string): number | undefined {
  const line = NOTE.exec(note)?.[1];
  return line === undefined ? undefined : Number(line);
}
