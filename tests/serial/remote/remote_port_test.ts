import assert from "node:assert/strict";
import { DO, DONT, IAC, subnegotiation, TelnetParser } from "../../../lib/serial/remote/telnet.ts";
import { eventually } from "../../support/eventually.ts";
import { modemLines } from "../../support/usb/modem_lines.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { freeTcpPort, startSer2net } from "../../support/ser2net.ts";
import { contractTests } from "../contract.ts";
import { bytesOf, openPort, plainDriver, send, stty, take, textOf } from "../helpers.ts";

/** A server that greets, then answers each RFC 2217 command as told, if at all. */
function scriptedServer(
  greeting: number[],
  answer: (command: number[]) => number[] | void = () => {},
) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const commands: number[][] = [];
  const served = listener.accept().then(async (conn) => {
    const parser = new TelnetParser({
      onOption() {},
      onSubnegotiation([, ...command]) {
        commands.push(command);
        const reply = answer(command);
        if (reply) conn.write(subnegotiation([44, ...reply])).catch(() => {});
      },
    });
    await conn.write(Uint8Array.from(greeting));
    for await (const chunk of conn.readable) parser.push(chunk);
  }).catch(() => {});
  return {
    url: `rfc2217://127.0.0.1:${listener.addr.port}`,
    commands,
    async [Symbol.asyncDispose]() {
      listener.close();
      await served;
    },
  };
}

/** The requests to turn DTR on (8) or off (9), and RTS on (11) or off (12). */
const lineChanges = (commands: number[][]) =>
  commands.filter(([code, value]) => code === 5 && [8, 9, 11, 12].includes(value))
    .map(([, value]) => value);

for (const scheme of ["tcp", "rfc2217"] as const) {
  const isRfc2217 = scheme === "rfc2217";
  contractTests({
    name: `${scheme} through ser2net`,
    programs: ["ser2net", "gcc"],
    hasLines: isRfc2217,
    hasSettings: isRfc2217,
    canStall: true,
    async setUp() {
      const stack = new AsyncDisposableStack();
      const pty = stack.use(openPty());
      const env = isRfc2217 ? stack.use(await modemLines()).env : {};
      const server = stack.use(await startSer2net(pty.path, scheme, env));
      const port = plainDriver().create({ path: server.url });
      const dispose = () => stack.disposeAsync();
      return { port, board: pty, unplug: server.stop, stopReading: pty.stopReading, dispose };
    },
  });

  testWith(["ser2net"], `${scheme}: a new port works after ser2net restarts`, async () => {
    await using pty = openPty();
    pty.onData(pty.write);
    await using server = await startSer2net(pty.path, scheme);
    const url = server.url.replace("tcp:", "socket:");
    for (const word of ["one", "two"]) {
      await using port = await openPort(url);
      await send(port, bytesOf(word));
      assert.equal(textOf(await take(port, 3)), word);
      await server.stop();
      await assert.rejects(take(port, 1), { fault: "lost" });
      await assert.rejects(openPort(url), { fault: "missing", message: /server is running/ });
      await server.start();
    }
  });
}

testWith(
  ["ser2net", "gcc", "stty"],
  "rfc2217 sets the rate and orders the lines",
  async () => {
    await using pty = openPty();
    using lines = await modemLines();
    await using server = await startSer2net(pty.path, "rfc2217", lines.env);
    await using port = await openPort(server.url);
    assert.equal(await stty(pty.path, "speed"), "115200\n");
    await port.reconfigure({ baudRate: 57600 });
    assert.equal(await stty(pty.path, "speed"), "57600\n");
    assert.ok(!lines.steps().includes("D0R1"));
    lines.clear();
    for (const on of [false, true]) {
      await port.setSignals({
        dataTerminalReady: on,
        requestToSend: on,
      });
    }
    for (const on of [true, false]) await port.setSignals({ break: on });
    assert.deepEqual(lines.steps(), ["D1R0", "D0R0", "D1R0", "D1R1", "B1", "B0"]);
  },
);

testWith(["ser2net"], "rfc2217: a server that lacks its device fails the open", async () => {
  await using server = await startSer2net("/nonexistent/board", "rfc2217");
  await assert.rejects(openPort(server.url), /hung up at once.*plugged in/);
});

Deno.test("a server that confirms nothing hangs no call, and gets no line change unasked", async () => {
  await using server = scriptedServer([IAC, DO, 44]);
  await using port = await openPort(server.url);
  await assert.rejects(port.getSignals(), { fault: "unsupported" });
  await port.setSignals({ dataTerminalReady: false });
  assert.equal(port.confirmation, "missing");
  assert.deepEqual(lineChanges(server.commands), [9]);
});

Deno.test("lines that a server reports as down are raised, DTR first", async () => {
  await using server = scriptedServer(
    [IAC, DO, 44],
    ([code, ...value]) => [code + 100, ...code === 5 ? [value[0] + 2] : value],
  );
  await using _port = await openPort(server.url);
  await eventually(() => assert.deepEqual(lineChanges(server.commands), [8, 11]));
});

Deno.test("a rate that the server does not take is an error", async () => {
  await using server = scriptedServer([IAC, DO, 44], ([code]) => [code + 100, 0, 0, 0x25, 0x80]);
  await using port = await openPort(`${server.url}?ign_set_control`, { baudRate: 9600 });
  await assert.rejects(port.reconfigure({ baudRate: 74880 }), /refused 74880 baud 8N1.*9600/);
});

Deno.test("a server without RFC 2217 is sent no command, and tcp:// is suggested", async () => {
  await Promise.all([[IAC, DONT, 44], [65]].map(async (greeting) => {
    await using server = scriptedServer(greeting);
    await assert.rejects(openPort(server.url), { fault: "not_a_port", message: /use tcp:\/\// });
    assert.deepEqual(server.commands, []);
  }));
});

Deno.test("an address without a usable port is refused with an example", async () => {
  for (const rest of ["", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:70000", `:${freeTcpPort()}`]) {
    await assert.rejects(openPort(`tcp://${rest}`), /needs a host and a port, as in tcp:/);
  }
});

testWith([], "a connection that is never answered ends at the deadline", async () => {
  // Linux ignores new connections while the listener's queue is full.
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0, tcpBacklog: 1 });
  await using stack = new AsyncDisposableStack();
  await assert.rejects(async () => {
    for (let count = 0; count < 10; count++) {
      stack.use(await openPort(`tcp://127.0.0.1:${listener.addr.port}`));
    }
  }, { fault: "missing", message: /no answer in 5 s/ });
});
