/// <reference lib="dom" />
import { byId, setText } from "../dom.ts";

const SHOWN_MS = 4000;

let timer: ReturnType<typeof setTimeout> | undefined;

/** A few words over the log, about something that the person has just asked for. */
export function notify(text: string): void {
  clearTimeout(timer);
  setText(byId("notice"), text);
  timer = setTimeout(() => setText(byId("notice"), ""), SHOWN_MS);
}
