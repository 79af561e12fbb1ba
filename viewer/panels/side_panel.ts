/// <reference lib="dom" />
import { byId, setPressed } from "../dom.ts";

/** Shows lines in the log, marked. `port` is a port's id. */
export type GoToLines = (places: { port: string; line: number }[]) => void;

export interface Panel {
  open(): void;
  close(): void;
}

/** Shows at most one panel beside the log. */
export function mountSidePanel(panels: Record<string, Panel>): void {
  let shown: string | undefined;
  for (const name of Object.keys(panels)) {
    byId(`show-${name}`).onclick = () => {
      if (shown) panels[shown].close();
      shown = name === shown ? undefined : name;
      for (const other of Object.keys(panels)) {
        byId(other).hidden = other !== shown;
        setPressed(byId(`show-${other}`), other === shown);
      }
      byId("side").hidden = !shown;
      if (shown) panels[shown].open();
    };
  }
}
