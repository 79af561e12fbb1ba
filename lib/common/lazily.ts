/** Makes a value on first use. If `make` throws, the next use tries again; a rejection stays. */
export function lazily<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => value ??= make();
}
