import * as fc from "fast-check";
import assert from "node:assert/strict";
import { findAgain, storageNameOf } from "../../lib/ports/identity.ts";

const BRIDGE = { usbVendorId: 0x10c4, usbProductId: 0xea60 };
const ALONE = { open: [], away: [] };

Deno.test("a device with a serial number of its own is found in any socket", () => {
  const board = { ...BRIDGE, serialNumber: "A7X91", location: "1-1", path: "COM3" };
  const moved = { ...board, location: "2-2", path: "COM9" };
  const stranger = { ...board, serialNumber: "B2C44" };
  assert.equal(findAgain(board, [stranger, moved], ALONE), moved);
  assert.equal(findAgain(board, [stranger], ALONE), undefined);
});

Deno.test("a device with a stock serial number or none is known only by its socket", () => {
  for (const serialNumber of [undefined, "0", "0001", "0123456789", "FFFFFFFF"]) {
    const board = { ...BRIDGE, serialNumber, location: "1-1", path: "COM3" };
    const back = { ...board, path: "COM4" };
    assert.equal(findAgain(board, [back], ALONE), back);
    assert.equal(findAgain(board, [{ ...board, location: "1-2" }], ALONE), undefined);
    assert.equal(storageNameOf(board, []), "port-COM3");
  }
});

Deno.test("without sockets a twin is found only while the other one is open", () => {
  const [board, twin, back] = ["COM3", "COM4", "COM5"].map((path) => ({ ...BRIDGE, path }));
  assert.equal(findAgain(board, [back], { open: [twin], away: [] }), back);
  assert.equal(findAgain(board, [back], { open: [], away: [twin] }), "ambiguous");
  assert.equal(findAgain(board, [back, twin], ALONE), "ambiguous");
});

Deno.test("whatever paths they get, devices that stay in their sockets are never mixed up", async () => {
  const device = fc.record({
    serialNumber: fc.constantFrom(undefined, "0001", "A7X91", "B2C44"),
    interfaces: fc.constantFrom(["00"], ["00", "01"]),
    isBack: fc.boolean(),
    order: fc.nat(9),
  });
  await fc.assert(
    fc.property(fc.array(device, { minLength: 1, maxLength: 6 }), (devices) => {
      const ports = devices.flatMap(({ interfaces, ...rest }, socket) =>
        interfaces.map((usbInterface) => {
          const location = `1-${socket}`;
          return { ...BRIDGE, ...rest, usbInterface, location, path: location + usbInterface };
        })
      );
      const listing = ports.filter(({ isBack }) => isBack).sort((a, b) => a.order - b.order)
        .map((port, index) => ({ ...port, path: `COM${index}`, was: port }));
      for (const port of ports) {
        const away = ports.filter((other) => other !== port);
        const found = findAgain(port, listing, { open: [], away });
        assert.equal(found, listing.find(({ was }) => was === port));
      }
    }),
    { seed: 5, numRuns: 300 },
  );
});
