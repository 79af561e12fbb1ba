import { messageOf } from "../../common/errors.ts";
import { parseYamlDocument } from "../../common/yaml_document.ts";
import { compilePattern } from "../../common/pattern.ts";
import { type Condition, normalizeId, type Profile, type Rule, type Source } from "./profile.ts";
import { type RuleEntry, rulesFileSchema } from "./rules_schema.ts";

type Mistake = (path: PropertyKey[], message: string) => Error;

/** Reads a rules file. A mistake is thrown as `NAME line N: …`. */
export function parseRules(text: string, name: string): Profile {
  const { value: file, errorAt, lineAt } = parseYamlDocument(text, name, rulesFileSchema);
  const mistakeIn = (index: number): Mistake => (path, message) =>
    errorAt(["rules", index, ...path], message);
  const rules = file.rules.map((entry, index) =>
    compileRule(entry, lineAt(["rules", index]), mistakeIn(index))
  );
  const names = new Set(rules.flatMap(namesGivenBy));
  rules.forEach((rule, index) => checkNames(rule, names, mistakeIn(index)));
  return {
    name: file.profile ?? name,
    windowMs: file.window_ms,
    ids: file.ids,
    broadcast: file.broadcast.flatMap((id) => spellingsOf(id, text)).map((id) =>
      normalizeId(id, file.ids)
    ),
    shortIds: file.short_ids !== undefined,
    bodyDrop: file.body_drop,
    repeatTxIsNewFlow: file.repeat_tx === "new_flow",
    txAfterRxIsRelay: file.tx_after_rx === "relay",
    learnsSelf: names.has("self"),
    rules,
  };
}

/** YAML reads an unquoted 0xFFFF as 65535, while the log prints it as the file does. */
function spellingsOf(id: string, text: string): string[] {
  const inHex = text.match(/\b0x[\da-f]+\b/gi)?.find((literal) => `${Number(literal)}` === id);
  return inHex ? [id, inHex] : [id];
}

function compileRule(entry: RuleEntry, line: number, mistake: Mistake): Rule {
  const compile = (source: string, ...path: PropertyKey[]): RegExp => {
    try {
      return compilePattern(source);
    } catch (error) {
      throw mistake(path, messageOf(error));
    }
  };
  const conditions = (entries: Record<string, string[]>): Condition[] =>
    Object.entries(entries).map(([name, values]) => ({ source: reference(name), values }));

  let splitPath: RegExp | undefined;
  for (const [name, source] of Object.entries(entry.split)) {
    if (name !== "path" && !entry.set.path?.includes(`$${name}`)) {
      throw mistake(["split", name], `split: only path is a list, and "${name}" is not the path`);
    }
    const pattern = compile(source, "split", name);
    splitPath = new RegExp(pattern, `${pattern.flags}g`);
  }
  const follow = entry.follow.map((source, index) => compile(source, "follow", index));
  const set: Rule["set"] = Object.entries(entry.set).map(([field, sources]) => [
    field,
    sources.map((source) => source.startsWith("$") ? reference(source) : { literal: source }),
  ]);
  const keys = entry.key.map((template) =>
    template.split(/\{([^{}]+)\}/).map((part, index) =>
      index % 2 ? reference(part.trim()) : { literal: part }
    )
  );
  const placing = [...namesIn([...keys.flat(), ...set.flatMap(([, from]) => from)]), ...entry.join];
  return {
    line,
    emit: entry.emit,
    match: compile(entry.match, "match"),
    json: entry.json,
    also: entry.also.map((source, index) => compile(source, "also", index)),
    follow,
    when: conditions(entry.when),
    unless: conditions(entry.unless),
    set,
    keys,
    waitsForFollow: follow.flatMap(groupsOf)
      .some((group) => keys.length === 0 || placing.includes(group)),
    splitPath,
    join: entry.join,
    notForMe: entry.not_for_me,
  };
}

function reference(text: string): Source {
  if (text === "$body") return { body: true };
  if (text.startsWith("$.")) return { jsonPath: text.slice(2).match(/[^.[\]]+/g) ?? [] };
  return { name: text.replace(/^\$/, "") };
}

function groupsOf(pattern: RegExp): string[] {
  return [...pattern.source.matchAll(/\(\?<([^=!>][^>]*)>/g)].map(([, name]) => name);
}

function namesIn(sources: Source[]): string[] {
  return sources.flatMap((source) => "name" in source ? [source.name] : []);
}

function namesGivenBy(rule: Rule): string[] {
  const groups = [rule.match, ...rule.also, ...rule.follow].flatMap(groupsOf);
  return [...groups, ...rule.set.map(([field]) => field)];
}

/** Rules share lists through YAML anchors, so one entry of a list may well be for another rule. */
function checkNames(rule: Rule, namesInFile: Set<string>, mistake: Mistake): void {
  const given = namesGivenBy(rule);
  const lack = (source: Source, names: string[]): string | undefined => {
    if ("literal" in source) return undefined;
    if (!("name" in source)) return rule.json ? undefined : "a JSON value needs json: true";
    if (source.name === "self" || names.includes(source.name)) return undefined;
    return `nothing gives "${source.name}". Add a group (?<${source.name}>…) or set it`;
  };
  const requireOne = (path: string[], choices: Source[][], names: string[]): void => {
    const lacks = choices.map((all) => all.map((source) => lack(source, names)).find(Boolean));
    if (lacks.length > 0 && lacks.every(Boolean)) throw mistake(path, `${path[0]}: ${lacks[0]}`);
  };

  const joined = rule.join.map((name) => ({ name }));
  if (joined.length > 0) requireOne(["join"], [joined], given);
  else requireOne(["key"], rule.keys, given);
  requireOne(["when"], [rule.when.map(({ source }) => source)], given);
  requireOne(["unless"], [rule.unless.map(({ source }) => source)], [...namesInFile]);
  for (const [field, sources] of rule.set) {
    requireOne(["set", field], sources.map((source) => [source]), [...namesInFile]);
  }
  if (rule.emit === "node" && !given.includes("self")) {
    throw mistake(["emit"], "a node rule needs the port's id. Add a group (?<self>…) or set self");
  }
}
