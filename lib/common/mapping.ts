import { z } from "zod";

/** A mapping with fixed keys, in any letter case. `advise` adds to the error for an unknown key. */
export function mapping<Shape extends z.ZodRawShape>(
  shape: Shape,
  advise: (key: string) => string = () => "",
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const keys = Object.keys(shape).join(", ");
  return z.preprocess(
    (value) =>
      value && typeof value === "object" && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key.toLowerCase(), item]))
        : value,
    z.strictObject(shape, {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? `unknown key. ${advise(issue.keys[0])}Choose from: ${keys}`
          : `expected a map with keys from: ${keys}`,
    }),
  );
}
