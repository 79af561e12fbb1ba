import type { App } from "../app.ts";
import { NO_CONTEXT, withMethods } from "../common/rpc.ts";
import { delay } from "../common/time.ts";
import { readSettings } from "../config/settings.ts";
import { Host } from "../host/host.ts";
import type { SessionEnd } from "../host/link.ts";
import type { SimulatedFirmware } from "../serial/simulated_firmware.ts";
import { createSystemDriver } from "../serial/system_driver.ts";
import { Person } from "../session/person/person.ts";
import type { Reply } from "../session/result.ts";
import { toolNamed } from "../tools/all_tools.ts";
import { parseArguments } from "../tools/arguments.ts";

const SETTINGS = { SERIAL_PORT: "sim://echo", SERIAL_LOG_DIR: "off", SERIAL_WRITE_CONFIRM: "off" };
const CALLS: [tool: string, args: Record<string, unknown>][] = [
  ["send_serial_command", { command: "cat a.txt" }],
  ["run_serial_script", { steps: [{ send: "ls -l", expect: "done" }, { send: "ps" }] }],
  ["wait_for_output", { patterns: ["done"], since: 0 }],
  ["query_serial_logs", { level: "error" }],
  ["get_recent_logs", {}],
];

const echo: SimulatedFirmware = ({ print }) => {
  const prompt = "board# ";
  print(`rst:0x1 (POWERON_RESET),boot:0x13\r\n${prompt}`);
  return (keys) =>
    print(keys[0] === 0x0a ? `\r\n\x1b[31mE (1) job: done\x1b[m\r\n${prompt}` : keys);
};

/**
 * V8 compiles each function and regex at its first use, which is most of a first call's time.
 * So the usual calls run once beforehand, on a host of their own that has only a simulated board.
 * Returns their replies.
 */
export async function rehearse(
  { connection: { client, environment } }: App,
  signal?: AbortSignal,
): Promise<Reply[]> {
  const driver = createSystemDriver(() => Promise.resolve(echo));
  const host = new Host({ ...environment, driver }, undefined, new Person(undefined));
  const ignore = (): Promise<void> => Promise.resolve();
  const end: SessionEnd = withMethods(client, {
    remember: ignore,
    keepSecrets: ignore,
    hostEnds: ignore,
  });
  const session = host.accept(end, false);
  const replies: Reply[] = [];
  try {
    await session.join({ name: "rehearsal", settings: readSettings(SETTINGS) });
    for (const [name, given] of CALLS) {
      await delay(0, signal);
      const args = parseArguments(toolNamed(name), given);
      const request = { name, args, remainingMs: 1000, earlierMs: 0, notes: [] };
      replies.push(await session.call(request, NO_CONTEXT));
    }
    return replies;
  } finally {
    await host.closePorts(false);
  }
}
