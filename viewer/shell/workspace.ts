/// <reference lib="dom" />
import type { StreamMessage } from "../../lib/web/wire.ts";
import type { Connection } from "../connection.ts";
import { byId, oncePerFrame, setPressed, setText } from "../dom.ts";
import { counted } from "../format.ts";
import type { LineReader } from "../lines/line_reader.ts";
import type { LineStore, Port } from "../lines/line_store.ts";
import { lineAt } from "../lines/merge.ts";
import { AgentBuffer } from "../log/agent_buffer.ts";
import { copyText } from "../log/copy.ts";
import { HexView } from "../log/hex_view.ts";
import { download, logFile } from "../log/save_log.ts";
import type { VirtualList } from "../log/virtual_list.ts";
import type { GoToLines } from "../panels/side_panel.ts";
import { Poller } from "../poller.ts";
import type { Settings } from "../settings.ts";
import { LogPane } from "./log_pane.ts";
import { notify } from "./notice.ts";
import { PortList } from "./port_list.ts";
import { showProblems, totalReceived } from "./status_bar.ts";

const MODES = ["stream", "buffer", "hex"] as const;
const POLL_MS = 250;
const EMPTY_REASONS = {
  searching: "Searching.",
  filtered: "No line passes the filters. Escape drops them.",
};

type Mode = typeof MODES[number];

/** The middle of the page: which port is shown, in which view, and whether that view moves. */
export class Workspace {
  /** Undefined for all ports on one time line. */
  #port?: Port;
  #mode: Mode = "stream";
  #paused = false;
  #buffer?: AgentBuffer;
  /** How many lines had come when the view stopped moving. */
  #seen?: number;
  readonly draw = oncePerFrame(() => this.#drawControls());
  readonly #poller = new Poller(POLL_MS);
  readonly #portList = new PortList((port) => this.#open(port, port ? this.#mode : "stream"));
  readonly #hex = new HexView(byId("hex"), this.draw);
  readonly #log: LogPane;
  readonly #store: LineStore;
  readonly #reader: LineReader;
  readonly #connection: Connection;

  constructor(store: LineStore, reader: LineReader, settings: Settings, connection: Connection) {
    this.#store = store;
    this.#reader = reader;
    this.#connection = connection;
    this.#log = new LogPane(reader, settings, {
      onChange: this.draw,
      onLink: (pattern) => {
        this.#log.resetFilters(pattern);
        this.#open(undefined, "stream");
      },
      onNumber: ({ port, position }) => this.goTo([{ port: port.id, line: position }]),
    });
    for (const mode of MODES) {
      byId(`show-${mode}`).onclick = () => {
        this.#open(mode === "stream" ? this.#port : this.#port ?? this.portsInView[0], mode);
        this.#list.scroller.focus();
      };
    }
    byId("pause").onclick = () => this.#setPaused(!this.#paused);
    byId("follow").onclick = () => this.#list.following = !this.#list.following;
    byId("new-lines").onclick = () => {
      this.#setPaused(false);
      this.#list.following = true;
    };
    byId("clear").onclick = () => this.#clear(true);
    byId("unclear").onclick = () => this.#clear(false);
    byId("save").onclick = () =>
      this.#save().catch((error) => notify(`Not saved: ${error.message}`));
    document.addEventListener("copy", (event) => this.#copy(event));
    this.refresh();
  }

  get portsInView(): Port[] {
    return this.#port ? [this.#port] : [...this.#store.ports.values()];
  }

  get #list(): VirtualList<unknown> {
    return this.#mode === "hex" ? this.#hex.list : this.#log.view.list;
  }

  receive(message: StreamMessage): void {
    this.#store.apply(message);
    if (message.owner) this.#hex.clear("oldest");
    const last = this.#mode === "hex" && message.lastBytes?.[this.#port!.id];
    if (last) {
      this.#hex.add(
        last.start,
        Uint8Array.from(atob(last.bytes), (byte) => byte.charCodeAt(0)),
      );
    }
    if (message.ports) {
      const ports = [...this.#store.ports.values()];
      this.#portList.setPorts(ports);
      const longest = Math.max(0, ...ports.map((port) => port.name.length));
      byId("log").style.setProperty("--name-length", String(longest));
      if (this.#port && !ports.includes(this.#port)) this.#open(undefined, "stream");
      if (this.#paused) this.#setPaused(true);
    }
    this.#show();
  }

  /** Draws everything again, after a change of settings. */
  refresh(): void {
    this.#hex.list.redraw();
    this.#log.view.list.redraw();
    this.#show();
  }

  /** Shows lines among their neighbours, marked, wherever in the log they are. */
  readonly goTo: GoToLines = async (places) => {
    const { signal } = new AbortController();
    const found = await Promise.all(places.map(async ({ port: id, line: position }) => {
      const port = this.#store.ports.get(id);
      // A board that halts may leave its last words in the unfinished line.
      if (port?.unfinished?.position === position) return [port.unfinished];
      const now = port && { ...port, paused: undefined };
      const line = now && await lineAt(this.#reader, now, position, signal).catch(() => undefined);
      return line && !line.missed ? [{ ...line, port }] : [];
    }));
    const lines = found.flat();
    const lost = places.length - lines.length;
    if (lost > 0) notify(`${counted(lost, "line")} can no longer be had.`);
    if (lines.length === 0) return;
    for (const { port, position } of lines) if (position <= port.cleared) port.cleared = 0;
    const staysOnPort = lines.every((line) => line.port === this.#port);
    this.#log.resetFilters();
    this.#open(staysOnPort ? this.#port : undefined, "stream");
    this.#log.view.mark(lines);
  };

  stepError(direction: 1 | -1): void {
    if (this.#mode !== "hex") this.#log.stepError(direction);
  }

  stepPort(direction: 1 | -1): void {
    const port = this.#portList.neighbour(this.#port, direction);
    this.#open(port, port ? this.#mode : "stream");
    this.#portList.reveal(port);
    this.#list.scroller.focus();
  }

  dropFilters(): void {
    this.#log.view.mark([]);
    this.#log.resetFilters();
    this.#list.scroller.focus();
  }

  selectAll(): void {
    this.#list.selectAll();
  }

  #show(): void {
    this.#log.show(this.#buffer ? [this.#buffer.port] : this.portsInView);
    this.draw();
  }

  #open(port: Port | undefined, mode: Mode): void {
    if (mode !== "stream" && !port) return;
    if (port !== this.#port) this.#hex.clear("oldest");
    this.#port = port;
    this.#mode = document.body.dataset.mode = mode;
    this.#buffer = mode === "buffer" ? new AgentBuffer(port!) : undefined;
    this.#seen = undefined;
    this.#list.following = true;
    this.#setPaused(false);
  }

  #setPaused(paused: boolean): void {
    const [port, buffer] = [this.#port, this.#buffer];
    this.#paused = paused;
    for (const port of this.#store.ports.values()) {
      const { lines, last, unfinished } = port;
      port.paused = paused ? port.paused ?? { lines: [...lines], last, unfinished } : undefined;
    }
    if (paused || !port || this.#mode === "stream") this.#poller.stop();
    else {
      this.#poller.start(async (stopped) => {
        await (buffer?.load(this.#connection) ??
          this.#hex.load(this.#connection, port.id, stopped));
        this.#show();
      });
    }
    this.#show();
  }

  #clear(clears: boolean): void {
    if (this.#mode === "hex") this.#hex.clear("next");
    else for (const port of this.portsInView) port.cleared = clears ? port.last : 0;
    this.#log.view.mark([]);
    this.#list.following = true;
    this.#show();
  }

  async #save(): Promise<void> {
    const name = this.#port?.name ?? "all-ports";
    if (this.#mode === "hex") return this.#hex.save(name);
    const onProgress = (lines: number): void => notify(`Saving ${counted(lines, "line")}`);
    download(await logFile(this.#reader, this.portsInView, onProgress), name, ".log");
  }

  #copy(event: ClipboardEvent): void {
    const { anchorNode, isCollapsed } = getSelection()!;
    if (isCollapsed || !this.#list.scroller.contains(anchorNode)) return;
    const text = this.#mode === "hex" ? this.#hex.selectedText() : this.#log.selectedText();
    if (text === undefined) return;
    if (typeof text !== "string") notify("Copying");
    copyText(event, text).then(
      () => typeof text !== "string" && notify("Copied"),
      (error) => notify(`Not copied: ${error.message}`),
    );
  }

  #drawControls(): void {
    const ports = this.portsInView;
    const { following } = this.#list;
    const { isLive } = this.#connection;
    this.#portList.draw(this.#port);
    for (const mode of MODES) setPressed(byId(`show-${mode}`), mode === this.#mode);
    setPressed(byId("pause"), this.#paused);
    setPressed(byId("follow"), following);
    showProblems(ports, isLive);
    byId("unclear").hidden = this.#mode !== "stream" || !ports.some(({ cleared }) => cleared > 0);
    const digits = String(Math.floor(Math.max(0, ...ports.map(({ last }) => last)))).length;
    byId("log").style.setProperty("--digits", String(digits));

    const received = totalReceived(ports);
    this.#seen = following && !this.#paused ? undefined : this.#seen ?? received;
    const fresh = received - (this.#seen ?? received);
    setText(byId("new-lines"), fresh > 0 ? counted(fresh, "new line") : "");
    const [only] = ports.length === 1 ? ports : [];
    const scope = only ? `${only.label} · ${only.settings}` : counted(ports.length, "port");
    setText(byId("scope"), scope);

    const { size } = this.#hex;
    const { counts, empty } = this.#mode === "hex"
      ? { counts: counted(size, "byte"), empty: size === 0 && "nothing" as const }
      : this.#log.describe(isLive);
    const hidden = this.#buffer?.hidden;
    const note = hidden ? ` · ${counted(hidden, "line")} hidden from the agent` : "";
    setText(byId("held"), counts + note);
    setText(
      byId("empty"),
      !empty ? "" : empty === "nothing" ? this.#whyNothing() : EMPTY_REASONS[empty],
    );
  }

  #whyNothing(): string {
    const ports = this.portsInView;
    if (!this.#connection.isLive) return "";
    if (ports.length === 0) return "No ports yet. A board appears here once its port is opened.";
    if (this.#paused) return "Paused.";
    if (ports[0].state === "file") return "The file has nothing to show here.";
    if (ports.some(({ state }) => state === "open")) return "Waiting for output.";
    return ports.length > 1
      ? "No port is open."
      : `The port is not open. ${ports[0].problem ?? ""}`;
  }
}
