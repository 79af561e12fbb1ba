/// <reference lib="dom" />
import { byId, element } from "../dom.ts";

export interface Shortcut {
  key: string;
  label: string;
  run(): void;
}

/**
 * Binds `extra`, and the key that each control names in `aria-keyshortcuts`, and lists them all in
 * the help.
 */
export function bindKeys(extra: Shortcut[], selectAll: () => void): void {
  const shortcuts = [...document.querySelectorAll<HTMLElement>("[aria-keyshortcuts]")].map(
    (control): Shortcut => {
      const key = control.ariaKeyShortcuts!;
      const label = control.title;
      control.title = `${label} (${key})`;
      const run = (): void => {
        if (!control.checkVisibility()) return;
        if (control instanceof HTMLInputElement) control.select();
        else control.click();
      };
      return { key, label, run };
    },
  ).concat(extra);
  byId("key-list").append(
    ...shortcuts.map(({ key, label }) => element("li", "", element("kbd", "", key), label)),
  );

  // After a mouse click, Space and the arrows should act on the log and not on that button.
  byId("app").addEventListener("click", ({ detail, target }) => {
    if (detail === 0 || !(target as Element).closest("button:not([popovertarget])")) return;
    for (const view of ["log", "hex"]) byId(view).focus({ preventScroll: true });
  });

  addEventListener("keydown", (event) => {
    const target = event.target as HTMLElement;
    const isTyping = target.matches("input, textarea");
    if (event.key === "a" && event.ctrlKey !== event.metaKey && !event.altKey && !isTyping) {
      event.preventDefault();
      return selectAll();
    }
    // AltGr, which some layouts need for brackets, arrives as Ctrl with Alt.
    if (event.metaKey || event.ctrlKey !== event.altKey) return;
    if (event.key === "Escape" && document.querySelector(":popover-open")) return;
    if (target.matches("input[type=search], select") && event.key !== "Escape") return;
    if (event.key === " " && target.matches("button, input")) return;
    const shortcut = shortcuts.find(({ key }) => key === (event.key === " " ? "Space" : event.key));
    if (!shortcut) return;
    event.preventDefault();
    shortcut.run();
  });
}
