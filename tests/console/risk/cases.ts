import { SentText } from "../../../lib/console/sent_text.ts";

export const PROMPTS: Record<string, string> = {
  "U-Boot": "=> ",
  Linux: "root@board:~# ",
  Zephyr: "uart:~$ ",
  "ESP-IDF": "esp32> ",
  MicroPython: ">>> ",
  "RT-Thread": "msh />",
};

export function asks(command: string, prompt = "", encoding?: string) {
  return new SentText(() => ({ prompt, encoding })).judge([`${command}\n`], []) !== undefined;
}

/** The commands of a file that are misjudged, at each console's own prompt or at none. */
export function misjudged(file: string, atPrompt: boolean) {
  const found = { missed: [] as string[], needless: [] as string[], harmful: 0, harmless: 0 };
  let prompt = "";
  for (const line of Deno.readTextFileSync(new URL(file, import.meta.url)).split(/\r?\n/)) {
    if (line[0] === "[" && atPrompt) prompt = PROMPTS[line.slice(1, -1)] ?? "";
    if (line[0] !== "!" && line[0] !== "=") continue;
    const isHarmful = line[0] === "!";
    found[isHarmful ? "harmful" : "harmless"]++;
    if (asks(line.slice(2), prompt) === isHarmful) continue;
    found[isHarmful ? "missed" : "needless"].push(line.slice(2));
  }
  return found;
}
