import { z } from "zod";
import { escapeControls, sizeOf } from "../../common/text.ts";
import { describeUnmetEntries } from "../../ports/preferences/project_boards.ts";
import { inspect } from "../../ports/status.ts";
import { fitLines } from "../../render/budget.ts";
import { describePortStatus, showOnePort } from "../../render/status.ts";
import { describeApproval } from "../../session/approval.ts";
import { defineTool, portArgument, READS, type Tool } from "../tool.ts";

/** With more ports than this, each gets only its main facts. */
const MAX_DETAILED_PORTS = 16;

export const getSerialStatus: Tool = defineTool({
  name: "get_serial_status",
  description:
    "State, settings, signals and running operation of each port, why one looks silent " +
    "or garbled, and the viewer_url to give the person.",
  annotations: READS,
  schema: z.strictObject({ port: portArgument }),
  async run({ port }, call) {
    const { driver, scanner } = call.registry;
    const boards = await call.boardOrAll(port);
    const viewer = `viewer_url: ${call.session.hosting?.viewerUrl ?? "none (SERIAL_WEB is off)"}`;
    const general = [viewer, await describeApproval(call.session)];
    const unmet = port ? [] : describeUnmetEntries(call.session);
    const unopened = !port && await scanner.describeUnnamed(call.session);
    if (unopened) unmet.push(escapeControls(unopened));
    general.push(...fitLines(unmet, call.settings.replyBytes / 5));
    const isDetailed = boards.length <= MAX_DETAILED_PORTS;
    const statuses = await Promise.all(boards.map(async (board) => ({
      board,
      bookmark: call.bookmark(board),
      inspection: isDetailed ? await inspect(board, driver, call.now) : undefined,
    })));
    if (boards.length === 1) {
      return { board: boards[0], show: (maxBytes) => showOnePort(statuses[0], general, maxBytes) };
    }
    const lines = boards.length > 0 ? statuses.flatMap(describePortStatus) : [
      "No port is being watched. See list_serial_ports, then call open_serial_port.",
      ...[scanner.problem ?? [], await driver.diagnose()].flat().map(escapeControls),
    ];
    return {
      show: (maxBytes) => ({
        lines: [...fitLines(lines, maxBytes - sizeOf(general)), ...general.toReversed()],
      }),
    };
  },
});
