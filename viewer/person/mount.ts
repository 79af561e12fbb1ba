/// <reference lib="dom" />
import { messageOf } from "../../lib/common/errors.ts";
import { NO_CONTEXT, type RpcContext } from "../../lib/common/rpc.ts";
import type { PersonsHost, TabState } from "../../lib/session/person/messages.ts";
import { button, byId, element, setPressed } from "../dom.ts";
import { PersonsLink } from "./link.ts";
import { Questions } from "./questions.ts";
import { SendBox } from "./send_box.ts";
import { TerminalView } from "./terminal_view.ts";

const NO_STATE: TabState = { questions: [], grants: [], ports: [] };
/** The port in view can also change by itself, when one comes or goes. */
const REDRAW_MS = 250;

/** Adds what only a tab that was opened with the person's link can do: approve, and type. */
export function mountPerson(portsInView: () => { id: string }[]): void {
  let state = NO_STATE;
  let showsTerminal = false;

  /** If it fails, the box says why. */
  async function act<Value>(
    work: (host: PersonsHost, port: string, context: RpcContext<string>) => Promise<Value>,
  ): Promise<Value | undefined> {
    draw();
    try {
      if (!link.host || !box.port) throw new Error("Not sent: no port is connected.");
      const emit = (text: string): void => box.tell(text);
      const value = await work(link.host, box.port.id, { ...NO_CONTEXT, emit });
      box.tell("");
      return value;
    } catch (error) {
      box.tell(messageOf(error));
    }
  }

  const press = (text: string): Promise<void> =>
    act((host, port, context) => host.press({ port, text, eol: box.eol }, context));
  const box: SendBox = new SendBox({
    send: (text, secret) =>
      act((host, port, context) => host.send({ port, text, secret, eol: box.eol }, context)),
    interrupt: () => press("\x03"),
    reset: () => act((host, port, context) => host.reset(port, context)),
  });
  const terminal = new TerminalView(press);
  const questions = new Questions({
    answer: (id, answer) => link.host?.answer({ id, answer }, NO_CONTEXT).catch(() => {}),
    withdraw: (grant) => link.host?.withdraw(grant, NO_CONTEXT).catch(() => {}),
  });
  const link: PersonsLink = new PersonsLink({
    show(latest): Promise<void> {
      state = latest;
      return Promise.resolve(draw());
    },
    print: (output) => terminal.print(output),
  }, () => {
    state = NO_STATE;
    draw();
  });
  const tab = button("", "Type on a shell or a full-screen program", () => {
    showsTerminal = true;
    draw();
    terminal.focus();
  }, "Terminal");
  tab.id = "show-terminal";
  const hint = element("span", "", "Read-only");
  hint.id = "read-only";
  hint.title = "To type and approve, open the link that uartlens view prints";

  let lastPort: string | undefined;
  function draw(): void {
    const { host } = link;
    const inView = new Set(portsInView().map(({ id }) => id));
    questions.show(state.questions, state.grants);
    box.show(state.ports.filter(({ id }) => inView.has(id)));
    box.node.hidden = !host;
    tab.hidden = !host && !showsTerminal;
    hint.hidden = host !== undefined;
    terminal.node.hidden = !showsTerminal;
    document.body.toggleAttribute("data-terminal", showsTerminal);
    setPressed(tab, showsTerminal);
    // While the ports change hands the screen stays as it is.
    if (state.ports.length > 0) lastPort = box.port?.id;
    terminal.show(host, showsTerminal ? lastPort : undefined);
  }

  const tabs = byId("show-stream").parentElement!;
  const main = byId("views").parentElement!;
  tabs.addEventListener("click", ({ target }) => {
    if ((target as Element).closest("button")) showsTerminal = false;
    draw();
  }, { capture: true });
  tabs.append(tab);
  main.prepend(questions.node);
  main.append(terminal.node, box.node);
  byId("connection").after(hint);
  // The page's shortcuts, and its habit of giving the log the focus, stop at these.
  for (const node of [tab, box.node, terminal.node, questions.node]) {
    node.addEventListener("click", (event) => event.stopPropagation());
    if (node !== tab) node.addEventListener("keydown", (event) => event.stopPropagation());
  }
  for (const type of ["click", "change", "keyup"]) addEventListener(type, draw);
  setInterval(draw, REDRAW_MS);
  draw();
  link.keepConnected();
}
