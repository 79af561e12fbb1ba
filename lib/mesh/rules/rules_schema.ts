import { z } from "zod";
import { mapping } from "../../common/mapping.ts";
import { EVENT_KINDS } from "./profile.ts";

const MAX_RULES = 200;
const MAX_LIST = 50;

/** One of some words, in any letter case. */
function word<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return z.preprocess(
    (value) => typeof value === "string" ? value.trim().toLowerCase() : value,
    z.enum(words),
  );
}

/** A list, where a single item may stand alone. */
function list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess(
    (value) => Array.isArray(value) ? value : [value],
    z.array(item).max(MAX_LIST),
  );
}

const scalar = z.union([z.string(), z.number(), z.boolean()], "expected text or a number")
  .transform(String);
const regex = z.string("expected a regex in single quotes").min(1);
const values = z.record(z.string(), list(scalar)).default({});

const ruleSchema = mapping({
  match: regex,
  emit: word(EVENT_KINDS),
  json: z.boolean().default(false),
  also: list(regex).default([]),
  follow: list(regex).default([]),
  when: values,
  unless: values,
  set: values,
  key: list(z.string("expected a template in quotes, such as '{src}/{seq}'").min(1)).default([]),
  split: z.record(z.string(), regex).default({}),
  join: list(z.string()).default([]),
  not_for_me: word(["heard", "relay", "rx", "ignore"]).default("heard"),
});

export const rulesFileSchema = mapping({
  profile: scalar.nullish(),
  window_ms: z.coerce.number("expected a number of milliseconds").positive().default(5000),
  ids: word(["text", "hex", "mac"]).default("text"),
  broadcast: list(scalar).default([]),
  short_ids: word(["suffix"]).optional(),
  body_drop: list(scalar).default([]),
  repeat_tx: word(["same_flow", "new_flow"]).default("same_flow"),
  tx_after_rx: word(["tx", "relay"]).default("tx"),
  rules: z.array(ruleSchema, "expected a list of rules").min(1).max(MAX_RULES),
});

export type RuleEntry = z.output<typeof ruleSchema>;
