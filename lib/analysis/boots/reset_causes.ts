import type { BootFacts } from "./banners.ts";

const DEEP_SLEEP = "wake from deep sleep";

/** By the name that the ROM prints, because the numbers differ from chip to chip. */
const ESP32_NAMES: Record<string, string> = {
  "power-on": "POWERON_RESET POWERON",
  "software reset": "SW_RESET SW_CPU_RESET RTC_SW_SYS_RST RTC_SW_CPU_RST RTC_SW_SYS_RESET " +
    "RTC_SW_CPU_RESET SW_SYS_RESET LP_SW_HPSYS SW_CPU HP_SYS_HP_SW_RESET",
  [DEEP_SLEEP]: "DEEPSLEEP_RESET DEEPSLEEP DSLEEP SLEEP_WAKEUP PMU_SYS_PWR_DOWN_RESET",
  "watchdog": "OWDT_RESET TG0WDT_SYS_RESET TG1WDT_SYS_RESET RTCWDT_SYS_RESET TGWDT_CPU_RESET " +
    "RTCWDT_CPU_RESET RTCWDT_RTC_RESET TG0WDT_SYS_RST TG1WDT_SYS_RST RTCWDT_SYS_RST " +
    "TG0WDT_CPU_RST TG1WDT_CPU_RST RTCWDT_CPU_RST RTCWDT_RTC_RST SUPER_WDT_RST SUPER_WDT_RESET " +
    "TG0WDT_CPU_RESET TG1WDT_CPU_RESET TG0_WDT_HPSYS TG1_WDT_HPSYS LP_WDT_HPSYS TG0_WDT_CPU " +
    "TG1_WDT_CPU LP_WDT_CPU LP_WDT_SYS LP_SWDT_SYS HP_SYS_HP_WDT_RESET CHIP_LP_WDT_RESET",
  "brownout": "RTCWDT_BROWN_OUT_RESET BROWNOUT_RST BROWN_OUT_RST LP_BOD_SYS BROWN_OUT_RESET",
  "reset over USB": "USB_UART_CHIP_RESET USB_JTAG_CHIP_RESET USB_UART_HPSYS USB_JTAG_HPSYS " +
    "CHIP_USB_UART_RESET CHIP_USB_JTAG_RESET",
  "power or clock glitch": "GLITCH_RTC_RST GLITCH_RTC_RESET POWER_GLITCH_RESET",
  "reset by the other core": "EXT_CPU_RESET",
  "CPU lockup": "CPU_LOCKUP CPU_LOCKUP_RESET",
};

const ESP32_CAUSES = new Map(
  Object.entries(ESP32_NAMES).flatMap(([words, names]) =>
    names.split(" ").map((name) => [name, words])
  ),
);

const ESP8266_CAUSES: Record<number, string> = {
  1: "power-on",
  2: "reset pin, restart or wake-up",
  4: "hardware watchdog",
};

export function esp32Reset(code: string, name: string, mode: string): BootFacts {
  const words = ESP32_CAUSES.get(name);
  return {
    // A name that is not in the table is device text, so only its number is passed on.
    cause: words ? `${words} (${name})` : `reset code 0x${code}`,
    deepSleep: words ? words === DEEP_SLEEP : code === "5",
    downloadMode: mode.includes("DOWNLOAD"),
  };
}

export function esp8266Reset(code: number, mode: number): BootFacts {
  return {
    cause: `${ESP8266_CAUSES[code] ?? "reset"} (rst cause ${code})`,
    downloadMode: mode === 1,
    // A wake-up comes through the reset pin, so cause 2 does not rule it out.
    ...(code === 2 ? {} : { deepSleep: false }),
  };
}
