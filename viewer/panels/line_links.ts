/// <reference lib="dom" />
import type { Line } from "../../lib/analysis/line.ts";
import { formatTimeOfDay } from "../../lib/common/time.ts";
import type { Connection } from "../connection.ts";
import { byId, element } from "../dom.ts";
import type { HeldLine, LineStore } from "../log/line_store.ts";

export interface LinePlace {
  port: string;
  line: number;
}

export type GoToLines = (places: LinePlace[]) => void;

const MAX_EXCERPTS = 12;

/** Leads to lines in the log. Those that the tab does not hold are fetched into a dialog. */
export function lineLinks(
  store: LineStore,
  connection: Connection,
  reveal: (lines: HeldLine[]) => void,
): GoToLines {
  const excerptOf = async ({ port, line }: LinePlace): Promise<HTMLElement> => {
    const entries = await connection.json<Line[]>("lines", { port, around: String(line) })
      .catch(() => []);
    const rows = entries.map(({ number, time, text }) =>
      element(
        "div",
        number === line ? "line marked" : "line",
        element("span", "number", String(number)),
        element("span", "time", formatTimeOfDay(time)),
        element("span", "text", text),
      )
    );
    const heading = element("h3", "", `${store.ports.get(port)?.name ?? port}, line ${line}`);
    const gone = rows.length === 0 && element("p", "", "The server no longer has this line.");
    return element("section", "", heading, gone, element("div", "excerpt", ...rows));
  };

  return async (places) => {
    const held = places.flatMap(({ port, line }) => store.find(port, line) ?? []);
    if (held.length === places.length) return reveal(held);
    const excerpts = await Promise.all(places.slice(0, MAX_EXCERPTS).map(excerptOf));
    byId("excerpts").replaceChildren(...excerpts);
    byId<HTMLDialogElement>("excerpt-dialog").showModal();
  };
}
