/// <reference lib="dom" />
import type { Chip, Filter } from "../../lib/web/line_rules.ts";
import { byId, setPressed, setText } from "../dom.ts";
import { formatCount } from "../format.ts";

const CHIPS: Chip[] = ["error", "warning", "boot"];
const SWITCHES = [...CHIPS, "focus", "regex", "match-case"];

/** The search box and the chips. Their own state is the filter. */
export class FilterBar {
  #tag?: string;
  readonly #search = byId<HTMLInputElement>("search");
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
    this.#search.oninput = () => onChange();
    for (const id of SWITCHES) {
      byId(id).onclick = () => {
        setPressed(byId(id), !isOn(id));
        onChange();
      };
    }
    byId("tag-filter").onclick = () => this.toggleTag(this.#tag!);
  }

  get filter(): Filter {
    return {
      query: { text: this.#search.value, regex: isOn("regex"), matchCase: isOn("match-case") },
      tag: this.#tag,
      chips: CHIPS.filter(isOn),
      focus: isOn("focus"),
    };
  }

  toggleTag(tag: string): void {
    this.#setTag(tag === this.#tag ? undefined : tag);
    this.#onChange();
  }

  /** Drops every filter but the regex given, and tells nobody. */
  reset(regex?: string): void {
    this.#search.value = regex ?? "";
    this.#setTag(undefined);
    for (const id of [...CHIPS, "focus"]) setPressed(byId(id), false);
    if (regex) setPressed(byId("regex"), true);
  }

  /** `counts` are undefined while the stored lines are being counted. */
  showResult(counts: Record<Chip, number> | undefined, problem: string | undefined): void {
    for (const chip of CHIPS) {
      const count = !counts ? "…" : counts[chip] > 0 ? formatCount(counts[chip]) : "";
      setText(byId(chip).querySelector(".count")!, count);
    }
    setText(byId("search-problem"), problem ?? "");
    this.#search.ariaInvalid = String(problem !== undefined);
  }

  #setTag(tag: string | undefined): void {
    this.#tag = tag;
    byId("tag-filter").hidden = tag === undefined;
    setText(byId("tag-filter"), tag ?? "");
  }
}

function isOn(id: string): boolean {
  return byId(id).ariaPressed === "true";
}
