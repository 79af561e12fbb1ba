import { Listeners } from "../../common/listeners.ts";
import { NO_CONTEXT } from "../../common/rpc.ts";
import type { Approval, Client } from "../client.ts";
import type { OpenQuestion, Question } from "./messages.ts";

/** The person at the viewer, as every session of a host reaches them. */
export class Person {
  readonly #waiting = new Map<string, { question: OpenQuestion; answer(is: Approval): void }>();
  readonly #changes = new Listeners();
  #tabs = 0;
  /** Questions that come while the browser is starting share one tab. */
  #opening: Promise<void> | undefined;

  /** `newLink` makes a person's link. There is none while `SERIAL_WEB` is off. */
  constructor(readonly newLink: (() => string) | undefined) {}

  /** Whether a tab that can answer is open. */
  get hasTab(): boolean {
    return this.#tabs > 0;
  }

  get questions(): OpenQuestion[] {
    return [...this.#waiting.values()].map(({ question }) => question);
  }

  /** Called when a question or a grant comes or goes, and when the person has typed. */
  onChange(listener: () => void): () => void {
    return this.#changes.add(listener);
  }

  noteChange(): void {
    this.#changes.emit();
  }

  /** Counts a tab until `closed` aborts. */
  addTab(closed: AbortSignal): void {
    this.#tabs++;
    this.#opening = undefined;
    closed.addEventListener("abort", () => this.#tabs--);
  }

  /** Shows a question in the tabs until `over` aborts. Resolves if one of them answers. */
  ask(question: Question, over: AbortSignal): Promise<Approval> {
    const { promise, resolve } = Promise.withResolvers<Approval>();
    if (over.aborted) return promise;
    const id = crypto.randomUUID();
    this.#waiting.set(id, { question: { ...question, id }, answer: resolve });
    over.addEventListener("abort", () => {
      this.#waiting.delete(id);
      if (this.#waiting.size === 0) this.#opening = undefined;
      this.noteChange();
    });
    this.noteChange();
    return promise;
  }

  /** Does nothing if the question has been answered or withdrawn. */
  answer(id: string, answer: Approval): void {
    this.#waiting.get(id)?.answer(answer);
  }

  /** Has a session's process open a tab, unless one is open. Rejects if that is seen to fail. */
  async openTab(client: Client): Promise<void> {
    if (this.hasTab) return;
    if (!this.newLink) throw new Error("SERIAL_WEB is off");
    const opening = this.#opening ??= client.openBrowser(this.newLink(), NO_CONTEXT);
    await opening.catch((error) => {
      if (this.#opening === opening) this.#opening = undefined;
      if (!this.hasTab) throw error;
    });
  }
}
