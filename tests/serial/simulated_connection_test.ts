import assert from "node:assert/strict";
import { createSystemDriver } from "../../lib/serial/system_driver.ts";
import type { SimulatedUart } from "../../lib/serial/simulated_firmware.ts";
import { contractTests } from "./contract.ts";
import { BAUD, bytesOf, joined, plainDriver, send, take, textOf } from "./helpers.ts";

function simulation(onBoot: (uart: SimulatedUart, cause: string) => void = () => {}) {
  const boots: { uart: SimulatedUart; cause: string }[] = [];
  const chunks: Uint8Array[] = [];
  const driver = createSystemDriver(() =>
    Promise.resolve((uart, cause) => {
      boots.push({ uart, cause });
      onBoot(uart, cause);
      return (bytes) => void chunks.push(bytes);
    })
  );
  return { port: driver.create({ path: "sim://demo" }), boots, received: () => joined(chunks) };
}

function failOnCrash(uart: SimulatedUart, cause: string) {
  if (cause !== "crash") return;
  uart.print("last words");
  throw new Error("broken");
}

contractTests({
  name: "simulated",
  hasLines: true,
  hasSettings: true,
  canStall: false,
  setUp() {
    const { port, boots, received } = simulation((_, cause) => assert.notEqual(cause, "crash"));
    const uart = () => boots.at(-1)!.uart;
    const board = { write: (bytes: Uint8Array) => uart().print(bytes), received };
    return { port, board, unplug: () => uart().restart("crash") };
  },
});

Deno.test("RTS without DTR holds the firmware in reset, and release boots it", async () => {
  const { port, boots, received } = simulation((uart, cause) => uart.print(`${cause};`));
  await port.open(BAUD);
  await port.setSignals({ dataTerminalReady: false, requestToSend: false });
  assert.equal(boots[0].uart.signal.aborted, false);
  await port.setSignals({ requestToSend: true });
  assert.equal(boots[0].uart.signal.aborted, true);
  boots[0].uart.print("from a stale timer");
  boots[0].uart.restart("stale");
  await send(port, bytesOf("unheard"));
  await port.setSignals({ requestToSend: false });
  boots[1].uart.restart("watchdog");
  assert.equal(textOf(await take(port, 19)), "power;pin;watchdog;");
  assert.equal(received().length, 0);
  await port.close();
  assert.equal(boots[2].uart.signal.aborted, true);
});

Deno.test("bytes that came before a loss are read before its error", async () => {
  const { port, boots } = simulation(failOnCrash);
  await port.open(BAUD);
  boots[0].uart.restart("crash");
  assert.equal(port.connected, false);
  assert.equal(textOf(await take(port, 10)), "last words");
  await assert.rejects(take(port, 1), /firmware failed: broken/);
  await port.close();
});

Deno.test("a close during an open leaves the port closed", async () => {
  const { port, boots } = simulation();
  await Promise.all([port.open(BAUD), port.close()]);
  assert.equal(port.readable, null);
  assert.equal(boots[0].uart.signal.aborted, true);
});

Deno.test("an unknown simulation or scheme is refused by name", async () => {
  const open = (path: string) => plainDriver().create({ path }).open(BAUD);
  await assert.rejects(open("SIM://nope/"), { fault: "missing", message: "No board named nope" });
  await assert.rejects(open("ftp://x"), { fault: "not_a_port", message: /ftp:\/\/x.*rfc2217/ });
});
