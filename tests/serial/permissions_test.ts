import assert from "node:assert/strict";
import { requireDenoVersion } from "../../lib/serial/addon.ts";
import { testWith } from "../support/programs.ts";
import { openPty } from "../support/pty.ts";
import { scratchFolder } from "../support/scratch.ts";
import { BAUD, drivePort, textOf } from "./helpers.ts";

async function readFlag() {
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).output();
  return `--allow-read=${JSON.parse(textOf(stdout)).npmCache},/etc/alpine-release`;
}

testWith([], "a port is found and opened where Deno refuses /dev, /sys and /proc", async () => {
  using folder = scratchFolder();
  await using pty = openPty({ link: `${folder.path}/board1` });
  await pty.write("hello");
  const flags = ["--allow-env", "--allow-ffi", await readFlag()];
  const steps = [["resolve"], ["isTerminal"], ["expand", `${folder.path}/b*`], ["diagnose"]];
  assert.deepEqual(
    await drivePort(pty.path, [...steps, ["open", BAUD], ["take", 5]], { flags }),
    [Deno.realPathSync(pty.path), true, [pty.path], [], null, "hello"],
  );
});

testWith([], "each missing permission is named by its flag", async () => {
  await using pty = openPty();
  const needed = ["--allow-env", "--allow-ffi", await readFlag()];
  for (const missing of needed) {
    const flags = needed.filter((flag) => flag !== missing);
    const [listed, refusal] = await drivePort(pty.path, [["list"], ["open", BAUD]], { flags });
    assert.match(listed, /^denied: .*(-A|--allow-)/);
    assert.match(refusal, new RegExp(`^denied: .*${missing.split("=")[0]}`));
  }
  const flags = ["--allow-env", "--allow-ffi", "--allow-read=/etc/alpine-release"];
  const [refusal] = await drivePort(pty.path, [["open", BAUD]], { flags });
  const named = /--allow-read=\S+release/.exec(refusal)![0];
  assert.deepEqual(await drivePort(pty.path, [["open", BAUD]], { flags: [...flags, named] }), [
    null,
  ]);
});

Deno.test("a remote port needs only its own address allowed", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const address = `127.0.0.1:${listener.addr.port}`;
  const drive = (...flags: string[]) =>
    drivePort(`tcp://${address}`, [["open", BAUD], ["resolve"], ["diagnose"]], { flags });
  assert.match((await drive())[0], new RegExp(`^denied: .*--allow-net=${address}`));
  assert.deepEqual(await drive(`--allow-net=${address}`), [null, `tcp://${address}`, []]);
});

Deno.test("a Deno older than 2.9 is told to upgrade", () => {
  for (const version of ["1.46.3", "2.5.6", "2.8.3"]) {
    assert.throws(
      () => requireDenoVersion(version),
      new RegExp(`2.9 or newer.*${version}.*upgrade`),
    );
  }
  for (const version of ["2.9.0", "2.10.1+abc", "3.0.0"]) requireDenoVersion(version);
});
