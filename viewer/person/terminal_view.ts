/// <reference lib="dom" />
import type { FitAddon } from "@xterm/addon-fit";
import type { Terminal } from "@xterm/xterm";
import { NO_CONTEXT } from "../../lib/common/rpc.ts";
import type { PersonsHost } from "../../lib/session/person/messages.ts";
import { element, setText } from "../dom.ts";

/** A serial line carries no window size, so programs take this one for granted. */
const LEAST = { cols: 80, rows: 24 };
const SCROLLBACK_LINES = 5000;

/** One port as a terminal shows it. xterm.js loads when it is first opened. */
export class TerminalView {
  readonly node: HTMLElement;
  readonly #screen = element("div", "screen");
  readonly #size = element("p", "size");
  #terminal: Promise<Terminal> | undefined;
  #shown: { host?: PersonsHost; port?: string } = {};
  #following = new AbortController();
  #view = 0;

  constructor(private readonly onKeys: (text: string) => void) {
    this.node = element("div", "", this.#screen, this.#size);
    this.node.id = "terminal";
    this.node.ariaLabel = "Terminal";
    this.node.role = "region";
  }

  /** Follows a port, or none. */
  async show(host: PersonsHost | undefined, port: string | undefined): Promise<void> {
    if (host === this.#shown.host && port === this.#shown.port) return;
    const isSamePort = port === this.#shown.port;
    this.#shown = { host, port };
    this.#following.abort();
    const { signal } = this.#following = new AbortController();
    const view = ++this.#view;
    this.#screen.style.visibility = port ? "" : "hidden";
    if (!host || !port) return;
    const terminal = await (this.#terminal ??= this.#load());
    if (signal.aborted) return;
    // A new host has only what has come since it began, so the screen stays.
    if (!isSamePort) terminal.write("\x1bc");
    terminal.focus();
    await host.terminal({ port, view }, { ...NO_CONTEXT, signal }).catch(() => {});
  }

  async focus(): Promise<void> {
    (await this.#terminal)?.focus();
  }

  async print({ view, text }: { view: number; text: string }): Promise<void> {
    const terminal = await this.#terminal;
    if (view === this.#view) await new Promise<void>((drawn) => terminal!.write(text, drawn));
  }

  async #load(): Promise<Terminal> {
    const [xterm, fitting] = await Promise.all([
      loadModule<{ Terminal: typeof Terminal }>("/xterm.js"),
      loadModule<{ FitAddon: typeof FitAddon }>("/xterm-fit.js"),
    ]);
    const { fontFamily, fontSize, color, backgroundColor } = getComputedStyle(this.node);
    const terminal = new xterm.Terminal({
      fontFamily,
      fontSize: parseFloat(fontSize),
      theme: { foreground: color, background: backgroundColor },
      scrollback: SCROLLBACK_LINES,
      // Much firmware ends its lines with LF alone.
      convertEol: true,
    });
    const fit = new fitting.FitAddon();
    terminal.loadAddon(fit);
    withoutInlineStyles(() => terminal.open(this.#screen));
    terminal.onData(this.onKeys);
    new ResizeObserver(() => {
      const room = this.#screen.offsetWidth > 0 ? fit.proposeDimensions() : undefined;
      if (!room) return;
      const [cols, rows] = [Math.max(LEAST.cols, room.cols), Math.max(LEAST.rows, room.rows)];
      terminal.resize(cols, rows);
      setText(this.#size, `stty rows ${rows} cols ${cols}`);
    }).observe(this.#screen);
    return terminal;
  }
}

function loadModule<Module>(path: string): Promise<Module> {
  return import(path);
}

/**
 * xterm.js styles itself with style elements and attributes, which the page's
 * Content-Security-Policy forbids. This turns both into calls that the policy allows.
 */
function withoutInlineStyles(open: () => void): void {
  HTMLSpanElement.prototype.setAttribute = function (name, value): void {
    if (name === "style") this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
  const create = document.createElement.bind(document);
  const createElement = (tag: string): HTMLElement => {
    if (tag !== "style") return create(tag);
    const sheet = new CSSStyleSheet();
    document.adoptedStyleSheets.push(sheet);
    const set = (text: string): void => sheet.replaceSync(text);
    return Object.defineProperty(create("template"), "textContent", { set });
  };
  Object.assign(document, { createElement });
  open();
  Reflect.deleteProperty(document, "createElement");
}
