/// <reference lib="dom" />
import type { BufferReply, StreamMessage } from "../../lib/web/wire.ts";
import type { Connection } from "../connection.ts";
import { byId, oncePerFrame, setPressed, setText } from "../dom.ts";
import { counted } from "../format.ts";
import { HexView } from "../log/hex_view.ts";
import type { HeldLine, LineStore, Port } from "../log/line_store.ts";
import { LogView } from "../log/log_view.ts";
import type { LineSource } from "../log/row_pipeline.ts";
import { isFiltering } from "../log/rows.ts";
import { saveLog } from "../log/save_log.ts";
import type { VirtualList } from "../log/virtual_list.ts";
import { Poller } from "../poller.ts";
import type { Settings } from "../settings.ts";
import { FilterBar } from "./filter_bar.ts";
import { PortList } from "./port_list.ts";
import { describeRows, totalReceived } from "./status_bar.ts";

const MODES = ["stream", "buffer", "hex"] as const;
const POLL_MS = 250;

type Mode = typeof MODES[number];

/** The middle of the page: which port is shown, in which view, and whether that view moves. */
export class Workspace {
  /** Undefined for all ports on one time line. */
  #port?: Port;
  #mode: Mode = "stream";
  #paused = false;
  #buffer: LineSource & { hidden: number } = { lines: [], hidden: 0 };
  /** How many lines had come when the view stopped moving. */
  #seen?: number;
  readonly #draw = oncePerFrame(() => this.#drawControls());
  readonly #poller = new Poller(POLL_MS);
  readonly #filters = new FilterBar(() => this.refresh());
  readonly #portList = new PortList((port) => this.#open(port, port ? this.#mode : "stream"));
  readonly #hex = new HexView(byId("hex"), this.#draw);
  readonly #log: LogView;
  readonly #store: LineStore;
  readonly #settings: Settings;
  readonly #connection: Connection;

  constructor(store: LineStore, settings: Settings, connection: Connection) {
    this.#store = store;
    this.#settings = settings;
    this.#connection = connection;
    this.#log = new LogView(byId("log"), settings, {
      onChange: this.#draw,
      onTag: (tag) => this.#filters.toggleTag(tag),
      onLink: (pattern) => {
        this.#filters.reset(pattern);
        this.#open(undefined, "stream");
      },
      onNumber: (line) => {
        const held = this.#mode === "stream" ? line : store.find(line.port.id, line.number);
        if (held) this.reveal([held]);
      },
    });
    for (const mode of MODES) {
      byId(`show-${mode}`).onclick = () =>
        this.#open(mode === "stream" ? this.#port : this.#port ?? this.portsInView[0], mode);
    }
    byId("pause").onclick = () => this.#setPaused(!this.#paused);
    byId("follow").onclick = () => this.#list.following = !this.#list.following;
    byId("new-lines").onclick = () => {
      this.#setPaused(false);
      this.#list.following = true;
    };
    byId("clear").onclick = () => this.#clear();
    byId("save").onclick = () => saveLog(store.lines, this.#port);
    this.refresh();
  }

  get portsInView(): Port[] {
    return this.#port ? [this.#port] : [...this.#store.ports.values()];
  }

  get #list(): VirtualList {
    return this.#mode === "hex" ? this.#hex.list : this.#log.list;
  }

  receive(message: StreamMessage): void {
    const { trimmed, revised } = this.#store.apply(message);
    if (message.owner) this.#hex.clear("oldest");
    if (message.ports) {
      const ports = [...this.#store.ports.values()];
      this.#portList.setPorts(ports);
      const longest = Math.max(0, ...ports.map((port) => port.name.length));
      byId("log").style.setProperty("--name-length", String(longest));
      if (this.#port && !ports.includes(this.#port)) this.#open(undefined, "stream");
    }
    if (this.#mode === "stream") {
      if (trimmed) this.#log.pipeline.trim();
      if (message.ports) this.refresh();
      else this.#log.pipeline.catchUp(revised);
    }
    this.#draw();
  }

  /** Builds the rows again, after a change of filter or settings. */
  refresh(): void {
    const streaming = this.#mode === "stream";
    this.#hex.list.redraw();
    this.#log.show({
      source: streaming ? this.#store : this.#buffer,
      port: this.#port,
      filter: this.#filters.filter,
      fold: streaming ? this.#settings.fold : "off",
      showPort: this.portsInView.length > 1,
    });
  }

  /** Shows lines among their neighbours, marked. */
  reveal(lines: HeldLine[]): void {
    this.#filters.reset();
    this.#log.mark(lines);
    const staysOnPort = lines.every((line) => line.port === this.#port);
    this.#open(staysOnPort ? this.#port : undefined, "stream", false);
  }

  stepError(direction: 1 | -1): void {
    const line = this.#mode === "stream" && this.#log.nextError(direction);
    if (!line) return;
    this.#log.mark([line]);
    this.refresh();
  }

  stepPort(direction: 1 | -1): void {
    const port = this.#portList.neighbour(this.#port, direction);
    this.#open(port, port ? this.#mode : "stream");
  }

  dropFilters(): void {
    this.#filters.reset();
    this.#log.mark([]);
    this.refresh();
    byId(this.#mode === "hex" ? "hex" : "log").focus();
  }

  #open(port: Port | undefined, mode: Mode, follow: boolean = true): void {
    if (mode !== "stream" && !port) return;
    if (port !== this.#port) this.#hex.clear("oldest");
    this.#port = port;
    this.#mode = document.body.dataset.mode = mode;
    this.#buffer = { lines: [], hidden: 0 };
    this.#seen = undefined;
    this.#list.following = follow;
    this.refresh();
    this.#setPaused(false);
  }

  #setPaused(paused: boolean): void {
    const port = this.#port;
    this.#paused = paused;
    this.#log.pipeline.limit = paused && this.#mode === "stream" ? this.#store.nextOrder : Infinity;
    this.#log.pipeline.trim();
    this.#log.pipeline.catchUp();
    if (paused || !port || this.#mode === "stream") this.#poller.stop();
    else if (this.#mode === "buffer") this.#pollBuffer(port);
    else {
      this.#poller.start((stopped) =>
        this.#hex.load(this.#connection, port.id, stopped).then(this.#draw)
      );
    }
    this.#draw();
  }

  #pollBuffer(port: Port): void {
    let known = "";
    this.#poller.start(async (stopped) => {
      const query = new URLSearchParams({ port: port.id, version: known });
      const response = await this.#connection.request(`buffer?${query}`);
      if (response.status === 204) return;
      const { version, entries, hidden }: BufferReply = await response.json();
      if (stopped.aborted) return;
      known = version;
      const lines = entries.map((entry) => ({ ...entry, port, order: entry.number }));
      this.#buffer = { lines, hidden };
      this.refresh();
    });
  }

  #clear(): void {
    if (this.#mode === "hex") this.#hex.clear("next");
    if (this.#mode === "stream") this.#store.clear(this.portsInView);
    this.#log.mark([]);
    this.#list.following = true;
    this.refresh();
  }

  #drawControls(): void {
    const ports = this.portsInView;
    const { following } = this.#list;
    this.#portList.draw(this.#port);
    for (const mode of MODES) setPressed(byId(`show-${mode}`), mode === this.#mode);
    setPressed(byId("pause"), this.#paused);
    setPressed(byId("follow"), following);
    const waiting = isFiltering(this.#filters.filter)
      ? []
      : ports.filter((port) => port.unfinished);
    if (!this.#paused) this.#log.showUnfinished(waiting);

    const received = totalReceived(ports);
    this.#seen = following && !this.#paused ? undefined : this.#seen ?? received;
    const fresh = received - (this.#seen ?? received);
    setText(byId("new-lines"), fresh > 0 ? counted(fresh, "new line") : "");
    const [only] = ports.length === 1 ? ports : [];
    const scope = only ? `${only.label} · ${only.settings}` : counted(ports.length, "port");
    setText(byId("scope"), scope);

    const rows = this.#log.pipeline.current;
    if (!rows) return;
    this.#filters.showResult(rows);
    const { hidden } = this.#buffer;
    const note = hidden > 0 ? ` · ${counted(hidden, "line")} hidden from the agent` : "";
    const hex = this.#mode === "hex";
    setText(
      byId("held"),
      hex ? counted(this.#hex.size, "byte") : describeRows(rows.builder) + note,
    );
    const empty = hex ? this.#hex.size === 0 : rows.builder.rows.length + waiting.length === 0;
    setText(byId("empty"), empty ? emptyReason(ports, hex ? 0 : rows.builder.counts.lines) : "");
  }
}

function emptyReason(ports: Port[], held: number): string {
  if (ports.length === 0) return "No ports yet. A board appears here once its port is opened.";
  return held > 0 ? "No line passes the filters. Escape drops them." : "Waiting for output.";
}
