/// <reference lib="dom" />
import type { CrashDetails, WireCrash, WireFrame } from "../../lib/web/wire.ts";
import { type Child, element } from "../dom.ts";

/** `aside` stands at the right of the heading. */
export function crashCard(
  { index, cause, fatal }: WireCrash,
  details: CrashDetails | undefined,
  ...aside: Child[]
): HTMLElement {
  const { message, frames = [], note } = details ?? {};
  const title = fatal ? `Crash ${index}` : `Fault ${index}, not fatal`;
  return element(
    "article",
    fatal ? "crash-card" : "crash-card survived",
    element("header", "", element("strong", "", title), ...aside),
    element("h3", "", cause),
    message && element("p", "message", message),
    frames.length > 0 && element("ol", "frames", ...frames.map(frameItem)),
    note && element("p", "note", note),
  );
}

function frameItem({ address, name, source = "", remark }: WireFrame): HTMLElement {
  const place = element("span", "source", source.split(/[\\/]/).slice(-2).join("/"));
  place.title = source;
  return element(
    "li",
    "",
    address && element("span", "address", address),
    name && element("span", "function", name),
    source && place,
    remark && element("span", "remark", remark),
  );
}
