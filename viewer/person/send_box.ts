/// <reference lib="dom" />
import type { TypingPort } from "../../lib/session/person/messages.ts";
import { button, element, setPressed, setText } from "../dom.ts";

const HISTORY_KEY = "uartlens.sent";
const EOL_KEY = "uartlens.eol";
const MAX_HISTORY = 100;
const LINE_ENDS = { "": "Auto", lf: "LF", cr: "CR", crlf: "CRLF", none: "None" };

export interface Sender {
  /** Resolves with whether it was masked, or with nothing if it was not sent. */
  send(text: string, secret: boolean): Promise<boolean | undefined>;
  interrupt(): void;
  reset(): void;
}

/** The bar under the log: a line to send, where it goes, and the keys that a line cannot hold. */
export class SendBox {
  readonly node: HTMLElement;
  readonly #input = element("input", "");
  readonly #port = element("select", "");
  readonly #eol = element("select", "");
  readonly #note = element("p", "note");
  readonly #hide = button("tool line-only", "Keep this line out of every log", () => {
    this.#isSecret = !this.#isSecret;
    this.#drawMask();
    this.#input.focus();
  }, "Mask");
  readonly #controls: HTMLFieldSetElement;
  /** In the tab's own storage, so that it ends with the tab. */
  readonly #history: string[] = JSON.parse(sessionStorage.getItem(HISTORY_KEY) ?? "[]");
  #recalled = this.#history.length;
  #draft = "";
  #ports: TypingPort[] = [];
  #isSecret = false;
  #message = "";

  constructor(private readonly sender: Sender) {
    const input = this.#input;
    input.ariaLabel = input.placeholder = "Send to board";
    input.autocomplete = input.autocapitalize = "off";
    input.spellcheck = false;
    input.className = "line-only";
    input.onkeydown = (event) => this.#onKey(event);
    input.oninput = () => this.#drawMask();
    this.#port.ariaLabel = "Port to type on";
    this.#eol.ariaLabel = this.#eol.title = "Line end";
    this.#eol.append(...Object.entries(LINE_ENDS).map(([value, name]) => new Option(name, value)));
    this.#eol.value = localStorage.getItem(EOL_KEY) ?? "";
    this.#eol.onchange = () => localStorage.setItem(EOL_KEY, this.#eol.value);
    this.#note.role = "status";
    this.#controls = element(
      "fieldset",
      "",
      input,
      this.#hide,
      this.#eol,
      button("tool line-only", "", () => this.#submit(), "Send"),
      button("tool", "Interrupt what the board is running", () => sender.interrupt(), "Ctrl-C"),
      button("tool", "Through DTR and RTS", () => sender.reset(), "Reset board"),
    );
    this.node = element("div", "", this.#note, element("div", "bar", this.#port, this.#controls));
    this.node.id = "send-box";
  }

  /** Among several ports none is taken for granted. */
  get port(): TypingPort | undefined {
    const ports = this.#ports;
    return ports.length === 1 ? ports[0] : ports.find(({ id }) => id === this.#port.value);
  }

  get eol(): string | undefined {
    return this.#eol.value || undefined;
  }

  /** `ports` are those in view. */
  show(ports: TypingPort[]): void {
    const names = (list: TypingPort[]): string => list.map(({ id, label }) => id + label).join();
    if (names(ports) !== names(this.#ports)) {
      const chosen = this.port?.id;
      const options = ports.map(({ id, label }) => new Option(label, id, false, id === chosen));
      this.#port.replaceChildren(new Option("Choose a port", ""), ...options);
    }
    this.#ports = ports;
    this.#port.hidden = ports.length < 2;
    const { port } = this;
    this.#controls.disabled = !port || port.refusal !== undefined;
    setText(this.#note, port?.refusal ?? this.#message);
    this.#drawMask();
  }

  tell(message: string): void {
    setText(this.#note, this.#message = message);
  }

  #drawMask(): void {
    const input = this.#input;
    const asked = this.port?.asksPassword ?? false;
    // What was begun as a password stays one, also if its prompt has timed out.
    const isBegun = input.type === "password" && input.value !== "" && input.dataset.asked;
    input.dataset.asked = asked || isBegun ? "yes" : "";
    const type = asked || isBegun || this.#isSecret ? "password" : "text";
    if (input.type !== type) input.type = type;
    setPressed(this.#hide, type === "password");
  }

  #onKey(event: KeyboardEvent): void {
    const input = this.#input;
    const hasSelection = input.selectionStart !== input.selectionEnd;
    if (event.isComposing) return;
    if (event.key === "Enter") this.#submit();
    else if (event.key === "ArrowUp") this.#recall(-1);
    else if (event.key === "ArrowDown") this.#recall(1);
    else if (event.key === "c" && event.ctrlKey && !hasSelection) this.sender.interrupt();
    else return;
    event.preventDefault();
  }

  #recall(step: number): void {
    const history = this.#history;
    if (this.#input.type === "password") return;
    if (this.#recalled === history.length) this.#draft = this.#input.value;
    this.#recalled = Math.max(0, Math.min(history.length, this.#recalled + step));
    this.#input.value = history[this.#recalled] ?? this.#draft;
  }

  async #submit(): Promise<void> {
    const input = this.#input;
    const { value: text } = input;
    const secret = input.type === "password";
    input.value = "";
    this.#isSecret = false;
    input.focus();
    const wasMasked = await this.sender.send(text, secret);
    if (secret || wasMasked) return;
    if (wasMasked === undefined) input.value ||= text;
    else if (text !== "" && text !== this.#history.at(-1)) this.#history.push(text);
    this.#history.splice(0, this.#history.length - MAX_HISTORY);
    this.#recalled = this.#history.length;
    sessionStorage.setItem(HISTORY_KEY, JSON.stringify(this.#history));
  }
}
