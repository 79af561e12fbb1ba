import type { Page } from "../../support/browser.ts";

const LIMIT_MS = 60_000;

/**
 * Resolves with the page's time once a frame is painted in which an element's text matches. It looks
 * in every frame, where Playwright's own waits slow down to twice a second.
 */
export function shown(page: Page, selector: string, pattern: string) {
  return page.evaluate(`new Promise((resolve, reject) => {
    const [selector, pattern] = [${JSON.stringify(selector)}, ${new RegExp(pattern)}];
    setTimeout(() => reject(new Error(selector + " never showed " + pattern)), ${LIMIT_MS});
    requestAnimationFrame(function look() {
      const node = document.querySelector(selector);
      if (node && pattern.test(node.textContent)) setTimeout(() => resolve(performance.now()));
      else requestAnimationFrame(look);
    });
  })`) as Promise<number>;
}
