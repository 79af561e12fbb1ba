import { z } from "zod";
import { describeTopology } from "../../render/topology.ts";
import { defineTool, READS, type Tool } from "../tool.ts";

const DEFAULT_CHAINS = 20;
const MAX_CHAINS = 200;

export const getTopology: Tool = defineTool({
  name: "get_topology",
  description: "The radio mesh in all ports' logs: nodes, links with RSSI and loss, last hops, " +
    `and the newest message chains (${DEFAULT_CHAINS}, at most ${MAX_CHAINS}): who sent, who ` +
    "relayed, whether it arrived.",
  annotations: READS,
  schema: z.strictObject({ chains: z.int().min(0).max(MAX_CHAINS).optional() }),
  async run({ chains = DEFAULT_CHAINS }, call) {
    const snapshot = await call.session.topology(chains, await call.boardOrAll());
    return { show: (maxBytes) => ({ lines: describeTopology(snapshot, maxBytes).split("\n") }) };
  },
});
