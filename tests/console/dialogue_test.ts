import assert from "node:assert/strict";
import { Dialogue } from "../../lib/console/dialogue.ts";
import { PortLog } from "../../lib/log/port_log.ts";

Deno.test("a short prompt that comes byte by byte is taken back if its line goes on", () => {
  const { now } = performance;
  const log = new PortLog({ clock: Date.now, bufferLines: 100, bufferBytes: 1000 });
  const dialogue = new Dialogue(log);
  const trickle = (text: string) => {
    for (const byte of new TextEncoder().encode(text)) log.ingest(Uint8Array.of(byte));
  };
  performance.now = () => 1000;
  try {
    trickle("# ");
    dialogue.expectEcho("cat rc").sent = true;
    dialogue.awaitAnswer();
    trickle("cat rc\r\n# ");
    assert.ok(dialogue.doubtMs > 0);
    trickle("a comment\r\n");
    assert.equal(dialogue.promptIsBack, false);
    trickle("# ");
    performance.now = () => 1010;
    assert.deepEqual([dialogue.promptIsBack, dialogue.doubtMs], [true, 0]);
  } finally {
    performance.now = now;
    log.endStream();
  }
});
