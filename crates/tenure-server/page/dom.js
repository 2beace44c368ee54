// Making and replacing elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | (() => void)>} Attributes */

/** Control characters, and those that reorder the text around them. */
const DECEPTIVE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

/** @param {Child[]} children */
function nodes(children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(2)) {
    if (typeof child === "string")
      fragment.append(child.replace(DECEPTIVE, (it) => `\\u{${it.charCodeAt(0).toString(16)}}`));
    else if (child) fragment.append(child);
  }
  return fragment;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens to the event of that name.
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? "" : `${value}`);
  }
  element.append(nodes(children));
  return element;
}

/** @type {<T extends keyof HTMLElementTagNameMap>(tag: T, attributes?: Attributes, ...children: Child[]) => HTMLElementTagNameMap[T]} */
export const h = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {ParentNode} root */
function keyed(root) {
  const elements = /** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll("[data-key]"));
  return new Map([...elements].map((element) => [element.dataset.key, element]));
}

/**
 * Replaces an element's children, unless they would be the same. A new element keeps the focus, scroll
 * position and open state of the old element with the same `data-key`. If the focused element has no
 * replacement, the focus moves to the nearest ancestor that can take it.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const fresh = nodes(children);
  const successors = keyed(fresh);
  const kept = [...keyed(parent)].map(([key, old]) => {
    const next = successors.get(key);
    if (old instanceof HTMLDetailsElement) next?.toggleAttribute("open", old.open);
    return { next, focused: old === document.activeElement, left: old.scrollLeft, top: old.scrollTop };
  });
  const before = parent.childNodes;
  const isSame =
    before.length === fresh.childNodes.length &&
    [...fresh.childNodes].every((node, index) => node.isEqualNode(before[index]));
  if (isSame) return;
  const hadFocus = parent !== document.activeElement && parent.contains(document.activeElement);
  parent.replaceChildren(fresh);
  for (const { next, focused, left, top } of kept) {
    if (left || top) next?.scrollTo(left, top);
    if (focused) next?.focus({ preventScroll: true });
  }
  if (hadFocus && !parent.contains(document.activeElement))
    /** @type {HTMLElement | null} */ (parent.closest("[tabindex]"))?.focus({ preventScroll: true });
}
