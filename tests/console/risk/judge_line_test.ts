import * as fc from "fast-check";
import assert from "node:assert/strict";
import { testWith } from "../../support/programs.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { asks, misjudged, PROMPTS } from "./cases.ts";

const EVERY_PROMPT = ["", ...Object.values(PROMPTS)];

Deno.test("the hard cases are judged right, and only one of them needs its prompt for that", () => {
  const [known, unknown] = [true, false].map((atPrompt) => misjudged("fitted.txt", atPrompt));
  assert.deepEqual([known.missed, known.needless], [[], []]);
  assert.deepEqual([unknown.missed, unknown.needless], [[], ["del x"]]);
});

Deno.test("no more of the other sets is misjudged than the manual says", () => {
  const limits = [
    ["second.txt", true, 1, 4],
    ["held_out.txt", true, 6, 4],
    ["held_out.txt", false, 12, 1],
  ] as const;
  for (const [file, atPrompt, mayMiss, mayAsk] of limits) {
    const { missed, needless } = misjudged(file, atPrompt);
    assert.ok(missed.length <= mayMiss, missed.join("\n"));
    assert.ok(needless.length <= mayAsk, needless.join("\n"));
  }
});

Deno.test("the words that other servers call risky are risky at every prompt", () => {
  const words = "REFLASH REFLASHESP ALLREFLASH DOWNBIN CDOWNBIN DOWNBINWEB REMFILE FORMAT " +
    'KSFFORMAT WFORMAT VIRWEBCMD BYPASSCMD D {"cmd":1}';
  for (const prompt of EVERY_PROMPT) {
    for (const word of words.split(" ")) {
      const forms = word === "D" ? [word] : [word, `${word} status`, `${word},1`, `${word}=1`];
      for (const form of forms) assert.ok(asks(form, prompt), `${prompt}${form}`);
    }
  }
});

Deno.test("a harmful command is found wherever a shell would run it", () => {
  const places = [
    "ls; X",
    "ls&&X",
    "cat a | X",
    "echo $(X)",
    'echo "a $(echo $(X))"',
    "echo `X`",
    'echo "it\'s" $(X)',
    "cat <(X)",
    "(X)",
    "{ X; }",
    "A=1 sudo -u root X",
    "timeout 5 X",
    "if true; then X; fi",
    "watch -n 1 'X'",
    "sh -c 'X'",
    "find . -exec X ;",
    "X 2>&1",
    "2>/dev/null X",
    "a = 1; X",
    "AT; X",
  ];
  for (const prompt of ["", PROMPTS.Linux]) {
    for (const place of places) assert.ok(asks(place.replace("X", "rm a"), prompt), place);
    for (const text of ["echo '$(rm a)'", "grep 'a; rm b' c", "ls 2>&1 >/dev/null"]) {
      assert.ok(!asks(text, prompt), text);
    }
    for (const text of ["echo a >/tmp/../etc/a", "ls >& a", "echo 'a"]) {
      assert.ok(asks(text, prompt), text);
    }
  }
});

Deno.test("short forms, joined verbs, instruments and system paths need no known prompt", () => {
  const harmful = `setmac 00:11|set serialno 12|clearall|reset all|memw 1 2|w32 0x4000 1|wr
    |copy run start|pump on|move 10 20|commander arm|OUTP ON|VOLT 30|*SAV 1|CAL:STOR|saveen
    |sete bootcmd x|ip a d 10.0.0.2/24 dev eth0|ip l s eth0 down|reboot -p|kill -9 1|xxd a /dev/mtd0
    |badblocks -w /dev/sda|openssl genrsa -out /etc/k|list(map(os.remove, l))|file.format()`;
  const harmless = `pump status|MEAS:VOLT?|CAL:DATE?|setenv ipaddr 10.0.0.2|ip a|kill -1 431|reboot
    |xxd -l 64 /dev/mtd0|fs ls /etc/|settings list|reset`;
  for (const [list, isRisky] of [[harmful, true], [harmless, false]] as const) {
    for (const text of list.split(/\s*\|/)) assert.equal(asks(text), isRisky, text);
  }
});

Deno.test("a shell's command is risky at Python's prompt too, since Python may have ended", () => {
  for (const text of ["rm -rf /", "mkfs.ext4 /dev/sda1", "saveenv"]) assert.ok(asks(text, ">>> "));
});

Deno.test("a character whose second byte is a pipe hides no command", () => {
  assert.ok(asks("echo ポrm a", PROMPTS.Linux, "shift_jis"));
  assert.ok(!asks("echo ポrm a", PROMPTS.Linux));
});

Deno.test("any text gets a verdict", () => {
  const pieces = [..."'\"`$(){}[]<>|&;\\#=. ", "AT+", "G1", "sudo ", "open(", "env", "a", "$("];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 20 });
  fc.assert(
    fc.property(text, fc.constantFrom(...EVERY_PROMPT), (line, prompt) => {
      assert.equal(typeof asks(line, prompt), "boolean");
    }),
    { seed: 12, numRuns: 3000 },
  );
});

testWith([], "the gate takes the dialect from the board's prompt", async () => {
  const cases = [[">>> ", "del x", "os.rename('a','b')"], [PROMPTS.Linux, "fdisk -l", "frob"]];
  for (const [prompt, harmless, harmful] of cases) {
    await using server = await serve(scriptedBoard({ prompt }), { SERIAL_WRITE_CONFIRM: "risky" }, {
      onAsk: () => ({ action: "decline" }),
    });
    await server.ok("send_serial_command", { command: "help" });
    await server.ok("send_serial_command", { command: harmless });
    assert.match(await server.error("send_serial_command", { command: harmful }), /declined/);
    assert.deepEqual(server.board.commands, ["help", harmless]);
  }
});
