/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

export type Child = Node | string | undefined | false;

/** Strings become text nodes. Nothing in the page parses HTML, so device text stays text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) if (child) node.append(child);
  return node;
}

export function button(
  className: string,
  title: string,
  onClick: () => void,
  ...children: Child[]
): HTMLButtonElement {
  const node = element("button", className, ...children);
  if (title) node.title = title;
  node.onclick = onClick;
  return node;
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** Leaves equal text alone, which spares a layout and keeps a selection. */
export function setText(node: Element, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

export function setPressed(node: Element, pressed: boolean): void {
  if (node.ariaPressed !== String(pressed)) node.ariaPressed = String(pressed);
}

/** Makes `nodes` the children without moving those that stay, so that they keep the focus. */
export function setChildren(parent: Element, nodes: Element[]): void {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

/** Returns a function that asks for `draw` in the next frame, once however often it is called. */
export function oncePerFrame(draw: () => void): () => void {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      draw();
    });
  };
}
