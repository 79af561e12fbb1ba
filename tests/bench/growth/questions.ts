/** Questions over time, each through MCP and through the command line. */
import { dirname, join } from "node:path";
import { formatQuantity, timeEach } from "../figures.ts";
import { startEchoBoard } from "../rig/boards.ts";
import { eventfulLines } from "../rig/eventful_log.ts";
import { filledBoards, filledSession } from "../rig/filled_session.ts";
import { LAST_WORDS, soakLines, writeLog } from "../rig/logs.ts";
import { type Session, startSession, UARTLENS } from "../rig/session.ts";
import { timeCall, type Workload } from "./job.ts";
import { LAUNCHES, runBeside } from "./subcommands.ts";

const USUAL_LINES = 50_000;
const HEAP = "free=(\\d+)";
const NEWEST = new RegExp(LAST_WORDS);

/** A tool, what sets this call apart, whether its job grows, arguments, and the reply's proof. */
type Question = [string, string, boolean, Record<string, unknown>, RegExp];

async function* ask(session: Session, size: string, questions: Question[]) {
  for (const [tool, variant, grows, args, expected] of questions) {
    const name = `\`${tool}\`, ${variant}`;
    yield { name, size, grows, samples: await timeCall(session, tool, args, expected) };
    const words = Object.entries(args)
      .map(([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`);
    const call = () => runBeside(session, ["call", tool, ...words], expected);
    yield {
      name: "The same by `uartlens call`",
      size,
      grows,
      samples: await timeEach(LAUNCHES, call),
    };
  }
}

export const onFile: Workload = async function* (scale) {
  using log = writeLog(eventfulLines(USUAL_LINES * scale));
  const file = log.path;
  await using session = await startSession(UARTLENS, "", { SERIAL_FILE_ROOTS: dirname(file) });
  yield* ask(session, formatQuantity(USUAL_LINES * scale, "lines"), [
    ["summarize_logs", "a file", true, { file }, /bus stuck/],
    ["get_crash_report", "a file", true, { file }, /StoreProhibited/],
    // The newest lines have numbers, so those before them must be counted.
    ["get_recent_logs", "a file", true, { file }, NEWEST],
    ["query_serial_logs", "a value in a file", true, { file, value: HEAP }, /slope:/],
  ]);
};

export const onHistory: Workload = async function* (scale) {
  await using session = await filledSession(eventfulLines(USUAL_LINES * scale));
  const span = { from: "10m", to: new Date().toISOString() };
  yield* ask(session, formatQuantity(USUAL_LINES * scale, "lines"), [
    ["summarize_logs", "a span", true, span, /bus stuck/],
    ["get_recent_logs", "the first page of a span", false, span, /rssi=/],
    ["get_crash_report", "a span", false, span, /StoreProhibited/],
    ["query_serial_logs", "a value", true, { value: HEAP, history: true }, /slope:/],
  ]);
};

export const onManyPorts: Workload = async function* (scale) {
  await using session = await filledBoards(4 * scale, soakLines(5000));
  const port = "*";
  yield* ask(session, session.size, [
    ["get_recent_logs", "every port", true, { port }, NEWEST],
    ["query_serial_logs", "every port", true, { port, pattern: "bus stuck" }, /bus stuck/],
    ["summarize_logs", "every port", true, { port }, /errors: 1/],
  ]);
};

export const screen: Workload = async function* (scale) {
  const frame = (n: number) =>
    Array.from({ length: 20 }, (_, row) => `\x1b[${row + 1};1Htask ${row} at frame ${n}\x1b[K`);
  const frames = Array.from({ length: 200 * scale }, (_, n) => `\x1b[2J${frame(n).join("")}`);
  await using session = await filledSession(frames);
  const last = new RegExp(`task 19 at frame ${frames.length - 1}`);
  yield* ask(session, formatQuantity(frames.length, "frames"), [
    ["get_recent_logs", "the screen", false, { format: "screen" }, last],
  ]);
};

export const repeats: Workload = async function* (scale) {
  await using board = await startEchoBoard();
  await using session = await startSession(UARTLENS, board.path);
  const script = { steps: [{ send: "status", expect: "OK" }], repeat: 30 * scale };
  const size = formatQuantity(script.repeat, "runs");
  const passed = new RegExp(`passed: ${script.repeat}\\b`);
  yield* ask(session, size, [["run_serial_script", "repeated", true, script, passed]]);
  const file = join(session.folder, "test.json");
  Deno.writeTextFileSync(file, JSON.stringify(script));
  const samples = await timeEach(LAUNCHES, () => runBeside(session, ["run", file], passed));
  yield { name: "The same by `uartlens run`", size, grows: true, samples };
};
