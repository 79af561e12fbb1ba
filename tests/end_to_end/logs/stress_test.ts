import * as fc from "fast-check";
import assert from "node:assert/strict";
import { join } from "node:path";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { AS_PROCESS, scriptedBoard, serve } from "../../support/scripted_board.ts";
import type { TestServer } from "../../support/server.ts";

const SOAK_SECONDS = Number(Deno.env.get("SOAK_SECONDS") ?? 6);

const LOOKS: [string, Record<string, unknown>][] = [
  ["get_recent_logs", {}],
  ["get_recent_logs", { since: 0 }],
  ["get_recent_logs", { level: "error" }],
  ["get_recent_logs", { format: "escaped" }],
  ["query_serial_logs", { pattern: "a.*b", context: 2 }],
  ["summarize_logs", {}],
  ["get_crash_report", {}],
  ["get_serial_status", {}],
  ["get_log_buffer_info", {}],
  ["get_topology", {}],
];

function randomBytes(length: number) {
  let state = 12345;
  return Uint8Array.from({ length }, () => (state = Math.imul(state, 1103515245) + 12345) >>> 23);
}

const FLOODS: Record<string, () => string | Uint8Array> = {
  "random bytes": () => randomBytes(3_000_000),
  "one endless line": () => "x1 ".repeat(3_000_000),
  "endless escape sequences": () =>
    `${"\x1b[1;2;3m\x1b[99C\x1b[9@x\x1b[2P".repeat(40_000)}\x1b[${"9;".repeat(500_000)}\x1b]${
      "t".repeat(1_000_000)
    }`,
  "a million distinct lines": () =>
    Array.from(
      { length: 1_000_000 },
      (_, at) => `${at.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[+digit])}z\n`,
    ).join(""),
};

for (const [name, flood] of Object.entries(FLOODS)) {
  testWith([], `after ${name}, every tool answers with plain text within the limit`, async () => {
    await using server = await serve(openPty(), {}, AS_PROCESS);
    await server.board.write(flood());
    await server.board.write("\n\nthe end\n");
    await eventually(async () =>
      (await server.ok("wait_for_output", { patterns: ["^the end$"] })).ended === "match"
    );
    for (const [tool, args] of LOOKS) {
      assert.doesNotMatch((await server.ok(tool, args)).text, /[^\P{Cc}\n\t]/u);
    }
    assert.equal(server.stderr(), "");
  });
}

async function assertCaptureGoesOn(
  server: TestServer & { board: ReturnType<typeof openPty> },
  cause: RegExp,
) {
  await server.board.write(`${"filler filler filler\n".repeat(20_000)}still here\n`);
  assert.equal((await server.ok("wait_for_output", { patterns: ["still here"] })).ended, "match");
  await eventually(async () => assert.match((await server.ok("get_serial_status")).text, cause));
}

testWith(
  ["unshare", "mount"],
  "on a full or read-only log disk capture goes on, and status says what is not saved",
  async () => {
    const disks = {
      "size=64k": /history is not being saved \(No space.*\d+ lines not saved/,
      "ro": /history is not being saved \(Read-only/,
    };
    for (const [options, cause] of Object.entries(disks)) {
      using folder = scratchFolder();
      // The small disk exists only for the server, in a mount namespace of its own.
      const launcher = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        `mount -t tmpfs -o ${options} none ${folder.path} && exec "$@"`,
        "sh",
      ];
      await using server = await serve(openPty(), { SERIAL_LOG_DIR: folder.path }, { launcher });
      await assertCaptureGoesOn(server, cause);
      const { text } = await server.ok("get_log_buffer_info");
      const { head } = await server.ok("query_serial_logs", { pattern: ".", history: true });
      const [unsaved, found] = [/(\d+) lines not saved/.exec(text)!, /matches: (\d+)/.exec(head)!];
      // The newest 2,000 are found in memory.
      assert.equal(+unsaved[1] + +found[1] - 2000, 20_001);
    }
  },
);

testWith([], "a tee file that cannot be written is reported, and history goes on", async () => {
  await using server = await serve(openPty(), { SERIAL_TEE: "/proc/nowhere/log.txt" });
  await assertCaptureGoesOn(server, /tee file is not being saved/);
  assert.match(
    (await server.ok("query_serial_logs", { pattern: "filler" })).head,
    /matches: 20000 /,
  );
});

testWith(
  [],
  "after SIGKILL in mid-write, history opens and lacks at most the last second",
  async () => {
    using folder = scratchFolder();
    const [env, link] = [{ SERIAL_LOG_DIR: join(folder.path, "logs") }, join(folder.path, "port")];
    let safe: number;
    {
      await using killed = await serve(openPty({ link }), env, AS_PROCESS);
      let count = 0;
      const say = () =>
        killed.board.write(Array.from({ length: 500 }, () => `n=${++count}\n`).join(""));
      await say();
      await killed.ok("wait_for_output", { patterns: ["n=500"] });
      safe = count;
      const flooding = setInterval(say, 2);
      await delay(1000);
      Deno.kill(killed.pid, "SIGKILL");
      clearInterval(flooding);
    }
    await using server = await serve(openPty({ link }), env);
    const { head, lines } = await server.ok("query_serial_logs", {
      pattern: "^n=\\d+$",
      history: true,
      max_results: 1,
    });
    const total = Number(/matches: (\d+)/.exec(head)![1]);
    assert.ok(total >= safe);
    assert.deepEqual(lines, [`n=${total}`]);
  },
);

testWith(
  [],
  "200 calls at once, with random cancellations, each get their own answer",
  async () => {
    await using server = await serve(scriptedBoard(), {}, AS_PROCESS);
    const plans = await fc.sample(
      fc.record({
        kind: fc.nat(LOOKS.length + 5),
        cancelAfter: fc.option(fc.nat(150), { freq: 2 }),
      }),
      { seed: 8, numRuns: 200 },
    );
    await Promise.all(plans.map(async ({ kind, cancelAfter }, index) => {
      const others: typeof LOOKS = [
        ["wait_for_output", { patterns: ["never"], timeout_ms: 200 }],
        ...LOOKS,
      ];
      const [tool, args] = others[kind] ?? ["send_serial_command", { command: `c${index}.` }];
      const signal = cancelAfter === null ? undefined : AbortSignal.timeout(cancelAfter);
      const answer = await server.call(tool, args, { signal }).catch((error) =>
        assert.ok(signal?.aborted, error)
      );
      // A command that was cancelled while it was typed leaves its start on the board's line.
      // That stops the next one, and the one after joins it.
      if (!answer || /not sent: .* a write that was cut short/.test(answer.text)) return;
      assert.ok(!answer.isError, answer.text);
      if (args.command) assert.ok(answer.lines.at(-1)?.endsWith(`c${index}.`), answer.text);
    }));
    await eventually(async () =>
      assert.doesNotMatch((await server.ok("get_serial_status")).text, /running/)
    );
    assert.equal(server.stderr(), "");
  },
);

testWith([], `a soak of ${SOAK_SECONDS} s keeps memory and descriptors flat`, async () => {
  await using server = await serve(scriptedBoard(), { SERIAL_LOG_MAX_MB: "16" }, AS_PROCESS);
  const samples: { megabytes: number; descriptors: number }[] = [];
  for (
    let round = 0, end = Date.now() + SOAK_SECONDS * 1000;
    Date.now() < end || round < 20;
    round++
  ) {
    const lines = Array.from(
      { length: 2000 },
      (_, at) => `I (${round}) task${at % 7}: value=${at} id=${crypto.randomUUID()}`,
    );
    await server.board.log(
      `rst:0x1 (POWERON_RESET),boot:0x13\r\n${lines.join("\r\n")}\r\nround ${round}`,
    );
    await server.ok("wait_for_output", { patterns: [`^round ${round}$`] });
    assert.ok(
      (await server.ok("send_serial_command", { command: `c${round}` })).lines.includes(
        `got c${round}`,
      ),
    );
    await server.ok(...LOOKS[round % LOOKS.length]);
    if (round % 13 === 0) await server.ok("clear_log_buffer");
    const status = Deno.readTextFileSync(`/proc/${server.pid}/status`);
    const megabytes = Number(/VmRSS:\s+(\d+)/.exec(status)![1]) / 1024;
    samples.push({
      megabytes,
      descriptors: [...Deno.readDirSync(`/proc/${server.pid}/fd`)].length,
    });
  }
  const quarter = (index: number, key: "megabytes" | "descriptors") => {
    const values = samples.slice(samples.length * index / 4, samples.length * (index + 1) / 4).map((
      sample,
    ) => sample[key]);
    return Math.round(values.sort((a, b) => a - b)[values.length >> 1]);
  };
  const [memory, descriptors] = (["megabytes", "descriptors"] as const).map((key) =>
    [0, 1, 2, 3].map((index) => quarter(index, key))
  );
  console.log(
    `${samples.length} rounds; by quarter, MB: ${memory.join(" ")}; descriptors: ${
      descriptors.join(" ")
    }`,
  );
  assert.ok(descriptors[3] <= descriptors[1] + 2);
  // A short run is still warming up.
  assert.ok(memory[3] <= memory[1] + (SOAK_SECONDS < 60 ? 100 : 25));
});
