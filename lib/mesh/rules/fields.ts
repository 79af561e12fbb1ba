import { detached } from "../../common/detached.ts";
import { normalizeId, type Profile, type Rule, type Source } from "./profile.ts";

const MAX_FIELD_LENGTH = 120;
const MAX_PATH_LENGTH = 32;
const ID_FIELDS = ["self", "src", "dst", "from", "to"];

/** What a rule took from its line, and from the lines that followed. */
export interface Capture {
  groups: Map<string, string>;
  json?: Record<string, unknown>;
}

/** The fields that mean something to the correlator. */
export interface Fields {
  src?: string;
  dst?: string;
  from?: string;
  to?: string;
  name?: string;
  error?: string;
  path?: string[];
  rssi?: number;
  snr?: number;
  nodeRssi?: number;
  rtt?: number;
}

/** The values of one match, with the rule's `set` applied. */
export class Values {
  readonly #profile: Profile;
  readonly #rule: Rule;
  readonly #json: Capture["json"];
  readonly #portId: string | undefined;
  readonly #named = new Map<string, string>();

  constructor(profile: Profile, rule: Rule, capture: Capture, portId?: string) {
    this.#profile = profile;
    this.#rule = rule;
    this.#json = capture.json;
    this.#portId = portId;
    for (const [name, value] of capture.groups) this.#assign(name, value);
    for (const [field, sources] of rule.set) {
      const value = sources.map((source) => this.of(source)).find(Boolean);
      if (value) this.#assign(field, value);
    }
  }

  of(source: Source): string | undefined {
    if ("literal" in source) return source.literal;
    if ("name" in source) {
      return this.#named.get(source.name) ?? (source.name === "self" ? this.#portId : undefined);
    }
    if (!this.#json) return undefined;
    if ("body" in source) {
      const { bodyDrop } = this.#profile;
      const kept = Object.entries(this.#json).filter(([key]) => !bodyDrop.includes(key));
      return JSON.stringify(Object.fromEntries(kept));
    }
    const value = source.jsonPath.reduce<unknown>(member, this.#json);
    if (value === undefined || value === null) return undefined;
    return typeof value === "object" ? JSON.stringify(value) : String(value);
  }

  passesConditions(): boolean {
    const holds = ({ source, values }: Rule["when"][number]): boolean => {
      const isId = "name" in source && ID_FIELDS.includes(source.name);
      const actual = this.of(source);
      if (isId) return values.some((value) => this.#id(value) === actual);
      // YAML reads 0x0A and 010 as numbers, and forgets how they were spelled.
      return values.some((value) => value === actual || (actual && value === `${Number(actual)}`));
    };
    return this.#rule.when.every(holds) && !this.#rule.unless.some(holds);
  }

  key(): string | undefined {
    for (const template of this.#rule.keys) {
      const parts = template.map((source) => this.of(source));
      if (!parts.includes(undefined)) return detached(parts.join(""));
    }
  }

  /** One string for the values of `names`, if all are present. */
  signature(names: string[]): string | undefined {
    const values = names.map((name) => this.of({ name }));
    return values.includes(undefined) ? undefined : JSON.stringify([names, values]);
  }

  /** A field of this line alone, cut to a size that tables can hold. */
  text(name: string): string | undefined {
    const value = this.#named.get(name);
    return value ? detached(value.slice(0, MAX_FIELD_LENGTH)) : undefined;
  }

  /** `guard` runs the rule's own regex for the path. */
  fields(guard: (work: () => string[]) => string[]): Fields {
    const number = (name: string): number | undefined => {
      const value = parseFloat(this.#named.get(name) ?? "");
      return Number.isFinite(value) ? value : undefined;
    };
    const path = this.#named.get("path");
    const { splitPath } = this.#rule;
    const steps = path &&
      (splitPath ? guard(() => split(path, splitPath)) : path.split(/->|[\s,;>[\]"]/));
    return {
      src: this.text("src"),
      dst: this.text("dst"),
      from: this.text("from"),
      to: this.text("to"),
      name: this.text("name"),
      error: this.text("error"),
      path: steps
        ? steps.map((step) => step.trim()).filter(Boolean).slice(-MAX_PATH_LENGTH)
          .map((step) => detached(this.#id(step).slice(0, MAX_FIELD_LENGTH)))
        : undefined,
      rssi: number("rssi"),
      snr: number("snr"),
      nodeRssi: number("node_rssi"),
      rtt: number("rtt"),
    };
  }

  #assign(name: string, value: string): void {
    this.#named.set(name, ID_FIELDS.includes(name) ? this.#id(value) : value);
  }

  #id(value: string): string {
    return normalizeId(value.trim(), this.#profile.ids);
  }
}

function member(parent: unknown, key: string): unknown {
  const has = typeof parent === "object" && parent !== null && Object.hasOwn(parent, key);
  return has ? (parent as Record<string, unknown>)[key] : undefined;
}

/** The regex finds the items, unless it has no group and finds only what lies between them. */
function split(text: string, pattern: RegExp): string[] {
  const items = [...text.matchAll(pattern)].map((match) => match[1] ?? match[0]);
  const hasGroup = new RegExp(`|${pattern.source}`).exec("")!.length > 1;
  return hasGroup || items.some((item) => /[\p{L}\d]/u.test(item)) ? items : text.split(pattern);
}
