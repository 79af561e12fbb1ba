import type { BufferReply } from "../../lib/web/wire.ts";
import type { Connection } from "../connection.ts";
import { lineOf } from "../lines/line_reader.ts";
import type { Port } from "../lines/line_store.ts";

/** What the agent sees of a port, in the shape of a port, so that the log view can show it. */
export class AgentBuffer {
  readonly port: Port;
  /** How many lines the agent's filters keep from it. */
  hidden = 0;
  #version = "";

  constructor(port: Port) {
    const nothing = { lines: [], last: 0, cleared: 0, unfinished: undefined, paused: undefined };
    this.port = { ...port, ...nothing, oldest: Infinity, sparse: true };
  }

  async load(connection: Connection): Promise<void> {
    const { port } = this;
    const query = new URLSearchParams({ port: port.id, version: this.#version });
    const response = await connection.request(`buffer?${query}`);
    if (response.status === 204) return;
    const { version, entries, hidden }: BufferReply = await response.json();
    this.#version = version;
    this.hidden = hidden;
    port.lines = entries.map((entry) => lineOf(port, entry));
    port.last = entries.at(-1)?.number ?? 0;
    port.revision++;
  }
}
