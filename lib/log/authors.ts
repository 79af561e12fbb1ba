import { AsyncLocalStorage } from "node:async_hooks";
import { withAuthor } from "../analysis/line.ts";

/** Whose write is under way. */
export interface Author {
  readonly author: string;
  /** Where there is only one who could have written, its markers need not say so. */
  readonly isOnlyAuthor: boolean;
}

const current = new AsyncLocalStorage<Author>();

/** The markers of the writes that `work` makes, now or later, name this author. */
export function writeAs<Value>(author: Author, work: () => Value): Value {
  return current.run(author, work);
}

/** A text that ends like an author's name gets the true one, so that it cannot pass for another's. */
export function signed(note: string): string {
  const writer = current.getStore();
  const isNamed = writer && (!writer.isOnlyAuthor || /\(by [^()]*\)\s*$/.test(note));
  return isNamed ? withAuthor(note, writer.author) : note;
}
