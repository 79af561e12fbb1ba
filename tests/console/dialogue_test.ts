import assert from "node:assert/strict";
import { Dialogue } from "../../lib/console/dialogue.ts";
import { nextPhase, type Phase, type PhaseEvent } from "../../lib/console/phase.ts";
import { PortLog } from "../../lib/log/port_log.ts";

/** A dialogue on a clock that only `wait` moves. */
function boardAt(prompt: string) {
  let now = 1000;
  const clock = () => now;
  const log = new PortLog({ clock, uptime: clock, bufferLines: 100, bufferBytes: 1000 });
  const dialogue = new Dialogue(log);
  const say = (text: string) => log.ingest(new TextEncoder().encode(text));
  say(prompt);
  return {
    dialogue,
    say,
    trickle: (text: string) => [...text].forEach(say),
    wait: (ms: number) => now += ms,
    send(text: string) {
      dialogue.begin({ command: text, lines: [text] });
      dialogue.expectEcho(text).sent = true;
      dialogue.awaitAnswer();
    },
    shown: () => log.buffer.lines().flatMap((line) => dialogue.shown(line)?.text ?? []),
    [Symbol.dispose]: () => log.endStream(),
  };
}

Deno.test("each event leads from each phase to the one that the table gives", () => {
  const phases: Phase[] = [
    { name: "idle" },
    { name: "typing" },
    { name: "answering", after: 1 },
    { name: "doubting", after: 1, row: "# ", until: 108 },
    { name: "prompted" },
  ];
  const table: [PhaseEvent, string][] = [
    [{ type: "typing" }, "typing typing typing typing typing"],
    [{ type: "sent", nextLine: 2 }, "answering answering answering answering answering"],
    [{ type: "echoed", line: 2 }, "idle typing answering doubting prompted"],
    [{ type: "overtaken", line: 2 }, "idle typing answering answering prompted"],
    [{ type: "erased", isOwed: false, nextLine: 2 }, "idle idle idle idle idle"],
    [{ type: "prompt", row: "# ", doubtMs: 0 }, "idle typing prompted doubting prompted"],
    [{ type: "prompt", row: "# ", doubtMs: 8 }, "idle typing doubting doubting prompted"],
    [{ type: "output", row: "# " }, "idle typing answering doubting prompted"],
    [{ type: "output", row: "# a" }, "idle typing answering answering prompted"],
  ];
  for (const [event, wanted] of table) {
    const names = phases.map((phase) => nextPhase(phase, event, 100).name);
    assert.equal(names.join(" "), wanted, JSON.stringify(event));
  }
  assert.equal(nextPhase(phases[3], { type: "output", row: "# a" }, 108).name, "prompted");
});

Deno.test("a command goes through typing and answering, and its echo is not shown", () => {
  using board = boardAt("fw> ");
  const { dialogue } = board;
  assert.equal(dialogue.phase, "idle");
  dialogue.begin({ command: "help", lines: ["help"] });
  const echo = dialogue.expectEcho("help");
  board.say("help");
  assert.equal(dialogue.phase, "typing");
  echo.sent = true;
  dialogue.awaitAnswer();
  board.say("\r\nusage\r\n");
  assert.equal(dialogue.phase, "answering");
  board.say("fw> ");
  assert.deepEqual([dialogue.phase, board.shown()], ["prompted", ["usage"]]);
});

Deno.test("a short prompt that comes byte by byte is taken back if its line goes on", () => {
  using board = boardAt("# ");
  const { dialogue } = board;
  board.send("cat rc");
  board.trickle("cat rc\r\n# ");
  assert.ok(dialogue.doubtMs > 0);
  board.trickle("a comment\r\n");
  assert.equal(dialogue.promptIsBack, false);
  board.trickle("# ");
  board.wait(10);
  assert.deepEqual([dialogue.promptIsBack, dialogue.doubtMs], [true, 0]);
});

Deno.test("an echo is known for 10 s, and the same text after that is the board's own", () => {
  for (const [ms, shown] of [[9000, []], [11_000, ["status"]]] as const) {
    using board = boardAt("");
    board.send("status");
    board.wait(ms);
    board.say("status\r\n");
    assert.deepEqual(board.shown(), shown);
  }
});

Deno.test("an unfinished line is taken for a prompt only once it has stood", () => {
  for (const [ms, phase] of [[20, "answering"], [200, "prompted"]] as const) {
    using board = boardAt("ready ");
    board.wait(ms);
    board.send("go");
    board.say("go\r\nready ");
    assert.equal(board.dialogue.phase, phase);
  }
});
