import type { App } from "../app.ts";
import { describePorts, type Verdict } from "../ports/port_list.ts";

/** This process monitors nothing, so only the reasons to leave a port alone are of use. */
const verdict: Verdict = (_monitored, obstacle) => obstacle && `left alone (${obstacle})`;

export async function ports({ workshop }: App): Promise<void> {
  console.log((await describePorts(workshop, verdict)).join("\n"));
}
