import { byteLength } from "../../lib/common/text.ts";
import { openPty } from "../support/pty.ts";
import type { Driver } from "./drivers/driver.ts";
import { UART_TOOLS_DRIVER } from "./drivers/uart_tools.ts";
import { UARTLENS_DRIVER } from "./drivers/uartlens.ts";
import { repeat } from "./figures.ts";
import type { Report } from "./report.ts";
import { startSession } from "./rig/session.ts";

const DRIVERS = [UARTLENS_DRIVER, UART_TOOLS_DRIVER];

export type Contender = Awaited<ReturnType<typeof identify>>;
export type Driven = Contender & { driver: Driver };

export interface Measure {
  /** Programs and files without which it is skipped. */
  needs: string[];
  /** uartlens is the first of the contenders. */
  run(report: Report, contenders: Contender[]): Promise<void>;
}

/** Launches a server once, to learn what it is and which driver fits its tools. */
export async function identify(command: string[]) {
  await using pty = openPty();
  await using session = await startSession(command, pty.path);
  const tools = await session.listTools();
  const { serverInfo, instructions = "" } = session.greeting;
  return {
    command,
    name: `${serverInfo.name} ${serverInfo.version}`,
    toolCount: tools.length,
    definitionBytes: byteLength(JSON.stringify(tools) + instructions),
    driver: DRIVERS.find(({ knownBy }) => tools.some(({ name }) => name === knownBy)),
  };
}

/** Measures one server after the other. One without a driver gives undefined. */
export function eachDriven<T>(contenders: Contender[], take: (server: Driven) => Promise<T>) {
  return repeat(contenders.length, async (index) => {
    const { driver, ...server } = contenders[index];
    return driver && await take({ ...server, driver });
  });
}
