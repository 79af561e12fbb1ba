// Structure inside one line. The viewer's page loads this file, so it imports nothing.

export interface Range {
  start: number;
  end: number;
}

export interface Entity extends Range {
  kind: "url" | "uuid" | "mac" | "ip";
}

export interface JsonToken extends Range {
  kind: "key" | "string" | "number" | "word" | "punctuation";
}

export interface EmbeddedJson extends Range {
  tokens: JsonToken[];
  /** The number of keys of the outermost object. */
  size: number;
  /** Keys whose values tie messages together, both as they were written. */
  links: { key: string; value: string }[];
}

const OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const ENTITY_PATTERNS: Record<Entity["kind"], string> = {
  url: "\\b(?:https?|wss?|mqtts?|coaps?|t?ftp|rtsp|tcp|udp)://[^\\s\"'<>]*[^\\s\"'<>.,;:)\\]}]",
  uuid: "\\b[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}\\b",
  mac: "(?<!\\w|\\b[\\da-f]{2}[:-])[\\da-f]{2}(?:[:-][\\da-f]{2}){5}(?:(?:[:-][\\da-f]{2}){2})?" +
    "(?![:-]?\\w)",
  ip: `(?<![\\w.])(?:${OCTET}\\.){3}${OCTET}(?::\\d{1,5})?(?!\\.?\\w)` +
    "|(?<![\\w:])(?:(?:[\\da-f]{1,4}:){7}|(?:[\\da-f]{1,4}:){0,5}[\\da-f]{4}::" +
    "(?:[\\da-f]{1,4}:){0,5})[\\da-f]{1,4}(?![\\w:])",
};
const ENTITY_KINDS = Object.keys(ENTITY_PATTERNS) as Entity["kind"][];
const ENTITY = new RegExp(ENTITY_KINDS.map((kind) => `(${ENTITY_PATTERNS[kind]})`).join("|"), "gi");

const JSON_TOKEN = /\s*(?:("(?:[^"\\]|\\.)*")|(-?\d[\d.eE+-]*)|(true|false|null)|([{}[\]:,]))/y;
const LINK_KEY = /^(?:id|uu?id|seq\w*|sn|asn|unique|token|txn|nonce)$|[_-](?:id|seq|idx)$|idx$/i;
const CAMEL_CASE_LINK_KEY = /[a-z](?:Id|ID|Seq)$/;
const MAX_JSON_ATTEMPTS = 4;
const MAX_LINKS = 3;
const MAX_LINK_LENGTH = 80;

/** MAC and IP addresses, URLs and UUIDs, in order. */
export function findEntities(text: string): Entity[] {
  return [...text.matchAll(ENTITY)].map((match) => ({
    start: match.index,
    end: match.index + match[0].length,
    kind: ENTITY_KINDS[match.indexOf(match[0], 1) - 1],
  }));
}

/** The first complete JSON object in a line, if it has at least one key. */
export function findJson(text: string): EmbeddedJson | undefined {
  let attempts = 0;
  for (const { index } of text.matchAll(/\{\s*"/g)) {
    const json = readObject(text, index);
    if (json || ++attempts === MAX_JSON_ATTEMPTS) return json;
  }
}

// Tokens rather than a parsed value, which would round 64-bit numbers and drop repeated keys.
function readObject(text: string, start: number): EmbeddedJson | undefined {
  const json: EmbeddedJson = { start, end: start, tokens: [], size: 0, links: [] };
  let depth = 0;
  JSON_TOKEN.lastIndex = start;
  do {
    const match = JSON_TOKEN.exec(text);
    if (!match) return undefined;
    const [, string, number, word, mark] = match;
    const value = string ?? number ?? word ?? mark;
    const previous = json.tokens.at(-1);
    const key = json.tokens.at(-2);
    if (mark === "{" || mark === "[") depth++;
    else if (mark === "}" || mark === "]") depth--;
    else if (mark === ":" && previous) {
      previous.kind = "key";
      if (depth === 1) json.size++;
    } else if ((string || number) && key?.kind === "key") {
      addLink(json, text.slice(key.start + 1, key.end - 1), value);
    }
    json.end = JSON_TOKEN.lastIndex;
    const kind = string ? "string" : number ? "number" : word ? "word" : "punctuation";
    json.tokens.push({ start: json.end - value.length, end: json.end, kind });
  } while (depth > 0);
  try {
    JSON.parse(text.slice(start, json.end));
    return json;
  } catch {
    return undefined;
  }
}

function addLink({ links }: EmbeddedJson, key: string, value: string): void {
  if (links.length === MAX_LINKS || key.length + value.length > MAX_LINK_LENGTH) return;
  if (LINK_KEY.test(key) || CAMEL_CASE_LINK_KEY.test(key)) links.push({ key, value });
}
