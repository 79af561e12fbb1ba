/// <reference lib="dom" />
import { firstIndex } from "../../lib/common/sorted.ts";
import { element, oncePerFrame, setChildren } from "../dom.ts";

export interface ListSource<Item> {
  count(): number;
  at(index: number): Item;
  idOf(item: Item): string | number;
  /** The order of the list, also for an item that has left it. */
  compare(a: Item, b: Item): number;
  /** Changes when the row must be drawn again. */
  versionAt(index: number): string | number;
  render(index: number): HTMLElement;
  /** For a list that is a window on a longer one. */
  beyond?: {
    /** About how many rows lie before the window, and after it. */
    rows(): [number, number];
    /** The rows from `start` up to `end` were drawn. */
    onDrawn(start: number, end: number): void;
    /** The view has left the window, and stands this share of the way through those rows. */
    seek(side: "before" | "after", share: number): void;
  };
}

export interface Drawn<Item> {
  item: Item;
  version: string | number;
  node: HTMLElement;
}

/** A row, and how far below the top of the view it should stand. */
interface Anchor<Item> {
  item: Item;
  offset: number;
}

const SPARE_ROWS = 12;
/** Browsers cut off an element at some millions of pixels. */
const MAX_PIXELS_BEYOND = 4_000_000;

/**
 * Draws only the rows in view. Those outside count as one line high, and those inside take the
 * height they need; the row at the top is then put back where it stood, so nothing jumps. The rows
 * in which a selection begins and ends stay in the page unseen, so that it outlasts scrolling.
 */
export class VirtualList<Item> {
  /** Asks for a draw in the next frame. */
  readonly update = oncePerFrame(() => this.#draw());
  /** Stands after the last row. */
  readonly tail = element("div", "tail");
  readonly scroller: HTMLElement;
  #following = true;
  #drawn: Drawn<Item>[] = [];
  #pinned: Drawn<Item>[] = [];
  #wanted?: Anchor<Item>;
  #stale = false;
  #lastScrollTop = 0;
  /** The pixels that stand for the rows beyond the window. */
  #beyond = [0, 0];
  #soughtAt?: number;
  readonly #before = element("div", "");
  readonly #rows = element("div", "rows");
  readonly #after = element("div", "");
  readonly #source: ListSource<Item>;
  readonly #onFollow: () => void;

  constructor(scroller: HTMLElement, source: ListSource<Item>, onFollow: () => void) {
    this.scroller = scroller;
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
    this.#wanted = undefined;
    this.#onFollow();
    this.update();
  }

  /** Draws every row anew, for when the way they look has changed. */
  redraw(): void {
    this.#stale = true;
    this.update();
  }

  /** Brings a row into view, a third of the way down unless told. */
  reveal(item: Item, offset: number = this.scroller.clientHeight / 3): void {
    this.following = false;
    this.#wanted = { item, offset };
    this.update();
  }

  /** The row at the top of the view, or the one that is about to be shown. */
  top(): Item | undefined {
    return (this.#wanted ?? this.#anchorInView())?.item;
  }

  /** The first and the last row that a selection touches. */
  endsOf(range: Range): [Drawn<Item>, Drawn<Item>] | undefined {
    const touched = [...this.#pinned, ...this.#drawn]
      .filter(({ node }) => range.intersectsNode(node))
      .sort((a, b) => this.#source.compare(a.item, b.item));
    return touched.length > 0 ? [touched[0], touched.at(-1)!] : undefined;
  }

  /** Whether the selection is the one that Ctrl+A makes. */
  get isAllSelected(): boolean {
    const { anchorNode, focusNode, isCollapsed } = getSelection()!;
    return !isCollapsed && anchorNode === this.scroller && focusNode === this.scroller;
  }

  selectAll(): void {
    getSelection()!.selectAllChildren(this.scroller);
  }

  #leaveEnd(): void {
    if (this.scroller.scrollTop > 0) this.following = false;
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key === "ArrowUp" || event.key === "PageUp") this.#leaveEnd();
    if (event.key !== "Home" && event.key !== "End") return;
    event.preventDefault();
    this.following = event.key === "End";
    if (this.#following) return;
    if (this.#source.beyond) this.#source.beyond.seek("before", 0);
    else if (this.#source.count() > 0) this.reveal(this.#source.at(0), 0);
  }

  #onScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    const moved = scrollTop - this.#lastScrollTop;
    if (Math.abs(moved) < 1) return;
    this.#lastScrollTop = scrollTop;
    const atEnd = scrollHeight - scrollTop - clientHeight < 4;
    // Moving up and still being at the end is the browser's doing: the content has shrunk.
    if (moved > 0 ? atEnd : !atEnd) this.following = atEnd;
    this.update();
  }

  #anchorInView(): Anchor<Item> | undefined {
    const { top } = this.scroller.getBoundingClientRect();
    const row = this.#drawn.find(({ node }) => node.getBoundingClientRect().bottom > top);
    const offset = row ? row.node.getBoundingClientRect().top - top : Infinity;
    return row && offset < this.scroller.clientHeight ? { item: row.item, offset } : undefined;
  }

  /** Asks for another window if the view has left this one, and says whether it has. */
  #seek(): boolean {
    const { scrollTop, scrollHeight } = this.scroller;
    const [before, after] = this.#beyond;
    const afterStart = scrollHeight - this.tail.offsetHeight - after;
    const side = scrollTop < before ? "before" : after > 0 && scrollTop > afterStart && "after";
    if (side && scrollTop !== this.#soughtAt) {
      const share = side === "before" ? scrollTop / before : (scrollTop - afterStart) / after;
      this.#soughtAt = scrollTop;
      this.#source.beyond!.seek(side, share);
    }
    return side !== false;
  }

  #draw(): void {
    const { scroller } = this;
    const source = this.#source;
    if (scroller.clientHeight === 0) return;
    const lineHeight = parseFloat(getComputedStyle(scroller).lineHeight);
    const count = source.count();
    const inView = Math.ceil(scroller.clientHeight / lineHeight);
    const anchor = this.#following ? undefined : this.#wanted ?? this.#anchorInView();
    if (!this.#following && !anchor && count > 0 && this.#seek()) return;
    this.#wanted = this.#soughtAt = undefined;

    let index = count;
    if (anchor) index = firstIndex(count, (at) => source.compare(source.at(at), anchor.item) >= 0);
    else if (!this.#following) {
      index = Math.floor((scroller.scrollTop - this.#beyond[0]) / lineHeight);
    }
    index = Math.max(0, Math.min(index, count - 1));
    const offset = anchor?.offset ?? 0;
    const top = Math.min(index - Math.ceil(Math.max(0, offset) / lineHeight), count - inView);
    const start = Math.max(0, top - (this.#following ? 0 : SPARE_ROWS));
    const end = Math.min(count, index + inView + SPARE_ROWS);
    this.#drawRows(start, end);
    const [before, after] = count > 0 && source.beyond?.rows() || [0, 0];
    const pixels = Math.min(lineHeight, MAX_PIXELS_BEYOND / (before + after));
    this.#beyond = [before, this.#following ? 0 : after].map((rows) => Math.round(rows * pixels));
    this.#before.style.height = `${this.#beyond[0] + start * lineHeight}px`;
    this.#after.style.height = `${this.#beyond[1] + (count - end) * lineHeight}px`;

    if (this.#following) scroller.scrollTop = scroller.scrollHeight;
    else if (count > 0) {
      const row = this.#drawn[index - start].node.getBoundingClientRect();
      const drift = row.top - scroller.getBoundingClientRect().top - offset;
      if (Math.abs(drift) >= 1) scroller.scrollTop += drift;
    }
    this.#lastScrollTop = scroller.scrollTop;
    source.beyond?.onDrawn(start, end);
  }

  #drawRows(start: number, end: number): void {
    const source = this.#source;
    const all = [...this.#pinned, ...this.#drawn];
    const old = new Map(all.map((row) => [source.idOf(row.item), row]));
    const { anchorNode, focusNode, type } = getSelection()!;
    // A mere caret counts too: a click with Shift extends the selection from there.
    const selected = this.#stale
      ? []
      : all.filter(({ node }) => node.contains(anchorNode) || node.contains(focusNode));
    const focused = document.activeElement;
    const hadFocus = this.#rows.contains(focused);
    let refocus: HTMLElement | null = null;
    this.#drawn = [];
    for (let index = start; index < end; index++) {
      const item = source.at(index);
      const version = source.versionAt(index);
      const before = old.get(source.idOf(item));
      const stays = before && !this.#stale &&
        (before.version === version || type === "Range" && selected.includes(before));
      const row = stays ? before : { item, version, node: source.render(index) };
      if (hadFocus && before?.node.contains(focused)) {
        refocus = row.node.querySelector(`button.${focused!.classList[0]}`);
      }
      this.#drawn.push(row);
    }
    this.#stale = false;
    const [first, last] = [this.#drawn[0], this.#drawn.at(-1)];
    const above = selected.filter(({ item }) => first && source.compare(item, first.item) < 0);
    const below = selected.filter(({ item }) => last && source.compare(item, last.item) > 0);
    this.#pinned = [...above, ...below].sort((a, b) => source.compare(a.item, b.item));
    const rows = this.#pinned.toSpliced(above.length, 0, ...this.#drawn);
    for (const row of rows) row.node.classList.toggle("pinned", this.#pinned.includes(row));
    setChildren(this.#rows, rows.map(({ node }) => node));
    if (hadFocus && !focused!.isConnected) {
      (refocus ?? this.scroller).focus({ preventScroll: true });
    }
  }
}
