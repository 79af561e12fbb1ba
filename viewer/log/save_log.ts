/// <reference lib="dom" />
import { formatDay, formatTimeOfDay } from "../../lib/common/time.ts";
import { element } from "../dom.ts";
import { counted } from "../format.ts";
import type { HeldLine, Port } from "./line_store.ts";

const KEEP_URL_MS = 60_000;

/** Downloads every held line of a port, or of all ports, unfiltered and unfolded. */
export function saveLog(lines: HeldLine[], port: Port | undefined): void {
  const parts = lines.filter((line) => !port || line.port === port).map((line) => {
    const stamp = `[${formatDay(line.time)} ${formatTimeOfDay(line.time)}]`;
    const lead = port ? stamp : `${stamp} [${line.port.name}]`;
    const gap = line.missed
      ? `${lead} [GAP] ${counted(line.missed, "line")} not in this tab\n`
      : "";
    return `${gap}${lead} ${line.text}\n`;
  });
  const now = Date.now();
  const time = formatTimeOfDay(now).slice(0, 8).replaceAll(":", "");
  const link = element("a", "");
  link.href = URL.createObjectURL(new Blob([parts.join("")], { type: "text/plain" }));
  link.download = `${port?.name ?? "all-ports"}_${formatDay(now)}_${time}.log`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_URL_MS);
}
