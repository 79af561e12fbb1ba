import assert from "node:assert/strict";
import { startServer } from "../../support/server.ts";

/** Names that people's configurations depend on. */
const CONTRACT = {
  list_serial_ports: "",
  get_serial_status: "port",
  open_serial_port:
    "port baud data_bits parity stop_bits flow_control name eol prompt char_delay_ms detect_baud",
  close_serial_port: "port",
  get_recent_logs: "port lines since unread level boot date timestamps format",
  query_serial_logs: "pattern port max_results context literal ignore_case level history from to",
  summarize_logs: "port since boot compare_boot",
  get_log_buffer_info: "port",
  clear_log_buffer: "port",
  wait_for_output: "port patterns literal timeout_ms since",
  send_serial_command: "command port eol wait_ms until idle_ms exit_code secret",
  run_serial_script: "port steps",
  reset_board: "port wait_ms until method",
  set_serial_signals: "port dtr rts break_ms",
  exchange_bytes: "port hex until_hex length idle_ms timeout_ms framing protocol",
  parse_protocol: "hex protocol",
  transfer_file:
    "path port direction protocol command remote_path estimate chunk_bytes gap_ms max_duration_ms",
  flash_board: "port until",
  cancel_operation: "port",
  get_crash_report: "port index elf text",
  get_topology: "chains",
};

Deno.test("the 21 tools have their fixed names, strict schemas and all annotations, in few bytes", async () => {
  await using server = await startServer();
  const listing = await server.client.listTools();
  assert.deepEqual(listing.tools.map(({ name }) => name).sort(), Object.keys(CONTRACT).sort());
  for (const { name, inputSchema, annotations } of listing.tools) {
    for (const argument of CONTRACT[name].match(/\w+/g) ?? []) {
      assert.ok(argument in inputSchema.properties, `${name} ${argument}`);
    }
    assert.equal(inputSchema.additionalProperties, false);
    assert.deepEqual(
      Object.values(annotations).map((hint) => typeof hint),
      Array(4).fill("boolean"),
    );
  }
  // What some clients reject, and what others know only from here.
  assert.doesNotMatch(JSON.stringify(listing), /"type":\[|"enum":\[[^"]/);
  for (const { inputSchema: { properties: { port, since } } } of listing.tools) {
    for (const argument of [port, since]) assert.ok(!argument || argument.description);
  }
  assert.match(JSON.stringify(listing), /\| .{0,40}device text/);
  const size = new TextEncoder().encode(JSON.stringify(listing)).length;
  assert.ok(size < 16_000 && size + server.client.getInstructions().length < 17_000);
});
