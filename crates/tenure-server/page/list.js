// A list of links that has elements only for the rows in sight, and for the current one.

import { fill, h } from "./dom.js";

const OVERSCAN = 6;

/** @template {{key: string}} T */
export class VirtualList {
  #rows = h("ul", { "aria-label": "Objects" });
  element = h("div", { class: "scroller" }, this.#rows);
  /** @type {T[]} */
  #items = [];
  /** @type {Map<string, HTMLLIElement>} */
  #drawn = new Map();
  /** The index of the row that Tab stops at. */
  #current = 0;
  #scrollTop = 0;
  #address;
  #cells;

  /** @param {(item: T) => string} address @param {(item: T) => Node[]} cells */
  constructor(address, cells) {
    this.#address = address;
    this.#cells = cells;
    this.element.addEventListener("scroll", () => {
      if (this.element.isConnected) this.#scrollTop = this.element.scrollTop;
      this.#draw();
    });
    this.element.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** Shows other items. The current row stays the same object, wherever that now is. @param {T[]} items */
  show(items) {
    const key = this.#items[this.#current]?.key;
    const index = items.findIndex((item) => item.key === key);
    const isUntouched = this.#current === 0 && !this.hasFocus();
    if (!isUntouched)
      this.#current = index >= 0 ? index : Math.max(0, Math.min(this.#current, items.length - 1));
    this.#items = items;
    this.#draw(true);
  }

  rewind() {
    this.#current = this.#scrollTop = this.element.scrollTop = 0;
  }

  /** Returns to where the list was before it left the document. */
  resume() {
    this.element.scrollTop = this.#scrollTop;
    this.#draw();
    this.#link()?.focus({ preventScroll: true });
  }

  hasFocus() {
    return this.element.contains(document.activeElement);
  }

  /** Moves by some rows, or just enters the list if the focus is elsewhere. @param {number} rows */
  step(rows) {
    if (this.hasFocus()) this.#current = Math.max(0, Math.min(this.#current + rows, this.#items.length - 1));
    this.#draw();
    this.#link()?.focus({ preventScroll: true });
    this.#link()?.scrollIntoView({ block: "nearest" });
  }

  #link() {
    return this.#drawn.get(this.#items[this.#current]?.key)?.querySelector("a");
  }

  #rowHeight() {
    return parseFloat(getComputedStyle(this.element).getPropertyValue("--row"));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const page = Math.floor(this.element.clientHeight / this.#rowHeight());
    const rows = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[
      event.key
    ];
    if (rows === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.step(rows);
  }

  /** @param {T} item */
  #make(item) {
    const focus = () => {
      this.#current = this.#items.findIndex((other) => other.key === item.key);
      for (const link of this.#rows.querySelectorAll("a")) link.tabIndex = link === this.#link() ? 0 : -1;
    };
    return h("li", {}, h("a", { class: "row", href: this.#address(item), focus }));
  }

  /** @param {boolean} refill Whether the rows that are already drawn may have changed. */
  #draw(refill = false) {
    if (!this.element.isConnected) return;
    const [height, total, hadFocus] = [this.#rowHeight(), this.#items.length, this.hasFocus()];
    this.#rows.style.height = `${total * height}px`;
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / height) - OVERSCAN);
    const end = Math.min(total, Math.ceil((scrollTop + clientHeight) / height) + OVERSCAN);
    const indices = new Set(Array.from({ length: end - first }, (_, offset) => first + offset));
    if (total > 0) indices.add(this.#current);

    const before = this.#drawn;
    this.#drawn = new Map();
    for (const index of [...indices].sort((a, b) => a - b)) {
      const item = this.#items[index];
      const row = before.get(item.key) ?? this.#make(item);
      const link = /** @type {HTMLElement} */ (row.firstElementChild);
      if (!before.delete(item.key) || refill) fill(link, this.#cells(item));
      link.tabIndex = index === this.#current ? 0 : -1;
      row.style.top = `${index * height}px`;
      row.ariaPosInSet = `${index + 1}`;
      row.ariaSetSize = `${total}`;
      this.#drawn.set(item.key, row);
    }
    for (const row of before.values()) row.remove();
    [...this.#drawn.values()].forEach((row, place) => {
      const occupant = this.#rows.children.item(place);
      if (occupant !== row) this.#rows.insertBefore(row, occupant);
    });
    if (hadFocus && !this.hasFocus()) this.#link()?.focus({ preventScroll: true });
  }
}
