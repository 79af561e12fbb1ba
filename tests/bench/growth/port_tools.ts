import { modemLines } from "../../support/usb/modem_lines.ts";
import { openPty } from "../../support/pty.ts";
import { formatQuantity, millisecondsOf, repeat } from "../figures.ts";
import { startSession, UARTLENS } from "../rig/session.ts";
import { REPEATS, timeCall, type Workload } from "./job.ts";

const USUAL_PORTS = 6;

/** uartlens with many quiet ports open. `port` is the first of them. */
export async function crowdedSession(scale: number, settings: Record<string, string> = {}) {
  await using stack = new AsyncDisposableStack();
  const paths = Array.from({ length: USUAL_PORTS * scale }, () => stack.use(openPty()).path);
  const session = stack.use(await startSession(UARTLENS, paths.join(), settings));
  await session.call("get_serial_status");
  const resources = stack.move();
  return {
    ...session,
    port: paths[0],
    size: formatQuantity(paths.length, "ports"),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

export const portTools: Workload = async function* (scale) {
  using lines = await modemLines();
  await using session = await crowdedSession(scale, lines.env);
  const { port, size } = session;
  /** A tool, whether its job grows, arguments, and the reply's proof. */
  const calls: [string, boolean, object, RegExp][] = [
    ["list_serial_ports", true, {}, /monitored: yes/],
    ["get_serial_status", true, {}, /viewer_url/],
    ["set_serial_signals", false, { port, dtr: true }, /dtr: 1/],
    ["reset_board", false, { port, wait_ms: 1 }, /ended: \w/],
    ["cancel_operation", false, { port }, /nothing is running/],
  ];
  for (const [tool, grows, args, expected] of calls) {
    yield {
      name: `\`${tool}\``,
      size,
      grows,
      samples: await timeCall(session, tool, args, expected),
    };
  }
  const tools = ["close_serial_port", "open_serial_port"];
  const rounds = await repeat(
    REPEATS,
    () => repeat(tools.length, (at) => millisecondsOf(() => session.call(tools[at], { port }))),
  );
  for (const [at, tool] of tools.entries()) {
    yield { name: `\`${tool}\``, size, grows: false, samples: rounds.map((round) => round[at]) };
  }
};
