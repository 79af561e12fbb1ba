/** The line editors of busybox and readline. They buffer 4 KiB, and take TAB for completion. */
import type { ConsolePort } from "./console_port.ts";

const EDITOR_PROMPT = /[#$] \x1b\[6n$|\x1b\[\?2004h[^\n]*[#$] (?:\x1b\[[\d;]*m)?$/;
const ESCAPES: Record<string, string> = { "\t": "\\t", "\\": "\\\\", "'": "\\0047", "!": "\\0041" };

export function isAtLinuxEditor({ dialogue, log: { raw, unfinished } }: ConsolePort): boolean {
  return unfinished === dialogue.prompts.latest && EDITOR_PROMPT.test(raw.tail(256));
}

/** Text as it stands in the lines from `withoutTabs`. */
export function escapeForPrintf(text: string): string {
  return text.replace(/[\t\\'!]/g, (key) => ESCAPES[key]);
}

/** The same lines, written so that the shell puts their TABs in itself. */
export function withoutTabs(lines: string[]): string[] {
  return `eval "$(printf %b '${escapeForPrintf(lines.join("\n"))}')"`.split("\n");
}
