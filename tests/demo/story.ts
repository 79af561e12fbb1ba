/** `deno task demo`: an agent debugs simulated boards through the real server. */
import { APPROVE, startServer } from "../support/server.ts";

const MAX_LINES_SHOWN = 14;
const port = "PUMP-ESP";

const STORY: [why: string, tool: string, args: Record<string, unknown>][] = [
  ["What is on the bench?", "get_serial_status", {}],
  ["Start a clean test.", "clear_log_buffer", { port }],
  ["Reset the pump controller and read its boot log.", "reset_board", { port, until: "pump> " }],
  ["Ask two things in one call.", "run_serial_script", {
    port,
    steps: [{ send: "version" }, { send: "status" }],
  }],
  ["Bury everything under 100,000 lines.", "send_serial_command", { port, command: "spam 100000" }],
  ["One search still reaches the boot.", "query_serial_logs", {
    port,
    pattern: "flow sensors",
    context: 1,
  }],
  ["Reproduce the bug. The reply already names the source line.", "send_serial_command", {
    port,
    command: "crash",
  }],
  ["The reboot ends the next wait, with its cause.", "wait_for_output", {
    port,
    patterns: ["pump: ready"],
  }],
  ["What happened, in short?", "summarize_logs", { port }],
  ["Does it come up every time, and how fast?", "run_serial_script", {
    port,
    steps: [{ reset: "auto", expect: "pump: ready" }],
    repeat: 5,
  }],
  ["Wait until the mesh next to it has delivered a packet.", "wait_for_output", {
    port: "MESH-C",
    patterns: ["Received"],
  }],
  ["Which way did it go?", "get_topology", { chains: 2 }],
];

await using server = await startServer({
  args: ["--demo"],
  clientName: "demo",
  env: { SERIAL_WRITE_CONFIRM: "all" },
  onAsk(question) {
    console.log(`  [the person approves] ${question.replaceAll("\n", " ")}`);
    return APPROVE;
  },
});

let bytes = 0;
for (const [why, tool, args] of STORY) {
  console.log(`\n# ${why}\n> ${tool} ${JSON.stringify(args)}`);
  const { text } = await server.ok(tool, args);
  bytes += new TextEncoder().encode(text).length;
  const lines = text.split("\n");
  console.log(lines.slice(0, MAX_LINES_SHOWN).join("\n"));
  if (lines.length > MAX_LINES_SHOWN) {
    console.log(`  [${lines.length - MAX_LINES_SHOWN} more lines in this reply]`);
  }
}
console.log(
  `\n${STORY.length} calls, ${bytes} bytes read. See the person's side with: deno run -A main.ts view --demo`,
);
