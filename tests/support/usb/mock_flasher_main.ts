/** A flasher that needs its port alone. Arguments: the port, a mode, and a file for its PID. */
import { delay } from "../../../lib/common/time.ts";

const [path, mode, pidFile] = Deno.args;

if (mode === "nested") {
  const args = ["run", "-A", import.meta.filename!, path, "stubborn", pidFile];
  Deno.exit((await new Deno.Command(Deno.execPath(), { args }).spawn().status).code);
}
const port = Deno.openSync(path, { read: true, write: true });
if (!port.tryLockSync(true)) {
  console.error("A fatal error occurred: the port is busy");
  Deno.exit(9);
}
if (mode === "stubborn") Deno.addSignalListener("SIGTERM", () => {});
if (mode === "chatty") { for (let block = 0; block < 5000; block++) console.log(`block ${block}`); }
console.log("Writing (10 %)\rWriting (100 %)");
Deno.writeTextFileSync(pidFile, String(Deno.pid));
// It goes on when the test removes that file.
if (mode === "held" || mode === "stubborn") {
  while (await Deno.stat(pidFile).catch(() => false)) await delay(10);
}
if (mode === "failing" || mode === "chatty") {
  console.log("A fatal error occurred: no sync");
  Deno.exit(2);
}
if (mode !== "held") {
  port.writeSync(new TextEncoder().encode("RUN"));
  port.readSync(new Uint8Array(1));
}
console.log("Hash of data verified.");
