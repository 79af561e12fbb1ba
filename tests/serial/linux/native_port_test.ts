import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { LINUX } from "../../../lib/serial/linux/linux_dialect.ts";
import { eventually } from "../../support/eventually.ts";
import { modemLines } from "../../support/usb/modem_lines.ts";
import { testWith } from "../../support/programs.ts";
import { openPty, sharedPosix } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { contractTests, ptyRig } from "../contract.ts";
import {
  BAUD,
  bytesOf,
  drivePort,
  openDescriptors,
  openPort,
  plainDriver,
  send,
  stty,
  take,
  textOf,
} from "../helpers.ts";

const TCGETS2 = 0x802c542a;
const TIOCGEXCL = 0x80045440;

/** A look at a terminal from a second descriptor, which stays usable under `TIOCEXCL`. */
function observe(path: string) {
  const { libc } = sharedPosix();
  const fd = libc.open(path, LINUX.openFlags);
  const ask = (request: number) => {
    const words = new Uint32Array(11);
    assert.equal(libc.ioctl(fd, request, words), 0);
    return words;
  };
  return {
    termios: () => ask(TCGETS2),
    isExclusive: () => ask(TIOCGEXCL)[0] === 1,
    [Symbol.dispose]: () => void libc.close(fd),
  };
}

function spawn(program: string, ...args: string[]) {
  return new Deno.Command(program, { args, stdin: "null", stdout: "null" }).spawn();
}

contractTests({
  name: "Linux",
  programs: [],
  hasLines: false,
  hasSettings: true,
  canStall: true,
  setUp() {
    const pty = openPty();
    return ptyRig(plainDriver().create({ path: pty.path }), pty);
  },
});

testWith([], "input that waits at an open or a change of settings is kept", async () => {
  await using pty = openPty();
  for (const baudRate of [9600, 74880, 115200, 4_000_000]) {
    await pty.write("boot A\n");
    await using port = await openPort(pty.path, { baudRate });
    pty.write("boot B\n");
    await port.reconfigure({ baudRate: 57600 });
    assert.equal(textOf(await take(port, 14)), "boot A\nboot B\n");
  }
  assert.equal(pty.received().length, 0);
});

testWith([], "what is written just before a close reaches the board", async () => {
  await using pty = openPty();
  const port = await openPort(pty.path);
  await send(port, bytesOf("reboot\n"));
  await port.close();
  await eventually(() => assert.equal(textOf(pty.received()), "reboot\n"));
});

testWith(["stty"], "settings reach the terminal, and DTR is kept at close", async () => {
  await using pty = openPty();
  using observer = observe(pty.path);
  await stty(pty.path, "sane", "hupcl");
  const port = await openPort(pty.path, { baudRate: 74880, flowControl: "software" });
  assert.equal(observer.termios()[10], 74880);
  await port.reconfigure({ baudRate: 921600, stopBits: 2, flowControl: "hardware" });
  await port.close();
  const words = (await stty(pty.path, "-a")).split(/[\s;]+/);
  const wanted = ["921600", "cstopb", "crtscts", "-ixon", "-hupcl", "-echo", "-icanon", "-opost"];
  assert.deepEqual(wanted.filter((word) => !words.includes(word)), []);
});

testWith([], "a second open names the holder and leaves its settings alone", async () => {
  await using pty = openPty();
  using observer = observe(pty.path);
  await using port = await openPort(pty.path, { baudRate: 9600, stopBits: 2 });
  const before = observer.termios();
  assert.equal(observer.isExclusive(), true);
  const [refusal] = await drivePort(pty.path, [["open", BAUD]]);
  assert.match(refusal, new RegExp(`^busy: .*held by \\S+ \\(PID ${Deno.pid}\\)`));
  assert.deepEqual(observer.termios(), before);
  await port.close();
  assert.equal(observer.isExclusive(), false);
  assert.deepEqual(await drivePort(pty.path, [["open", BAUD]]), [null]);
});

testWith(["cat"], "a reader that took no lock is named and left running", async () => {
  await using pty = openPty();
  await using cat = spawn("cat", pty.path);
  const message = new RegExp(`cat \\(PID ${cat.pid}\\)`);
  await eventually(() =>
    assert.rejects(async () => (await openPort(pty.path)).close(), { fault: "busy", message })
  );
  assert.match((await plainDriver().diagnose(pty.path)).join(), message);
});

testWith([], "TIOCEXCL stops root too, but not once its holder is gone", async () => {
  await using pty = openPty();
  const { libc } = sharedPosix();
  const fd = libc.open(pty.path, LINUX.openFlags);
  const holder = spawn("sh", "-c", `exec sleep 60 0<${pty.path}`);
  await eventually(async () => /sleep/.test((await plainDriver().diagnose(pty.path)).join()));
  await (await openPort(pty.path)).close();
  libc.ioctl(fd, LINUX.requests.TIOCEXCL);
  await assert.rejects(openPort(pty.path), { fault: "busy", message: /sleep \(PID/ });
  await holder[Symbol.asyncDispose]();
  // The kernel itself goes on refusing everyone else.
  if (Deno.uid() === 0) await (await openPort(pty.path)).close();
  libc.close(fd);
});

testWith(["socat"], "socat's own hold on a pseudo-terminal does not make it busy", async () => {
  using folder = scratchFolder();
  const link = `${folder.path}/board`;
  await using _socat = spawn("socat", `PTY,link=${link},raw,echo=0`, "EXEC:cat");
  const driver = plainDriver();
  await eventually(() => driver.isTerminal(link));
  await using port = await openPort(link);
  await send(port, bytesOf("ping"));
  assert.equal(textOf(await take(port, 4)), "ping");
  assert.deepEqual(await driver.diagnose(link), []);
});

testWith(["gcc"], "opening, settings and closing never drop DTR", async () => {
  await using pty = openPty();
  using lines = await modemLines();
  const bothLow = ["setSignals", { dataTerminalReady: false, requestToSend: false }];
  const open = ["open", BAUD];
  const steps = [
    open,
    ["reconfigure", { baudRate: 9600, parity: "even" }],
    ["close"],
    open,
    bothLow,
  ];
  await drivePort(pty.path, [...steps, ["close"], open], lines);
  assert.deepEqual(lines.steps(), ["D1R1", "D1R1", "D0R0", "D1R1"]);
});

testWith(["gcc"], "only the line asked for is touched", async () => {
  await using pty = openPty();
  using lines = await modemLines();
  const results = await drivePort(pty.path, [
    ["open", BAUD],
    ["setSignals", { requestToSend: false }],
    ["getSignals"],
    ["setSignals", { dataTerminalReady: false }],
    ["setSignals", {}],
    ["setSignals", { break: true }],
  ], lines);
  assert.deepEqual(lines.steps(), ["D1R1", "D1R0", "D0R0", "B1", "B0"]);
  assert.deepEqual(results[2], {
    dataCarrierDetect: true,
    clearToSend: false,
    ringIndicator: false,
    dataSetReady: true,
  });
});

testWith([], "missing, denied and not a port are told apart", async () => {
  using folder = scratchFolder();
  await using pty = openPty();
  Deno.symlinkSync(`${folder.path}/gone`, `${folder.path}/dangling`);
  Deno.writeTextFileSync(`${folder.path}/file`, "");
  for (const path of [`${folder.path}/gone`, `${folder.path}/dangling`, `${pty.path}\0x`, ""]) {
    await assert.rejects(openPort(path), { fault: "missing", message: /Check the cable/ });
  }
  for (const path of [folder.path, `${folder.path}/file`, "/dev/null"]) {
    assert.equal(plainDriver().isTerminal(path), false);
    await assert.rejects(openPort(path), { fault: "not_a_port" });
  }
  Deno.chmodSync(pty.path, 0);
  const [, refusal, findings] = await drivePort(pty.path, [["leaveRoot"], ["open", BAUD], [
    "diagnose",
  ]]);
  assert.match(refusal, /^denied: No permission .*\(group [a-z]\S*, mode 000\).*udev rule/);
  assert.equal(`denied: ${findings[0]}`, refusal);
});

testWith([], "opens, refusals and unplugs leak no descriptor", async () => {
  const driver = plainDriver();
  async function cycle() {
    await using pty = openPty();
    await (await openPort(pty.path, BAUD, driver)).close();
    await using port = await openPort(pty.path, BAUD, driver);
    await assert.rejects(openPort(pty.path, BAUD, driver), { fault: "busy" });
    await pty.close();
    await assert.rejects(take(port, 1), { fault: "lost" });
  }
  await cycle();
  const before = openDescriptors();
  for (let count = 0; count < 50; count++) await cycle();
  await eventually(() => assert.ok(openDescriptors() <= before));
});

testWith([], "64 ports are read at once, and one answers while the others flood", async () => {
  const driver = plainDriver();
  await using stack = new AsyncDisposableStack();
  const boards = [];
  for (let count = 0; count < 64; count++) {
    const pty = stack.use(openPty());
    boards.push({ pty, port: stack.use(await openPort(pty.path, BAUD, driver)) });
  }
  const [quiet, ...loud] = boards;
  let answered = false;
  const floods = loud.map(async ({ pty, port }, index) => {
    const block = new Uint8Array(50_000).fill(index);
    do assert.deepEqual(
      (await Promise.all([take(port, block.length), pty.write(block)]))[0],
      block,
    ); while (!answered);
  });
  quiet.pty.onData(quiet.pty.write);
  await send(quiet.port, bytesOf("k"));
  assert.equal(textOf(await take(quiet.port, 1)), "k");
  answered = true;
  await Promise.all(floods);
});

testWith([], "a reader that stops holds the board back, and then misses nothing", async () => {
  await using pty = openPty();
  await using port = await openPort(pty.path);
  const flood = new Uint8Array(new Uint32Array(2_000_000).map((_, index) => index).buffer);
  let allTaken = false;
  const written = pty.write(flood).then(() => allTaken = true);
  await delay(300);
  assert.equal(allTaken, false);
  assert.deepEqual(await take(port, flood.length), flood);
  await written;
});
