import type { App } from "../app.ts";
import { describePorts } from "../board/port_list.ts";

export async function ports({ workshop }: App): Promise<void> {
  const lines = await describePorts(workshop);
  // This process monitors nothing, so only the reasons to leave a port alone are of use.
  console.log(
    lines.join("\n").replaceAll("  monitored: no (it opens when it is first needed)", "")
      .replaceAll("monitored: no", "left alone"),
  );
}
