import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { isPortFree, openDesk } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";

for (const end of ["SIGTERM", "SIGKILL", "release"] as const) {
  testWith(
    ["flock"],
    `another session's flash ${end === "release" ? "stops at a" : "outlasts its host's"} ${end}`,
    async () => {
      await using desk = openDesk();
      const held = `${desk.folder}/held`;
      const SERIAL_FLASH =
        `sh -c 'touch ${held}; while [ -e ${held} ]; do sleep 0.02; done; echo written'`;
      await using host = await desk.server("host", { inProcess: end === "release" });
      await host.ok("get_serial_status");
      await using other = await desk.server("other", { inProcess: true });
      await other.ok("get_serial_status");
      await using flasher = await desk.server("flasher", {
        inProcess: true,
        env: { SERIAL_FLASH },
      });
      const flashing = flasher.call("flash_board");
      await eventually(() => existsSync(held));
      if (end === "release") {
        await desk.run(["release"]);
        assert.doesNotMatch((await flashing).text, /goes on|written/);
        return await eventually(async () =>
          /released/.test((await flasher.call("get_serial_status")).text)
        );
      }
      Deno.kill(host.pid, end);
      assert.match((await flashing).text, /the flasher goes on/);
      await eventually(async () =>
        /lent the ports/.test((await other.call("get_serial_status")).text)
      );
      assert.ok(await isPortFree(desk.board));

      Deno.removeSync(held);
      await eventually(async () =>
        /state: open[^]*exit code 0\.\n\| written/.test(
          (await flasher.call("get_serial_status")).text,
        )
      );
    },
  );
}
