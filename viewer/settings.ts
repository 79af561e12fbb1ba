/// <reference lib="dom" />
import { element } from "./dom.ts";

const ON_OFF = { on: "On", off: "Off" };
const STORAGE_KEY = "uartlens.settings";

/** Each setting is also a `data-` attribute of the page, which is all that most of them need. */
const SETTINGS = {
  theme: {
    label: "Theme",
    start: "auto",
    choices: { auto: "System", light: "Light", dark: "Dark" },
  },
  colour: {
    label: "Colour strength",
    start: "normal",
    choices: { off: "Off", min: "Min", normal: "Normal", vivid: "Vivid" },
  },
  ansi: { label: "ANSI colour", start: "on", choices: ON_OFF },
  semantic: { label: "Semantic colour", start: "on", choices: ON_OFF },
  json: {
    label: "JSON",
    start: "inline",
    choices: { inline: "Inline", folded: "Folded", expanded: "Expanded" },
  },
  fold: {
    label: "Fold repeats",
    start: "exact",
    choices: { off: "Off", exact: "Exact", similar: "Similar" },
  },
  time: {
    label: "Timestamps",
    start: "clock",
    choices: { off: "Off", clock: "Clock", delta: "Delta" },
  },
  wrap: { label: "Wrap lines", start: "on", choices: ON_OFF },
  spacing: {
    label: "Line spacing",
    start: "normal",
    choices: { tight: "Tight", normal: "Normal", roomy: "Roomy" },
  },
  font: {
    label: "Font size",
    start: "12",
    choices: { "11": "11", "12": "12", "13": "13", "14": "14", "16": "16", "18": "18" },
  },
};

type Name = keyof typeof SETTINGS;
export type Settings = { [Key in Name]: keyof typeof SETTINGS[Key]["choices"] };

const NAMES = Object.keys(SETTINGS) as Name[];

/** Builds the form, and returns the settings that it keeps up to date. */
export function mountSettings(form: HTMLElement, onChange: () => void): Settings {
  const values: Record<string, string> = {};
  const saved = (): URLSearchParams => new URLSearchParams(localStorage.getItem(STORAGE_KEY) ?? "");
  const load = (): void => {
    for (const name of NAMES) {
      const { choices, start } = SETTINGS[name];
      const value = Object.keys(choices).find((choice) => choice === saved().get(name)) ?? start;
      values[name] = document.documentElement.dataset[name] = value;
    }
    for (const input of form.querySelectorAll("input")) {
      input.checked = input.value === values[input.name];
      // Opening the settings by key should leave the keyboard in them.
      input.autofocus = input.name === NAMES[0] && input.checked;
    }
  };
  for (const name of NAMES) {
    const { label, choices } = SETTINGS[name];
    const group = element("div", "segments");
    group.role = "radiogroup";
    group.ariaLabel = label;
    for (const [value, caption] of Object.entries(choices)) {
      const input = Object.assign(element("input", ""), { type: "radio", name, value });
      input.onchange = () => {
        const changed = saved();
        changed.set(name, value);
        localStorage.setItem(STORAGE_KEY, String(changed));
        load();
        onChange();
      };
      group.append(element("label", "", input, caption));
    }
    form.append(element("span", "", label), group);
  }
  load();
  // Another tab has changed one.
  addEventListener("storage", ({ key }) => {
    if (key !== STORAGE_KEY) return;
    load();
    onChange();
  });
  return values as Settings;
}
