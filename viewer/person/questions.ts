/// <reference lib="dom" />
import type { Grant, OpenQuestion, TabAnswer } from "../../lib/session/person/messages.ts";
import { button, element, setChildren, setText } from "../dom.ts";

/** A click this soon after a question has appeared or moved was meant for something else. */
const ARM_MS = 500;
const TICK_MS = 1000;

export interface Decisions {
  answer(id: string, answer: TabAnswer): void;
  withdraw(grant: Grant): void;
}

interface Card {
  node: HTMLElement;
  clock: HTMLElement;
  until: number;
}

/** The questions that wait for an answer, and the grants that earlier answers have made. */
export class Questions {
  readonly node: HTMLElement;
  readonly #list = element("div", "");
  readonly #grants = element("div", "");
  readonly #title = document.title;
  #cards = new Map<string, Card>();
  #shownGrants = "";
  #arming: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly decisions: Decisions) {
    this.node = element("div", "", this.#list, this.#grants);
    this.node.id = "approvals";
    setInterval(() => this.#tick(), TICK_MS);
  }

  show(questions: OpenQuestion[], grants: Grant[]): void {
    const ids = questions.map(({ id }) => id);
    if (ids.join() !== [...this.#cards.keys()].join()) {
      this.#cards = new Map(
        questions.map((one) => [one.id, this.#cards.get(one.id) ?? this.#cardFor(one)]),
      );
      setChildren(this.#list, [...this.#cards.values()].map(({ node }) => node));
      document.title = (ids.length > 0 ? `(${ids.length}) Approval needed · ` : "") + this.#title;
      this.#tick();
      this.#arm();
    }
    if (JSON.stringify(grants) === this.#shownGrants) return;
    this.#shownGrants = JSON.stringify(grants);
    this.#grants.replaceChildren(...grants.map((grant) => this.#rowFor(grant)));
  }

  #cardFor({ id, port, author, text, risk, grantable, until }: OpenQuestion): Card {
    const choice = (name: string, className: string, answer: TabAnswer, title = ""): HTMLElement =>
      button(className, title, () => this.decisions.answer(id, answer), name);
    const reach = "Also allows this session's later writes on this port, unless they are risky";
    const clock = element("span", "clock");
    clock.ariaHidden = "true";
    const [who, where] = [author, port].map((name) => element("strong", "", name));
    const node = element(
      "section",
      risk ? "question risky" : "question",
      element("p", "", who, " asks on ", where, clock),
      element("pre", "", text),
      risk && element("p", "risk", `Risky: ${risk}.`),
      element(
        "div",
        "choices",
        choice("Allow once", "allow first", "approved"),
        grantable && choice("Allow for this session", "allow", "granted", reach),
        choice("Deny", "", "declined"),
      ),
    );
    node.role = "alert";
    return { node, clock, until };
  }

  #rowFor(grant: Grant): HTMLElement {
    const text = `${grant.author} writes to ${grant.label} without asking, unless it is risky.`;
    const withdraw = button("tool", "", () => this.decisions.withdraw(grant), "Withdraw");
    return element("p", "grant", element("span", "", text), withdraw);
  }

  #arm(): void {
    const disable = (disabled: boolean): void => {
      for (const one of this.#list.querySelectorAll<HTMLButtonElement>(".allow")) {
        one.disabled = disabled;
      }
    };
    disable(true);
    clearTimeout(this.#arming);
    this.#arming = setTimeout(() => disable(false), ARM_MS);
  }

  #tick(): void {
    for (const { clock, until } of this.#cards.values()) {
      setText(clock, `${Math.max(0, Math.round((until - Date.now()) / 1000))} s left`);
    }
  }
}
