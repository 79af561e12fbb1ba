import assert from "node:assert/strict";
import { windowsLaunch } from "../../../lib/session/local/windows_command.ts";

function launch(command: string[], files: string[]) {
  return windowsLaunch(command, {
    variable: (name) => name === "PATH" ? 'C:\\idf;;"C:\\My Tools"' : undefined,
    isFile: (path) => files.includes(path),
  });
}

Deno.test("on Windows a program is found as the command prompt would find it", () => {
  const files = [
    "C:\\idf\\idf.py",
    "C:\\My Tools\\idf.py.exe",
    "C:\\idf\\west",
    "C:\\idf\\west.exe",
  ];
  assert.equal(launch(["idf.py"], files).program, "C:\\My Tools\\idf.py.exe");
  assert.equal(launch(["west"], files).program, "C:\\idf\\west.exe");
  assert.deepEqual(launch(["absent", "x"], files), { program: "absent", args: ["x"] });
});

Deno.test("on Windows a Python script gets its interpreter, or an error that says so", () => {
  const script = "D:\\fw\\flash.py";
  assert.deepEqual(launch([script, "COM7"], [script, "C:\\My Tools\\py.exe"]), {
    program: "C:\\My Tools\\py.exe",
    args: [script, "COM7"],
  });
  assert.throws(() => launch([script], [script]), /needs Python.*full path of python\.exe/);
});

Deno.test("a batch file's arguments stay text", () => {
  const files = ["C:\\My Tools\\flash.cmd"];
  assert.equal(
    launch(["flash", "COM7", "a&b", ""], files).args.at(-1),
    '""C:\\My Tools\\flash.cmd" COM7 "a&b" """',
  );
  for (const word of ["%PATH%", 'a"&calc']) {
    assert.throws(() => launch(["flash", word], files), /cannot be given/);
  }
});
