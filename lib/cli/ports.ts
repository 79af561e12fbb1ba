import type { App } from "../app.ts";
import { escapeControls } from "../common/text.ts";
import { describePorts, type Verdict } from "../ports/port_list.ts";
import { PortUser } from "../ports/port_user.ts";

/** This process monitors nothing, so only the reasons to leave a port alone are of use. */
const verdict: Verdict = (_monitored, obstacle) => obstacle && `left alone (${obstacle})`;

export async function ports({ settings, driver, connection }: App): Promise<void> {
  const user = new PortUser("uartlens ports", settings, driver);
  const { boards, problem } = await connection.project.read();
  user.policy.project = boards;
  if (problem) console.error(escapeControls(problem));
  console.log((await describePorts(user, driver, verdict)).join("\n"));
}
