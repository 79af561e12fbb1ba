import assert from "node:assert/strict";
import * as fc from "fast-check";
import {
  escapeTelnet,
  IAC,
  subnegotiation,
  TelnetParser,
} from "../../../lib/serial/remote/telnet.ts";
import { joined } from "../helpers.ts";

const byte = fc.oneof(fc.constantFrom(255, 255, 250, 240, 251, 254, 0, 13), fc.nat(255));
const bytes = fc.array(byte, { maxLength: 30 });

function parse(wire: Uint8Array, step: number) {
  const commands: number[][] = [];
  const parser = new TelnetParser({
    onOption: (verb, option) => commands.push([verb, option]),
    onSubnegotiation: (body) => commands.push(body),
  });
  const data: Uint8Array[] = [];
  for (let at = 0; at < wire.length; at += step) data.push(parser.push(wire.slice(at, at + step)));
  return { data: [...joined(data)], commands };
}

Deno.test("data and commands come back apart, wherever the stream is cut", async () => {
  const round = fc.tuple(bytes, fc.integer({ min: 251, max: 254 }), byte, bytes);
  await fc.assert(
    fc.property(fc.array(round), fc.integer({ min: 1, max: 40 }), (rounds, step) => {
      const wire = joined(rounds.flatMap(([data, verb, option, body]) => [
        escapeTelnet(Uint8Array.from(data)),
        Uint8Array.of(IAC, verb, option),
        subnegotiation(body),
      ]));
      assert.deepEqual(parse(wire, step), {
        data: rounds.flatMap(([data]) => data),
        commands: rounds.flatMap(([, verb, option, body]) => [[verb, option], body]),
      });
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("any garbage parses the same whole as byte by byte", async () => {
  await fc.assert(
    fc.property(fc.array(byte, { size: "medium" }), (garbage) => {
      const wire = Uint8Array.from(garbage);
      assert.deepEqual(parse(wire, 1), parse(wire, Infinity));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

Deno.test("a huge subnegotiation is cut short, and an unfinished one ends at a command", () => {
  assert.equal(parse(subnegotiation(Array(20_000).fill(1)), 999).commands[0].length, 256);
  assert.deepEqual(parse(Uint8Array.of(IAC, 250, 44, IAC, 241, 65), 9).data, [65]);
});
