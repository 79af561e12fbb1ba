/// <reference lib="dom" />

export interface SearchRequest {
  pattern: RegExp;
  /** Lines, joined by line ends. */
  text: string;
}

// Answers with the start and end of each line's first match, or -1 twice.
onmessage = ({ data: { pattern, text } }: MessageEvent<SearchRequest>): void => {
  const lines = text.split("\n");
  const ranges = new Int32Array(lines.length * 2).fill(-1);
  for (const [index, line] of lines.entries()) {
    const match = pattern.exec(line);
    if (!match) continue;
    ranges[index * 2] = match.index;
    ranges[index * 2 + 1] = match.index + match[0].length;
  }
  postMessage(ranges, { transfer: [ranges.buffer] });
};

postMessage("ready");
