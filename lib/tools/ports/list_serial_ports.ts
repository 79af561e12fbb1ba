import { z } from "zod";
import { describePorts, type Verdict } from "../../ports/port_list.ts";
import { plainResult } from "../../session/result.ts";
import { defineTool, READS, type Tool } from "../tool.ts";

const verdict: Verdict = (monitored, obstacle = "no call has needed it yet") =>
  monitored ? "monitored: yes" : `monitored: no (${obstacle})`;

export const listSerialPorts: Tool = defineTool({
  name: "list_serial_ports",
  description:
    "Lists serial ports with alias, USB identity and whether each is monitored. Opens nothing.",
  annotations: READS,
  schema: z.strictObject({}),
  ports: () => "unneeded",
  async run(_args, { session }) {
    const { environment: { driver }, hosting } = session;
    return plainResult({ lines: await describePorts(session, driver, verdict, hosting?.registry) });
  },
});
