// The overview: counts, filters, and every declared object with the worst first.

import { fill, h } from "./dom.js";
import { VirtualList } from "./list.js";
import { badge, extent, gaps, look, quiet, writer } from "./parts.js";
import { addressOf, overviewAddress } from "./route.js";
import { isObject, select, STATES, VERDICTS } from "./rows.js";
import { store } from "./store.js";
import { UndeclaredMatches } from "./undeclared.js";
import { count, declarer, nameOf, number, uncounted } from "./words.js";

/** @typedef {import("./route.js").Filters} Filters */
/** @typedef {import("./rows.js").Entry} Entry */

const COLUMNS = ["Object", "Namespace", "Drift", "Health", "Latest writer", "Declared by"];

/** @param {Entry} entry */
function cells({ row }) {
  const { health, by, declaredBy, release, detail, note } = row;
  const source = release ? release.chart : declaredBy && declarer(declaredBy);
  return [
    h("span", { title: nameOf(row) }, quiet(row.kind), " ", h("b", {}, row.name)),
    h("span", { title: row.namespace }, row.namespace),
    h("span", { title: detail ?? note }, badge(row.verdict), quiet(" ", extent(row) || note)),
    h(
      "span",
      { title: health?.reason },
      health && badge(health.state),
      health?.state !== "healthy" &&
        quiet(" ", health?.reason, health?.from && ` in ${health.from.kind} ${health.from.name}`),
    ),
    h("span", {}, by && writer(by)),
    h("span", { class: "quiet", title: source }, source),
  ];
}

/** Whether there are no rows because of an outage. Counts of zero would then read as good news. */
const isCutOff = () => store.entries.length === 0 && Boolean(store.heading?.freshness.reason);

/** Such as "3 of 12 objects, 1 of 2 releases". @param {Entry[]} entries @param {Entry[] | null} matches */
function tally(entries, matches) {
  /** @param {string} noun @param {(entry: Entry) => boolean} is */
  const part = (noun, is) =>
    (matches ? `${number(matches.filter(is).length)} of ` : "") + count(entries.filter(is).length, noun);
  const isSum = (/** @type {Entry} */ entry) => !isObject(entry.row);
  return (
    part("object", (entry) => !isSum(entry)) + (entries.some(isSum) ? `, ${part("release", isSum)}` : "")
  );
}

/** One instance serves all visits, so that going back finds the list as it was left. */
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
  #undeclared = new UndeclaredMatches();
  #remarks = h("p", { class: "quiet" });
  #wasLeft = false;
  element = h(
    "div",
    { class: "overview" },
    h("h1", { class: "unshown" }, "Overview"),
    this.#gaps,
    this.#counts,
    this.#remarks,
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
    this.#undeclared.element,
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
    signal.addEventListener("abort", () => this.#undeclared.search({}));
    this.#undeclared.search(filters);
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
    // The button is about to disappear.
    if (this.#tally.contains(document.activeElement)) this.#search.focus();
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
    this.#undeclared.search(this.#filters);
    this.#render();
  }

  #render() {
    const { entries, heading } = store;
    if (!heading) return;
    const { matches, counts } = select(entries, this.#filters, heading.kinds);
    const { declaredBy } = this.#filters;
    const isFiltered = this.address !== overviewAddress({});
    const hasReleases = entries.some(({ row }) => row.release);
    fill(this.#gaps, gaps(heading));
    fill(this.#remarks, uncounted(heading) || null);
    fill(
      this.#counts,
      this.#tiles("verdict", "Drift", hasReleases ? [...VERDICTS, "stuck"] : VERDICTS, counts.verdict),
      this.#tiles("health", "Health", STATES, counts.health),
    );
    this.#offer("namespace", "All namespaces");
    this.#offer("kind", "All kinds");
    fill(
      this.#tally,
      declaredBy && h("span", { class: "chip" }, `declared by ${declaredBy}`),
      isFiltered &&
        h("button", { type: "button", "data-key": "clear", click: () => this.clear() }, "Clear filters"),
      quiet(tally(entries, isFiltered ? matches : null)),
    );
    const nothing = isFiltered ? "No declared object matches" : "Nothing is declared";
    const emptiness = isCutOff()
      ? "Nothing can be shown until Tenure can watch the cluster again."
      : `${nothing}${heading.complete ? "" : " among what could be observed"}.`;
    fill(this.#empty, matches.length === 0 && emptiness);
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
        h("b", {}, isCutOff() ? "–" : number(total)),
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
