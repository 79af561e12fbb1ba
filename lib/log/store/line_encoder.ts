const LINE_FEED = 0x0a;

/** Encodes lines with a prefix before each, into memory that it reuses, so a flood makes no garbage. */
export class LineEncoder {
  readonly #encoder = new TextEncoder();
  #input = new Uint8Array(0);
  #output = new Uint8Array(0);
  #length = 0;

  get length(): number {
    return this.#length;
  }

  /** Every line of `text` ends in `\n`. */
  add(text: string, prefix: string): void {
    // UTF-8 takes at most three bytes for each UTF-16 unit.
    if (this.#input.length < text.length * 3) this.#input = new Uint8Array(text.length * 4);
    const input = this.#input;
    const { written } = this.#encoder.encodeInto(text, input);
    const lead = this.#encoder.encode(prefix);
    let output = this.#output;
    let at = this.#length;
    for (let from = 0; from < written;) {
      const mostNeeded = at + lead.length + written - from;
      if (output.length < mostNeeded) {
        this.#output = new Uint8Array(mostNeeded * 2);
        this.#output.set(output.subarray(0, at));
        output = this.#output;
      }
      output.set(lead, at);
      at += lead.length;
      while ((output[at++] = input[from++]) !== LINE_FEED && from < written);
    }
    this.#length = at;
  }

  /** What was added. It is valid until the next `add`. */
  take(): Uint8Array {
    const bytes = this.#output.subarray(0, this.#length);
    this.#length = 0;
    return bytes;
  }
}
