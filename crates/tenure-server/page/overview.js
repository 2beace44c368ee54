// The overview: counts, filters, and every declared object with the worst first.

import { fill, h } from "./dom.js";
import { VirtualList } from "./list.js";
import { badge, gaps, look, quiet, writer } from "./parts.js";
import { addressOf, overviewAddress } from "./route.js";
import { select, STATES, VERDICTS } from "./rows.js";
import { store } from "./store.js";
import { count, declarer, nameOf, number } from "./words.js";

/** @typedef {import("./route.js").Filters} Filters */
/** @typedef {import("./rows.js").Entry} Entry */

const COLUMNS = ["Object", "Namespace", "Drift", "Health", "Latest writer", "Declared by"];

/** @param {Entry} entry */
function cells({ row }) {
  const { health, by, declaredBy } = row;
  const source = declaredBy && declarer(declaredBy);
  return [
    h("span", { title: nameOf(row) }, quiet(row.kind), " ", h("b", {}, row.name)),
    h("span", { title: row.namespace }, row.namespace),
    h("span", {}, badge(row.verdict), row.fields > 0 && quiet(" ", count(row.fields, "field"))),
    h(
      "span",
      { title: health?.reason },
      health && badge(health.state),
      health?.state !== "healthy" && quiet(" ", health?.reason),
    ),
    h("span", {}, by && writer(by)),
    h("span", { class: "quiet", title: source }, source),
  ];
}

/** It outlives visits to other views, so that going back finds the list as it was left. */
export class OverviewView {
  /** @type {Filters} */
  #filters = {};
  #gaps = h("div");
  #counts = h("div", { class: "counts" });
  /** @type {HTMLInputElement} */
  #search = h("input", {
    type: "search",
    placeholder: "Search names, writers and reasons",
    "aria-label": "Search",
    spellcheck: "false",
    input: () => this.#narrow({ q: this.#search.value }),
  });
  #menus = {
    namespace: h("select", { "aria-label": "Namespace", change: () => this.#choose("namespace") }),
    kind: h("select", { "aria-label": "Kind", change: () => this.#choose("kind") }),
  };
  #tally = h("div", { class: "tally" });
  #empty = h("p", { class: "empty" });
  #list = new VirtualList((/** @type {Entry} */ entry) => addressOf(entry.row), cells);
  #wasLeft = false;
  element = h(
    "div",
    { class: "overview" },
    h("h1", { class: "unshown" }, "Overview"),
    this.#gaps,
    this.#counts,
    h("div", { class: "filters", role: "search" }, this.#search, Object.values(this.#menus), this.#tally),
    h(
      "div",
      { class: "table" },
      h(
        "div",
        { class: "row head", "aria-hidden": "true" },
        COLUMNS.map((name) => h("span", {}, name)),
      ),
      this.#empty,
      this.#list.element,
    ),
  );

  constructor() {
    this.#search.addEventListener("keydown", (event) => {
      if (event.isComposing || !["ArrowDown", "Enter"].includes(event.key)) return;
      event.preventDefault();
      this.step(0);
    });
  }

  get address() {
    return overviewAddress(this.#filters);
  }

  /** Call this once the element is in the document. @param {Filters} filters @param {AbortSignal} signal */
  open(filters, signal) {
    if (overviewAddress(filters) !== this.address) this.#list.rewind();
    this.#filters = filters;
    this.#search.value = filters.q ?? "";
    store.addEventListener("change", () => this.#render(), { signal });
    this.#render();
    if (this.#wasLeft) this.#list.resume();
    this.#wasLeft = true;
  }

  search() {
    this.#search.focus();
    this.#search.select();
  }

  /** @param {number} rows */
  step(rows) {
    this.#list.step(rows);
  }

  clear() {
    this.#search.value = "";
    this.#filters = {};
    this.#narrow({});
  }

  /** @param {"namespace" | "kind"} name */
  #choose(name) {
    this.#narrow({ [name]: this.#menus[name].value });
  }

  /** @param {Filters} change */
  #narrow(change) {
    // Back undoes a search as a whole, not letter by letter.
    const isTyping = change.q !== undefined && Boolean(this.#filters.q);
    this.#filters = { ...this.#filters, ...change };
    if (location.hash !== this.address)
      history[isTyping ? "replaceState" : "pushState"](null, "", this.address);
    this.#list.rewind();
    this.#render();
  }

  #render() {
    const { entries, heading } = store;
    if (!heading) return;
    const { matches, counts } = select(entries, this.#filters);
    const { declaredBy } = this.#filters;
    const isFiltered = this.address !== overviewAddress({});
    fill(this.#gaps, gaps(heading));
    fill(
      this.#counts,
      this.#tiles("verdict", "Drift", VERDICTS, counts.verdict),
      this.#tiles("health", "Health", STATES, counts.health),
    );
    this.#offer("namespace", "All namespaces");
    this.#offer("kind", "All kinds");
    fill(
      this.#tally,
      declaredBy && h("span", { class: "chip" }, `declared by ${declaredBy}`),
      isFiltered &&
        h("button", { type: "button", "data-key": "clear", click: () => this.clear() }, "Clear filters"),
      quiet(isFiltered && `${number(matches.length)} of `, count(entries.length, "object")),
    );
    const nothing = isFiltered ? "Nothing matches" : "Nothing is declared";
    fill(
      this.#empty,
      matches.length === 0 && `${nothing}${heading.complete ? "" : " among what could be observed"}.`,
    );
    this.#list.show(matches);
  }

  /** @param {"verdict" | "health"} name @param {string} title @param {string[]} words @param {Map<string, number>} counts */
  #tiles(name, title, words, counts) {
    const tile = (/** @type {string} */ word) => {
      const total = counts.get(word) ?? 0;
      return h(
        "button",
        {
          type: "button",
          class: `tile ${total > 0 ? look(word).tone : "none"}`,
          "aria-pressed": `${this.#filters[name] === word}`,
          "data-key": word,
          click: () => this.#narrow({ [name]: this.#filters[name] === word ? "" : word }),
        },
        h("b", {}, number(total)),
        " ",
        badge(word),
      );
    };
    return h(
      "div",
      { role: "group", "aria-label": title },
      h("h2", {}, title),
      h("div", {}, words.map(tile)),
    );
  }

  /** @param {"namespace" | "kind"} name @param {string} all */
  #offer(name, all) {
    const chosen = this.#filters[name] ?? "";
    const values = [...new Set(store.entries.map(({ row }) => row[name])).add("").add(chosen)].sort();
    fill(
      this.#menus[name],
      values.map((value) => h("option", { value }, value || all)),
    );
    if (this.#menus[name].value !== chosen) this.#menus[name].value = chosen;
  }
}
