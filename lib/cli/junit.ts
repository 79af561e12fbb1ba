import { escapeLines } from "../common/text.ts";

export interface TestCase {
  name: string;
  ms: number;
  failed: boolean;
  /** The reply. */
  text: string;
}

/** XML has no way to write a control character, U+FFFE, U+FFFF or half a surrogate pair. */
function xml(text: string): string {
  return escapeLines(text.toWellFormed())
    .replace(/[\ufffe\uffff]/g, "\ufffd")
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** One test case for each script, in the form that CI servers read. */
export function junitReport(cases: readonly TestCase[]): string {
  const seconds = (ms: number): string => (ms / 1000).toFixed(3);
  const totals = `name="uartlens" tests="${cases.length}" ` +
    `failures="${cases.filter(({ failed }) => failed).length}" errors="0" ` +
    `time="${seconds(cases.reduce((sum, { ms }) => sum + ms, 0))}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals}>`,
    ...cases.flatMap(({ name, ms, failed, text }) => {
      const cause = /^step \d+ failed: .*|^×\d+ at step .*/m.exec(text)?.[0] ?? text.split("\n")[0];
      return [
        `    <testcase classname="uartlens" name="${xml(name)}" time="${seconds(ms)}">`,
        failed
          ? `      <failure message="${xml(cause)}">${xml(text)}</failure>`
          : `      <system-out>${xml(text)}</system-out>`,
        "    </testcase>",
      ];
    }),
    "  </testsuite>",
    "</testsuites>",
    "",
  ].join("\n");
}
