import { messageOf } from "../common/errors.ts";
import { escapeControls, shorten } from "../common/text.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import type { Bench, Workshop } from "./bench.ts";
import { PortPolicy } from "./port_policy.ts";
import { usbIdOf } from "./usb_devices.ts";

/** One line for each port that is listed, configured or watched. Opens nothing. */
export async function describePorts(
  { settings, host, demoPorts }: Workshop,
  bench?: Bench,
): Promise<string[]> {
  const policy = new PortPolicy(settings, host);
  const problems: string[] = [];
  const listing = await host.list().catch((error) => {
    problems.push(`The listing failed: ${messageOf(error)}`);
    return [];
  });
  const wanted = [...demoPorts, ...await policy.wanted(listing)];
  const watched = bench?.boards.map(({ info }) => info) ?? [];
  const ports = new Map<string, SerialPortInfo>(
    [...watched, ...wanted, ...listing].map((info) => [info.path, info]),
  );

  const lines = [...ports.values()].map((info) => {
    const board = bench?.boardAt(info);
    const demo = demoPorts.find(({ path }) => path === info.path);
    const alias = board?.alias ?? policy.aliasFor(info) ?? demo?.alias;
    const notWanted = policy.restricted
      ? "it is not in SERIAL_PORT"
      : "it is not USB; open_serial_port opens it";
    const reason = board
      ? board.state === "open" ? undefined : board.problem?.message ?? "it is opening"
      : wanted.some(({ path }) => path === info.path)
      ? (!demo && policy.reasonToLeave(info)) || "it opens when it is first needed"
      : notWanted;
    // A device chooses these strings itself, so they are quoted.
    const named = (key: string, value?: string): string | undefined =>
      value && `${key}: ${JSON.stringify(shorten(value, 80))}`;
    return escapeControls(
      [
        info.path,
        alias && `alias: ${alias}`,
        usbIdOf(info),
        named("maker", info.manufacturer),
        named("product", info.product),
        named("serial", info.serialNumber),
        reason ? `monitored: no (${reason})` : "monitored: yes",
      ].filter(Boolean).join("  "),
    );
  });
  const hints = listing.some((info) => usbIdOf(info)) || policy.restricted
    ? []
    : await host.diagnose();
  const none = lines.length === 0
    ? ["No serial port was found. Check the cable (some only charge) and the driver."]
    : [];
  return [...lines, ...none, ...[...problems, ...hints].map(escapeControls)];
}
