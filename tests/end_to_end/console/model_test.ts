/** Random, concurrent and cancelled calls meet a board whose truth is known. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { serve } from "../../support/scripted_board.ts";
import { type Answer, APPROVE } from "../../support/server.ts";
import { answerTo, LOG_LINE, ModelBoard } from "./model_board.ts";

/** `MODEL_SEEDS=50` tries more. */
const SEEDS = Number(Deno.env.get("MODEL_SEEDS") ?? 2);
const SECRET = "Zq7-w0mbat-Xk9";
const VERBS = ["say", "say", "bare", "slow"];
const ACTIONS = [
  ..."one one together script cancel interrupt decline".split(" "),
  ..."cd hang behind reboot unplug secret".split(" "),
];

/** Every action once, in a random order, and then as many again at random. */
const story = fc.tuple(
  fc.shuffledSubarray(ACTIONS, { minLength: ACTIONS.length }),
  fc.array(fc.constantFrom(...ACTIONS), { minLength: 6, maxLength: 6 }),
  fc.array(fc.noBias(fc.nat(999)), { minLength: 200, maxLength: 200 }),
);

async function play(seed: number) {
  const [[first, more, dice]] = await fc.sample(story, { seed, numRuns: 1 });
  let rolls = 0;
  const roll = (sides: number) => dice[rolls++ % dice.length] % sides;
  using folder = scratchFolder();
  const board = new ModelBoard(join(folder.path, "port"), seed % 2 === 0);
  const approved: string[] = [];
  const logs = join(folder.path, "logs");
  const env = { SERIAL_WRITE_CONFIRM: "all", SERIAL_LOG_DIR: logs };
  await using server = await serve(board, env, {
    onAsk: (question) =>
      question.includes("deny") ? { action: "decline" } : (approved.push(question), APPROVE),
  });
  const told: string[] = [];
  let count = 0;
  const next = (verb = VERBS[roll(VERBS.length)]) => `${verb} ${++count}`;
  const call = async (name: string, args: Record<string, unknown>, options = {}) => {
    const reply = await server.call(name, args, options);
    told.push(
      `${JSON.stringify(args).replaceAll(SECRET, "…")}\n${
        reply.text.replace(/(\n\| \[.*tick \d+){2,}/g, "\n…")
      }`,
    );
    return reply;
  };
  const send = (command: string, more = {}, options = {}) =>
    call("send_serial_command", { command, ...more }, options);
  const runOf = (line: string) => board.ran.find((run) => run.line === line);
  const answersIn = ({ lines }: Answer): string[] => lines.join("\n").match(/\ba\d+\.\d/g) ?? [];

  /** The reply holds these answers whole and no other, and the board did come to its prompt. */
  function check(reply: Answer, ...commands: string[]) {
    assert.deepEqual(answersIn(reply), commands.flatMap(answerTo));
    for (const command of commands) assert.ok(runOf(command)?.ended, `${command} did not end`);
    assert.match(reply.head, /ended: (prompt|idle {2}(.* )?waits for input)/);
  }
  const one = async (command = next()) => check(await send(command), command);
  /** The board is typed at slowly, so that a command can be stopped half way. */
  async function halfType(stop: (cancel: AbortController) => unknown) {
    await server.ok("open_serial_port", { char_delay_ms: 5 });
    const cancel = new AbortController();
    const command = `${next("say")} ${"-".repeat(400)} wipe`;
    const cut = send(command, {}, { signal: cancel.signal }).catch(() => {});
    const length = 1 + roll(12);
    await eventually(() => board.typed.length >= length);
    await stop(cancel);
    await cut;
    await server.ok("open_serial_port", { char_delay_ms: 1 });
  }

  const actions: Record<string, () => Promise<unknown>> = {
    one,
    together: () => Promise.all(Array.from({ length: 2 + roll(4) }, () => one())),
    async script() {
      const commands = Array.from({ length: 2 + roll(3) }, () => next());
      const reply = await call("run_serial_script", { steps: commands.map((send) => ({ send })) });
      assert.deepEqual(answersIn(reply), commands.flatMap(answerTo));
      assert.ok(!reply.isError && commands.every((command) => runOf(command)?.ended));
    },
    async cancel() {
      await halfType((cancel) => cancel.abort());
      // A leftover that log lines hid the erasing of is shown in the question, and is then gone.
      await one();
    },
    interrupt: () => halfType(async () => assert.ok(!(await send("\x03")).isError)),
    decline: async () => assert.ok((await send(next("deny"))).isError),
    cd: () => one(next("cd")),
    async hang() {
      const [hang, never] = [next("hang"), next("say")];
      const steps = [{ send: hang, timeout_ms: 150 }, { send: never }];
      const reply = await call("run_serial_script", { steps });
      assert.deepEqual([reply.ended, answersIn(reply)], ["timeout", []]);
      await eventually(() => runOf(hang) !== undefined);
      board.release();
      await one();
      assert.equal(runOf(never), undefined);
    },
    async behind() {
      const [hang, command] = [next("hang"), next()];
      assert.equal((await send(hang, { wait_ms: 100 })).ended, "timeout");
      const reply = send(command);
      await eventually(async () =>
        (await server.ok("get_recent_logs", { lines: 200 })).text.includes(`[TX] ${command}`)
      );
      board.release();
      check(await reply, command);
    },
    async reboot() {
      assert.equal((await send(next("reboot"))).ended, "reboot");
      await one();
    },
    async unplug() {
      const hang = next("hang");
      const reply = send(hang);
      await eventually(() => runOf(hang) !== undefined);
      await board[Symbol.asyncDispose]();
      assert.equal((await reply).ended, "disconnect");
      board.plugIn();
      await eventually(async () => /state: open/.test((await server.ok("get_serial_status")).head));
      await one();
    },
    async secret() {
      const command = `${next("login")} ${SECRET}`;
      check(await send(command, { secret: SECRET }), command);
    },
  };

  try {
    await one("say 0");
    for (const action of [...first, ...more]) {
      // Log lines come all through most actions. None comes while the board is unplugged.
      const timer = action !== "unplug" && roll(3) > 0 &&
        setInterval(() => board.tick(), 3 + roll(40));
      await actions[action]().finally(() => timer && clearInterval(timer));
      await delay(roll(3) * 5);
    }
    await one();
    await server.ok("close_serial_port");

    for (const { line } of board.ran) {
      const shown = line.replace(SECRET, '" (a secret of 14 characters) "');
      const isApproved = (question: string) =>
        question.includes(`send "${shown}\\n"`) || question.includes(`would then read "${shown}"`);
      assert.ok(approved.some(isApproved), `nobody approved ${JSON.stringify(line)}`);
      assert.doesNotMatch(line, /wipe|deny/);
    }
    assert.equal(new Set(board.ran.map(({ line }) => line)).size, board.ran.length);
    const stored = readdirSync(logs, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join("");
    assert.doesNotMatch([stored, ...told, ...server.questions].join(), /Zq7|w0m|mbat|Xk9/);
    assert.deepEqual(
      [...stored.matchAll(LOG_LINE)].map(([, number]) => Number(number)),
      Array.from({ length: board.ticks }, (_, at) => at + 1),
    );
  } catch (error) {
    throw new Error(`Seed ${seed}, after:\n${told.slice(-3).join("\n")}`, { cause: error });
  }
}

testWith(
  [],
  "each reply holds its own answer, and the board runs only what was approved",
  async () => {
    for (let seed = 0; seed < SEEDS; seed += 2) {
      const results = await Promise.allSettled([play(seed), play(seed + 1)]);
      for (const result of results) if (result.status === "rejected") throw result.reason;
    }
  },
);
