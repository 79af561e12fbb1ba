/** The driver of whichever system runs the tests, with no fake. The other tests need Linux for it. */
import assert from "node:assert/strict";
import { LIBC } from "../../lib/serial/posix/libc.ts";
import { BAUD, EVERY_BYTE, joined, openPort, plainDriver, send, take } from "./helpers.ts";

const O_RDWR = 2;
const ON_DESCRIPTOR = { parameters: ["i32"], result: "i32" } as const;
const TRANSFER = {
  parameters: ["i32", "buffer", "usize"],
  result: "i32",
  nonblocking: true,
} as const;

Deno.test("this system's listing works, and opens nothing", async () => {
  const driver = plainDriver();
  const paths = (await driver.list()).map(({ path }) => path);
  assert.deepEqual(paths.map(driver.normalize), paths);
  assert.deepEqual((await driver.list()).map(({ path }) => path), paths);
  await driver.close();
});

Deno.test("this system's driver moves every byte through a pseudo-terminal, and locks it", {
  ignore: Deno.build.os === "windows",
}, async () => {
  const { symbols: c } = Deno.dlopen(LIBC.library, {
    posix_openpt: ON_DESCRIPTOR,
    grantpt: ON_DESCRIPTOR,
    unlockpt: ON_DESCRIPTOR,
    close: ON_DESCRIPTOR,
    ptsname: { parameters: ["i32"], result: "pointer" },
    read: TRANSFER,
    write: TRANSFER,
  });
  using stack = new DisposableStack();
  const board = stack.adopt(c.posix_openpt(O_RDWR), c.close);
  assert.deepEqual([c.grantpt(board), c.unlockpt(board)], [0, 0]);
  const path = Deno.UnsafePointerView.getCString(c.ptsname(board)!);
  const driver = plainDriver();
  {
    await using port = await openPort(path, BAUD, driver);
    await assert.rejects(openPort(path, BAUD, driver), { fault: "busy" });
    assert.equal(await c.write(board, EVERY_BYTE, 256n), 256);
    assert.deepEqual(await take(port, 256), EVERY_BYTE);
    await send(port, EVERY_BYTE);
    let heard = new Uint8Array();
    for (const scratch = new Uint8Array(256); heard.length < 256;) {
      const count = await c.read(board, scratch, 256n);
      assert.ok(count > 0);
      heard = joined([heard, scratch.subarray(0, count)]);
    }
    assert.deepEqual(heard, EVERY_BYTE);
  }
  await driver.close();
});
