/// <reference lib="dom" />
import { element, oncePerFrame, setChildren } from "../dom.ts";
import { firstIndex } from "../sorted.ts";

export interface ListSource {
  count(): number;
  /** Rises with the index, and stays with a row when rows before it leave. */
  keyAt(index: number): number;
  /** Changes when the row must be drawn again. */
  versionAt(index: number): number;
  render(index: number): HTMLElement;
}

interface Drawn {
  key: number;
  version: number;
  node: HTMLElement;
}

/** A row, and how far below the top of the view it should stand. */
interface Anchor {
  key: number;
  offset: number;
}

const SPARE_ROWS = 12;

/**
 * Draws only the rows in view. Those outside count as one line high, and those inside take the
 * height they need; the row at the top is then put back where it stood, so nothing jumps.
 */
export class VirtualList {
  /** Asks for a draw in the next frame. */
  readonly update = oncePerFrame(() => this.#draw());
  /** Stands after the last row. */
  readonly tail = element("div", "tail");
  #following = true;
  #drawn: Drawn[] = [];
  #wanted?: Anchor;
  #stale = false;
  #lastScrollTop = 0;
  readonly #scroller: HTMLElement;
  readonly #before = element("div", "");
  readonly #rows = element("div", "rows");
  readonly #after = element("div", "");
  readonly #source: ListSource;
  readonly #onFollow: () => void;

  constructor(scroller: HTMLElement, source: ListSource, onFollow: () => void) {
    this.#scroller = scroller;
    this.#source = source;
    this.#onFollow = onFollow;
    scroller.append(this.#before, this.#rows, this.#after, this.tail);
    scroller.addEventListener("scroll", () => this.#onScroll());
    // A fast stream would undo the first step of a scroll before it is reported.
    scroller.addEventListener("wheel", ({ deltaY }) => deltaY < 0 && this.#leaveEnd(), {
      passive: true,
    });
    scroller.addEventListener("keydown", (event) => this.#onKey(event));
    new ResizeObserver(this.update).observe(scroller);
  }

  get following(): boolean {
    return this.#following;
  }

  set following(following: boolean) {
    if (following === this.#following) return;
    this.#following = following;
    this.#onFollow();
    this.update();
  }

  /** Draws every row anew, for when the way they look has changed. */
  redraw(): void {
    this.#stale = true;
    this.update();
  }

  /** Brings a row into view, a third of the way down unless told. */
  reveal(key: number, offset: number = this.#scroller.clientHeight / 3): void {
    this.following = false;
    this.#wanted = { key, offset };
    this.update();
  }

  /** The key of the row at the top of the view. */
  topKey(): number | undefined {
    return this.#anchorInView()?.key;
  }

  #leaveEnd(): void {
    if (this.#scroller.scrollTop > 0) this.following = false;
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key === "ArrowUp" || event.key === "PageUp") this.#leaveEnd();
    else if (event.key === "Home") this.reveal(-1, 0);
    else if (event.key === "End") this.following = true;
    if (event.key === "Home" || event.key === "End") event.preventDefault();
  }

  #onScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const moved = scrollTop - this.#lastScrollTop;
    if (Math.abs(moved) < 1) return;
    this.#lastScrollTop = scrollTop;
    const atEnd = scrollHeight - scrollTop - clientHeight < 4;
    // Moving up and still being at the end is the browser's doing: the content has shrunk.
    if (moved > 0 ? atEnd : !atEnd) this.following = atEnd;
    this.update();
  }

  #anchorInView(): Anchor | undefined {
    const { top } = this.#scroller.getBoundingClientRect();
    const row = this.#drawn.find(({ node }) => node.getBoundingClientRect().bottom > top);
    const offset = row ? row.node.getBoundingClientRect().top - top : Infinity;
    return row && offset < this.#scroller.clientHeight ? { key: row.key, offset } : undefined;
  }

  #draw(): void {
    const scroller = this.#scroller;
    const source = this.#source;
    if (scroller.clientHeight === 0) return;
    const lineHeight = parseFloat(getComputedStyle(scroller).lineHeight);
    const count = source.count();
    const inView = Math.ceil(scroller.clientHeight / lineHeight);
    const anchor = this.#following ? undefined : this.#wanted ?? this.#anchorInView();
    this.#wanted = undefined;

    let index = count;
    if (anchor) index = firstIndex(count, (at) => source.keyAt(at) >= anchor.key);
    else if (!this.#following) index = Math.floor(scroller.scrollTop / lineHeight);
    index = Math.max(0, Math.min(index, count - 1));
    const offset = anchor?.offset ?? 0;
    const top = Math.min(index - Math.ceil(Math.max(0, offset) / lineHeight), count - inView);
    const start = Math.max(0, top - (this.#following ? 0 : SPARE_ROWS));
    const end = Math.min(count, index + inView + SPARE_ROWS);
    this.#drawRows(start, end);
    this.#before.style.height = `${start * lineHeight}px`;
    this.#after.style.height = `${(count - end) * lineHeight}px`;

    if (this.#following) scroller.scrollTop = scroller.scrollHeight;
    else if (count > 0) {
      const row = this.#drawn[index - start].node.getBoundingClientRect();
      const drift = row.top - scroller.getBoundingClientRect().top - offset;
      if (Math.abs(drift) >= 1) scroller.scrollTop += drift;
    }
    this.#lastScrollTop = scroller.scrollTop;
  }

  #drawRows(start: number, end: number): void {
    const old = new Map(this.#drawn.map((row) => [row.key, row]));
    const focused = document.activeElement;
    const hadFocus = this.#rows.contains(focused);
    let refocus: HTMLElement | null = null;
    this.#drawn = [];
    for (let index = start; index < end; index++) {
      const key = this.#source.keyAt(index);
      const version = this.#source.versionAt(index);
      const before = old.get(key);
      const fresh = before?.version === version && !this.#stale;
      const node = fresh ? before.node : this.#source.render(index);
      if (hadFocus && before?.node.contains(focused)) {
        refocus = node.querySelector(`button.${focused!.classList[0]}`);
      }
      this.#drawn.push({ key, version, node });
    }
    this.#stale = false;
    setChildren(this.#rows, this.#drawn.map(({ node }) => node));
    if (hadFocus && !focused!.isConnected) {
      (refocus ?? this.#scroller).focus({ preventScroll: true });
    }
  }
}
