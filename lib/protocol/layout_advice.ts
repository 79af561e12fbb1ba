/** How to write what a layout's author most likely meant. */
export const EXAMPLES = {
  repeat: "Write a repeat as { name: samples, type: u16, repeat: count }",
  bits:
    "Write bit fields as { name: flags, type: u8, bits: [{ name: mode, bit: 4, width: 3 }] }, " +
    "where bit 0 is the lowest",
  choice: "Write a choice as { switch: kind, cases: { 1: [{ name: x, type: u8 }], default: [] } }",
  group: "Write a group with no type, as { name: point, fields: [{ name: x, type: u8 }] }",
  endian: "Write byte order as { name: x, type: u16, endian: little }",
  enum: "Write names for values as enum: { 0: idle, 1: running }",
  constant: 'Write a constant as { name: magic, type: bytes, equals: "424d" }',
  length: "Write a size in bytes as { name: payload, type: bytes, length: size }",
};

/** Keys and type names that other layout languages use. */
const GUESSES: Record<keyof typeof EXAMPLES, RegExp> = {
  repeat: /^(?:array|list|count|times|of|items?|repeat.+|repeat)$|\[/,
  bits: /^(?:bits?|bit.?fields?|flags?|mask|shift|bool(?:ean)?|[bu][1-7])$/,
  choice:
    /^(?:choice|choose|switch.*|on|if|when|union|variants?|select(?:or)?|match|case|default)$/,
  group: /^(?:group|struct|object|record|seq)$/,
  endian: /^(?:[uif]\w+[lb]e|endianness|byte.?order)$/,
  enum: /^(?:enum|values|map)$/,
  constant: /^(?:const(?:ant)?|magic|value|contents|expect(?:ed)?)$/,
  length: /^(?:size|len|pad(?:ding)?|skip)$/,
};

/** A sentence for a word that the layout language lacks, or nothing. */
export function adviceFor(word: string): string {
  const features = Object.keys(GUESSES) as (keyof typeof EXAMPLES)[];
  const meant = features.find((feature) => GUESSES[feature].test(word.slice(0, 40).toLowerCase()));
  return meant ? `${EXAMPLES[meant]}. ` : "";
}
