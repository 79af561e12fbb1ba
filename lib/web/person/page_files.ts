// The files for approving and typing, as text imports like the rest of the page.
import fitScript from "@xterm/addon-fit/lib/addon-fit.mjs" with { type: "text" };
import xtermStyle from "@xterm/xterm/css/xterm.css" with { type: "text" };
import xtermScript from "@xterm/xterm/lib/xterm.mjs" with { type: "text" };
import link from "../../../viewer/person/link.ts" with { type: "text" };
import mount from "../../../viewer/person/mount.ts" with { type: "text" };
import style from "../../../viewer/person/person.css" with { type: "text" };
import questions from "../../../viewer/person/questions.ts" with { type: "text" };
import sendBox from "../../../viewer/person/send_box.ts" with { type: "text" };
import terminalView from "../../../viewer/person/terminal_view.ts" with { type: "text" };

export const PERSON_STYLES: readonly string[] = [xtermStyle, style];

export const PERSON_FILES: Readonly<Record<string, string>> = {
  "/xterm.js": xtermScript,
  "/xterm-fit.js": fitScript,
  "/viewer/person/link.ts": link,
  "/viewer/person/mount.ts": mount,
  "/viewer/person/questions.ts": questions,
  "/viewer/person/send_box.ts": sendBox,
  "/viewer/person/terminal_view.ts": terminalView,
};
