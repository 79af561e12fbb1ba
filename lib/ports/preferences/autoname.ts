import { blockOf, linesAt } from "../../log/line_block.ts";
import { LineMatcher } from "../../log/query/line_matcher.ts";
import { messageOf } from "../../common/errors.ts";
import type { Settings } from "../../config/settings.ts";
import type { Board } from "../board.ts";

/** Names a board once, by the first rule that its log fits and whose name is free. */
export function autoname(
  board: Board,
  rules: Settings["autonames"],
  isFree: (name: string) => boolean,
): void {
  const matchers = rules.map(({ name, pattern }) => ({
    name,
    matcher: new LineMatcher([pattern]),
  }));
  const unsubscribe = board.log.subscribe(({ batch }) => {
    if (board.alias) return unsubscribe();
    if (!batch || batch.marker) return;
    const block = blockOf(batch);
    try {
      const [first] = matchers.filter(({ name }) => isFree(name))
        .flatMap(({ name, matcher }) =>
          linesAt(block, [...matcher.scan(block)].flat().slice(0, 1)).map(({ number }) => ({
            name,
            number,
          }))
        )
        .sort((a, b) => a.number - b.number);
      if (first) board.prefer({ alias: first.name });
    } catch (error) {
      unsubscribe();
      console.error(`uartlens: SERIAL_AUTONAME is off for ${board.label}: ${messageOf(error)}`);
    }
  });
}
