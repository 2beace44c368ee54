// The objects that match a search but have no row in the overview, such as Pods. Only the server can find them.

import { explain, searchUndeclared } from "./api.js";
import { fill, h } from "./dom.js";
import { items, link, notice } from "./parts.js";
import { count, number } from "./words.js";

/** How long typing must pause before the server is asked. */
const PAUSE_MS = 300;

/** @param {Undeclared} answer */
function matches({ total, objects, complete }) {
  const where = complete ? "" : " among what could be observed";
  if (total === 0) return h("p", { class: "quiet" }, `No undeclared object matches${where}.`);
  const shown = total > objects.length ? `, of which these are the first ${number(objects.length)}` : "";
  return [
    h("h2", {}, `${count(total, "undeclared object")}${where}${shown}`),
    items("undeclared", objects, (object) => link(object)),
  ];
}

export class UndeclaredMatches {
  element = h("section", { class: "undeclared", "aria-label": "Undeclared objects" });
  #asking = new AbortController();

  /** Replaces the previous search. Without a text it only ends that one. @param {import("./route.js").Filters} filters */
  search({ q = "", namespace = "", kind = "", verdict, health, declaredBy }) {
    this.#asking.abort();
    const { signal } = (this.#asking = new AbortController());
    fill(this.element);
    // These three filters select only among declared objects.
    if (!q.trim() || verdict || health || declaredBy) return;
    setTimeout(async () => {
      const content = await searchUndeclared(`${q} ${kind && `${kind}/`}`.trim(), namespace, signal).then(
        matches,
        (error) => notice("unseen", "Undeclared objects not searched", explain(error)),
      );
      if (!signal.aborted) fill(this.element, content);
    }, PAUSE_MS);
  }
}
