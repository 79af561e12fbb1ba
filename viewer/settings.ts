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
  const saved = new URLSearchParams(localStorage.getItem(STORAGE_KEY) ?? "");
  const values: Record<string, string> = {};
  const set = (name: Name, value: string): void => {
    values[name] = document.documentElement.dataset[name] = value;
  };
  for (const name of NAMES) {
    const { label, start, choices } = SETTINGS[name];
    set(name, Object.keys(choices).find((choice) => choice === saved.get(name)) ?? start);
    const group = element("div", "segments");
    group.role = "radiogroup";
    group.ariaLabel = label;
    for (const [value, caption] of Object.entries(choices)) {
      const input = element("input", "");
      Object.assign(input, { type: "radio", name, value, checked: value === values[name] });
      // Opening the settings by key should leave the keyboard in them.
      input.autofocus = name === NAMES[0] && input.checked;
      input.onchange = () => {
        set(name, value);
        localStorage.setItem(STORAGE_KEY, String(new URLSearchParams(values)));
        onChange();
      };
      group.append(element("label", "", input, caption));
    }
    form.append(element("span", "", label), group);
  }
  return values as Settings;
}
