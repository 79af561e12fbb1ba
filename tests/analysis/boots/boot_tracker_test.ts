import assert from "node:assert/strict";
import { describeBootLoop } from "../../../lib/analysis/timeline.ts";
import { crashText } from "../../support/crash_samples.ts";
import { espBoot, FedTimeline } from "../fed_timeline.ts";

const U_BOOT = "U-Boot 2024.04 (May 02 2024 - 10:00:00 +0000)";
const LINUX = "[    0.000000] Booting Linux on physical CPU 0x0\n" +
  "[    0.000000] Linux version 6.6.20 (dev@host) #1 SMP";
const MICROPYTHON = "MicroPython v1.24.0 on 2024-10-25; Demo with RP2040";
const ZEPHYR = "*** Booting Zephyr OS build v4.1.0 ***";

const ONE_BOOT = {
  "ESP32": espBoot(),
  "ESP32 with only its reason line": "rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)",
  "ESP32-C3": "ESP-ROM:esp32c3-api1-20210207\nBuild:Feb  7 2021\n" +
    "rst:0x15 (USB_UART_CHIP_RESET),boot:0xc (SPI_FAST_FLASH_BOOT)",
  "ESP8266": " ets Jan  8 2013,rst cause:2, boot mode:(3,6)",
  "Zephyr": ZEPHYR,
  "Zephyr on an ESP32": espBoot() + ZEPHYR,
  "old Zephyr": "***** Booting Zephyr OS version 2.1.99 *****",
  "nRF Connect behind MCUboot": "*** Booting MCUboot v2.1.0-dev ***\n" +
    "*** Using Zephyr OS v3.7.99-5e6f ***\nI: Jumping to the first image slot\n" +
    "\ufffd*** Booting nRF Connect SDK v2.9.0-1a2b3c4d ***\n*** Using Zephyr OS v3.7.99-5e6f ***",
  "Zephyr behind an old MCUboot": `${ZEPHYR}\nI: Jumping to the first image slot\n${ZEPHYR}`,
  "MCUboot with its banner off":
    `I: Starting bootloader\nI: Jumping to the first image slot\n${ZEPHYR}`,
  "MCUboot that only says that it jumps": `I: Jumping to the first image slot\n${ZEPHYR}`,
  "Nordic's first loader, MCUboot and Zephyr":
    `${ZEPHYR}\nAttempting to boot slot 0.\n*** Booting MCUboot v2.1.0 ***\n${ZEPHYR}`,
  "a chip with two SPLs": "U-Boot SPL 2024.04 (May 02 2024)\nStarting ATF on ARM64 core...\n" +
    `U-Boot SPL 2024.04 (May 02 2024)\n${U_BOOT}`,
  "MicroPython": MICROPYTHON,
  "MicroPython's soft reboot": `MPY: soft reboot\n${MICROPYTHON}`,
  "U-Boot": U_BOOT,
  "SPL, Trusted Firmware, U-Boot and Linux": "U-Boot TPL 2024.04 (May 02 2024)\n" +
    `U-Boot SPL 2024.04 (May 02 2024)\nNOTICE:  BL31: v2.10\n${U_BOOT}\n${LINUX}`,
};

for (const [name, text] of Object.entries(ONE_BOOT)) {
  Deno.test(`${name}: each boot counts once, from its first banner`, () => {
    const timeline = new FedTimeline().print("old").print(text).print("running").print(text);
    assert.deepEqual(timeline.boots.map((boot) => boot.number), [1, 2]);
    assert.equal(timeline.boots[0].line, 2);
    assert.equal(timeline.eventTypes.filter((type) => type === "boot").length, 2);
  });
}

Deno.test("A hard reset after a soft reboot is a boot, and so is the reverse", () => {
  const timeline = new FedTimeline().print("MPY: soft reboot").print(espBoot());
  assert.equal(timeline.print("MPY: soft reboot").boots.length, 3);
});

Deno.test("A stage that comes much later is a boot, unless a prompt may have held it up", () => {
  const count = (first, second) =>
    new FedTimeline().print(first).wait(600_000).print(second).boots.length;
  assert.equal(
    count("ESP-ROM:esp32s3-20210327", "I (27) boot: ESP-IDF v5 2nd stage bootloader"),
    2,
  );
  assert.equal(count(U_BOOT, LINUX), 1);
});

Deno.test("Lines that quote a banner, and CircuitPython's way into its prompt, are no boots", () => {
  const texts = [
    "*** Booting sensor 2 of 3 ***",
    `ver=${U_BOOT}`,
    `ota: the loader is ${U_BOOT}`,
    "Press any key to enter the REPL. Use CTRL-D to reload.\n\n" +
    "Adafruit CircuitPython 9.1.2 on 2024-08-22; Demo with rp2040",
  ];
  for (const text of texts) assert.deepEqual(new FedTimeline().print(text).boots, [], text);
});

Deno.test("A dump with no ELF hash takes the one that its own boot printed", () => {
  const dump = crashText("ESP32 abort");
  const { crashes } = new FedTimeline().print(espBoot())
    .print("I (210) app_init: ELF file SHA256:  7c1e09ab5...").print(dump)
    .print(espBoot()).print(dump);
  assert.deepEqual(crashes.map((crash) => crash.elfHash), ["7c1e09ab5", undefined]);
});

Deno.test("Reset causes are said in words, and an unknown name is not repeated", () => {
  const causeOf = (text) => new FedTimeline().print(text).boots[0].cause;
  assert.equal(causeOf(espBoot("0x1 (POWERON_RESET)")), "power-on (POWERON_RESET)");
  assert.equal(causeOf(espBoot("0x8 (TG1WDT_SYS_RESET)")), "watchdog (TG1WDT_SYS_RESET)");
  assert.equal(causeOf(espBoot("0x2a (OBEY_ME)")), "reset code 0x2a");
  assert.match(causeOf(" ets Jan  8 2013,rst cause 4, boot mode:(3,7)"), /^hardware watchdog/);
});

Deno.test("Download mode is recognised", () => {
  const texts = [
    "rst:0x1 (POWERON_RESET),boot:0x3 (DOWNLOAD_BOOT(UART0/UART1))\nwaiting for download",
    "waiting for download",
    " ets Jan  8 2013,rst cause:2, boot mode:(1,7)",
  ];
  for (const text of texts) {
    assert.deepEqual(new FedTimeline().print(text).boots.map((boot) => boot.downloadMode), [true]);
  }
});

Deno.test("A reset by the host begins one boot, once the board prints", () => {
  const timeline = new FedTimeline().print(espBoot()).mark("[RST] rts").print("");
  assert.equal(timeline.boots.length, 1);
  timeline.print("demo-fw 1.0").mark("[RST] rts").print(
    `garbage\n${espBoot("0x1 (POWERON_RESET)")}`,
  );
  assert.deepEqual(timeline.boots.slice(1).map(({ line, cause }) => [line, cause]), [
    [7, "reset by the host"],
    [9, "reset by the host, seen as power-on (POWERON_RESET)"],
  ]);
});

Deno.test("A banner long after a reset that showed none is another boot", () => {
  const timeline = new FedTimeline().mark("[RST] rts").print("tick").wait(60_000).print(ZEPHYR);
  assert.equal(timeline.boots.length, 2);
});

Deno.test("A boot goes on across a USB reconnect, but not across a fatal crash", () => {
  const timeline = new FedTimeline().print("ESP-ROM:esp32s3-20210327").mark("[GAP] unplugged")
    .print("I (27) boot: ESP-IDF v5.2.1 2nd stage bootloader");
  assert.deepEqual(timeline.eventTypes, ["boot", "stage"]);
  timeline.print(crashText("Zephyr bus fault")).print(ZEPHYR);
  assert.equal(timeline.boots[1].cause, "restart after a crash");
});

Deno.test("A banner that a command prints is no boot, and the next real one is", () => {
  for (const [command, banner] of [["version", U_BOOT], ["dmesg", LINUX], ["\\x02", MICROPYTHON]]) {
    const timeline = new FedTimeline().print(banner).mark(`[TX] ${command}`).print(banner);
    assert.equal(timeline.boots.length, 1, command);
    assert.equal(timeline.print(banner).boots.length, 2, command);
  }
});

Deno.test("MicroPython's greeting after a program has stopped is no boot", () => {
  const interrupt =
    'Traceback (most recent call last):\n  File "main.py", line 3\nKeyboardInterrupt:';
  for (const ending of [interrupt, crashText("MicroPython traceback")]) {
    assert.deepEqual(new FedTimeline().print(ending).print(MICROPYTHON).boots, []);
  }
});

function booted(times, everyMs, boot) {
  const timeline = new FedTimeline();
  for (let count = 0; count < times; count++) boot(timeline.wait(everyMs));
  return timeline;
}

Deno.test("Quick unasked boots are a loop until the board stays up", () => {
  const { boots, now } = booted(5, 2000, (timeline) => timeline.print(espBoot()));
  assert.equal(
    describeBootLoop(boots, now),
    "boot loop: 5 boots in a row (1 to 5), one every 2.0 s, last cause: software reset (SW_CPU_RESET)",
  );
  assert.equal(describeBootLoop(boots, now + 600_000), undefined);
  assert.equal(describeBootLoop(boots.slice(0, 2), now), undefined);
});

Deno.test("A loop that a reset ended is only history", () => {
  const { boots, now } = booted(4, 500, (timeline) => timeline.print(ZEPHYR))
    .mark("[RST] dtr").print(ZEPHYR);
  assert.equal(describeBootLoop(boots, now), undefined);
  assert.match(describeBootLoop(boots), /^boot loop \(over\): 4 boots/);
});

Deno.test("Deep sleep, resets by the host, reboot commands and rare boots are no loop", () => {
  const timelines = [
    booted(9, 1000, (timeline) => timeline.print(espBoot("0x5 (DEEPSLEEP_RESET)"))),
    booted(9, 1000, (timeline) => timeline.print(ZEPHYR).print("Entering system off")),
    booted(9, 1000, (timeline) => timeline.mark("[RST] rts").print(espBoot())),
    booted(9, 1000, (timeline) => timeline.mark("[TX] kernel reboot cold").print(ZEPHYR)),
    booted(9, 3_600_000, (timeline) => timeline.print(espBoot())),
  ];
  for (const { boots, crashes } of timelines) {
    assert.deepEqual([boots.length, crashes.length, describeBootLoop(boots)], [9, 0, undefined]);
  }
});
