/** Makes a value on first use. A failure is not kept, so the next use tries again. */
export function lazily<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => value ??= make();
}
