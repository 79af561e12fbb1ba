import { Buffer } from "node:buffer";
import type { App } from "../app.ts";
import { PortUser } from "../ports/port_user.ts";
import { transmit } from "../serial/transmit.ts";
import { settlesWithin } from "../common/waiting.ts";
import { messageOf } from "../common/errors.ts";
import { escapeLines, plural } from "../common/text.ts";
import { delay } from "../common/time.ts";
import type { CommandLine } from "../config/command_line.ts";
import { requireFileAccess } from "../config/file_access.ts";
import { parsePortSpec } from "../config/values.ts";
import { loadAddon, requireDenoVersion } from "../serial/addon.ts";
import { missingError } from "../serial/open_errors.ts";
import { HostClient } from "../host/host_client.ts";

const LOOPBACK_ROUNDS = 4;
/** Bytes from before the test may still be waiting in the driver. */
const STALE_INPUT_MS = 50;

/** Each check says what it found, with any warnings, or throws what is wrong and what to do. */
type Check = (app: App) => Finding | Promise<Finding>;
type Finding = string | { text: string; warnings: string[] };

const CHECKS: Record<string, Check> = {
  Deno: () => {
    requireDenoVersion(Deno.version.deno);
    return `${Deno.version.deno} on ${Deno.build.os} ${Deno.build.arch}`;
  },
  "serialport addon": async () => {
    await loadAddon();
    return "loads";
  },
  "project file": async ({ connection }) => {
    const { path, boards, problem } = await connection.project.read();
    if (problem) throw new Error(problem);
    return path ? `${path} has ${plural(boards.length, "board")}` : "none";
  },
  "ports and permissions": async ({ driver, settings, connection }) => {
    const user = new PortUser("uartlens doctor", settings, driver);
    const { policy } = user;
    policy.project = (await connection.project.read()).boards;
    const warnings: string[] = [];
    const listing = await driver.list().catch((error) => {
      if (!policy.restricted) throw error;
      warnings.push(messageOf(error));
      return [];
    });
    const wanted = await policy.wanted(listing);
    const findings = wanted.map(({ path }) =>
      driver.resolve(path) === undefined ? missingError(path).message : driver.diagnose(path)
    );
    warnings.push(...(await Promise.all([...findings, driver.diagnose()])).flat());
    const watched = wanted.filter((info) => !user.waitsForItsName(info, listing));
    const text = `${plural(listing.length, "port")} listed, ${watched.length} to be watched`;
    return { text, warnings: [...new Set(warnings)] };
  },
  "log folder": async ({ settings: { logDir } }) => {
    if (!logDir) return "off";
    requireFileAccess("Keeping history", logDir, "read", "write");
    await Deno.mkdir(logDir, { recursive: true, mode: 0o700 });
    await Deno.remove(await Deno.makeTempFile({ dir: logDir }));
    return `${logDir} can be written`;
  },
  lock: async ({ settings }) => {
    const host = await HostClient.find(settings);
    return `port ${settings.web.port} is ${host ? `held by ${host.name}` : "free"}`;
  },
};

export async function doctor(app: App, { flags }: CommandLine): Promise<number> {
  const checks = { ...CHECKS };
  if (flags.loopback) checks.loopback = () => loopback(app, String(flags.loopback));
  let failed = false;
  for (const [name, check] of Object.entries(checks)) {
    const report = (verdict: string, text: string): void =>
      console.log(`${verdict} ${name}: ${escapeLines(text).replaceAll("\n", "\n     ")}`);
    try {
      const found = await check(app);
      const { text, warnings } = typeof found === "string" ? { text: found, warnings: [] } : found;
      report(warnings.length > 0 ? "warn" : "ok  ", [text, ...warnings].join("\n"));
    } catch (error) {
      report("FAIL", messageOf(error));
      failed = true;
    }
  }
  return Number(failed);
}

/** Sends every byte value, and expects the same bytes back. */
async function loopback({ driver, settings }: App, name: string): Promise<string> {
  if (!settings.write) throw new Error("it has to write, and SERIAL_WRITE is off.");
  const { path, baud: baudRate = settings.baud } = parsePortSpec(name);
  const sent = Uint8Array.from({ length: 256 * LOOPBACK_ROUNDS }, (_, index) => index);
  let received: Uint8Array = new Uint8Array(0);
  let started = false;
  const port = driver.create({ path: driver.normalize(path) });
  await port.open({ baudRate });
  try {
    const reading = (async (): Promise<void> => {
      for await (const chunk of port.readable!.values({ preventCancel: true })) {
        if (started) received = Buffer.concat([received, chunk]);
        if (received.length >= sent.length) return;
      }
    })();
    const limit = settlesWithin(1000 + sent.length * 10 / baudRate * 1000, reading);
    await delay(STALE_INPUT_MS);
    started = true;
    await transmit(port, sent, baudRate);
    await limit;
  } finally {
    await port.close();
  }
  if (received.length === 0) throw new Error(`nothing came back on ${path}. Wire TX to RX.`);
  const wrongAt = sent.findIndex((byte, index) => received[index] !== byte);
  if (wrongAt < 0) return `${sent.length} bytes came back unchanged at ${baudRate} baud`;
  throw new Error(
    `${received.length} of ${sent.length} bytes came back, and they differ from byte ${wrongAt} ` +
      "on. Check the wire, and that nothing else is connected.",
  );
}
