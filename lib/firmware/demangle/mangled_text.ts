const MAX_NAME_LENGTH = 4096;
const MAX_STEPS = 20_000;
const MAX_DEPTH = 200;

/** A cursor on a mangled name. Whatever is malformed, unknown or too large throws. */
export class MangledText {
  position = 0;
  #steps = 0;
  #depth = 0;

  constructor(readonly text: string) {}

  get done(): boolean {
    return this.position >= this.text.length;
  }

  fail(): never {
    throw new Error(`Cannot demangle at position ${this.position}`);
  }

  sees(prefix: string): boolean {
    return this.text.startsWith(prefix, this.position);
  }

  seesDigit(): boolean {
    return /\d/.test(this.text.charAt(this.position));
  }

  eat(prefix: string): boolean {
    if (!this.sees(prefix)) return false;
    this.position += prefix.length;
    return true;
  }

  expect(prefix: string): void {
    if (!this.eat(prefix)) this.fail();
  }

  take(length: number): string {
    if (this.position + length > this.text.length) this.fail();
    return this.text.slice(this.position, this.position += length);
  }

  /** Consumes what a pattern that begins with `^` matches here. */
  match(pattern: RegExp): string | undefined {
    const found = pattern.exec(this.text.slice(this.position));
    return found ? this.take(found[0].length) : undefined;
  }

  /** Consumes a code of one or two letters, and returns its value in the table. */
  lookUp<Value>(table: Record<string, Value>): Value | undefined {
    for (const length of [2, 1]) {
      const code = this.text.slice(this.position, this.position + length);
      if (Object.hasOwn(table, code) && this.eat(code)) return table[code];
    }
  }

  /** Reads items up to an `E`. */
  list<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.eat("E")) items.push(read());
    return items;
  }

  /** Back references let a short name expand without end, so each recursion is counted. */
  nested<Result>(read: () => Result): Result {
    if (++this.#steps > MAX_STEPS || ++this.#depth > MAX_DEPTH) this.fail();
    const result = read();
    this.#depth--;
    return result;
  }

  bounded(name: string): string {
    return name.length > MAX_NAME_LENGTH ? this.fail() : name;
  }
}
