import * as fc from "fast-check";
import assert from "node:assert/strict";
import { SentText } from "../../lib/console/sent_text.ts";

const SEED_WORDS =
  "REFLASH REFLASHESP REFLASHSTM ALLREFLASH DOWNBIN CDOWNBIN DOWNBINWEB REMFILE FORMAT KSFFORMAT WFORMAT VIRWEBCMD BYPASSCMD D";
const RISKY = [
  ...SEED_WORDS.split(" "),
  ...[
    "flash erase 0",
    "erase_flash",
    "nvs_erase",
    "mkfs.ext4 /dev/mmcblk0",
    "sudo /bin/rm -rf /",
    "true&&rm x",
    "echo $(dd of=a)",
  ],
  ...[
    "factory-reset",
    "AT+RESTORE",
    "AT&F0",
    "os.remove('main.py')",
    "env default -a",
    "sf update 0 0 1",
    "loady",
    "fs rm /lfs/a",
  ],
  ...["reboot bootloader", "FORMATFS", "deleteAll", "fw update", "ATZ&F", "AT+CMGD=1", "nvs clear"],
  ...["cp a /dev/mtdblock0", "r${x}m a", "/bin/r? a", "r\\\nm a", 'help;{"a":1}', "echo a; format"],
  ...['  {"cmd":1}', "cat a >/dev/mtd0", "help; D", "$CMD", "settings delete x"],
];
const SAFE = [
  "help",
  "info",
  "performance",
  "kernel threads",
  "printenv",
  "md 0 10",
  "reset",
  "AT+CWMODE?",
  "df",
  "echo $?",
  "firmware",
  "model",
  "delay 5",
  "add 1 2",
  "flash read 0",
  "help erase",
  "cat factory.txt",
  "i2c read 0x50 dd",
  "print(a*b -1)",
];

function judgeInPieces(pieces: string[]) {
  const sent = new SentText();
  for (const piece of pieces) {
    if (sent.judge([piece], [])) return true;
    sent.record(new TextEncoder().encode(piece));
  }
  return false;
}

Deno.test("a risky command is caught in any letter case, however it is cut, before its line ends", async () => {
  const cuts = fc.array(fc.nat(30));
  await fc.assert(
    fc.property(
      fc.constantFrom(...RISKY),
      cuts,
      fc.boolean(),
      fc.constantFrom("\n", "\r", "\r\n"),
      (command, at, lower, eol) => {
        const text = `help${eol}${lower ? command.toLowerCase() : command}${eol}`;
        const edges = [0, ...at.sort((a, b) => a - b), text.length];
        assert.ok(
          judgeInPieces(edges.slice(1).map((end, index) => text.slice(edges[index], end))),
          text,
        );
      },
    ),
    { seed: 2, numRuns: 1500 },
  );
});

Deno.test("ordinary commands are not risky, one after another", () => {
  for (const eol of ["\n", "\r", "\r\n"]) {
    for (const command of SAFE) {
      assert.ok(!judgeInPieces([`status${eol}`, command + eol, eol]), command);
    }
  }
});

Deno.test("a harmless open line hides nothing, since the board may have dropped it", () => {
  assert.ok(judgeInPieces(["help ", "format\n"]));
});

Deno.test("blanks cannot push the start of a command out of sight", () => {
  assert.ok(judgeInPieces(["sf", " ".repeat(10_000), "update\n"]));
});
