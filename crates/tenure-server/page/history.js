// What changed, newest first: for one object, a namespace, or all that the server follows.

import { askHistory } from "./api.js";
import { h } from "./dom.js";
import { values } from "./fields.js";
import { panel } from "./panel.js";
import { gaps, items, link, quiet, writer } from "./parts.js";
import { historyAddress, keyOf } from "./route.js";
import { store } from "./store.js";
import { utc } from "./words.js";

/** @param {string} time */
const moment = (time) => h("time", { datetime: time }, `${time.slice(0, 10)} ${time.slice(11, 19)}`);

/** @param {Entry} entry @param {Ref | null} subject @returns {Element} */
function change(entry, subject) {
  const { summary, source, since, by, fields, objects = [] } = entry;
  // A manager's entry tells what it owns now, and nothing of what was there before.
  const names = ["before", source === "manager" ? "owns" : "after"];
  return h(
    "div",
    { class: "change" },
    h(
      "p",
      {},
      (!subject || keyOf(subject) !== keyOf(entry)) && [link(entry), " "],
      h("span", { class: source === "event" && "toned caution" }, summary),
      by.map((who) => [" ", writer({ ...who, time: undefined })]),
      since && quiet(source === "event" ? " first seen " : " at some time after ", moment(since)),
    ),
    fields.map(({ path, before, after, masked }) =>
      h(
        "div",
        { class: "changed" },
        h("code", {}, path),
        values({ path, declared: before, live: after, masked }, names),
      ),
    ),
    objects.map((member) => change(member, null)),
  );
}

/** @param {Timeline} answer @param {Ref | null} subject */
function timeline(answer, subject) {
  const { entries, covers, truncated } = answer;
  const notes = [
    truncated && "Older entries are left out; tenure history shows more.",
    ...[...Map.groupBy(covers, (cover) => cover.detail)].map(
      ([detail, spans]) =>
        `Covers ${detail}: ${spans.map((it) => `${utc(it.from)} to ${utc(it.to)}`).join(", ")}.`,
    ),
    !covers.some((cover) => cover.source === "store") &&
      "Other changes may have left no trace. tenure serve --store records them all.",
  ];
  return [
    entries.length === 0
      ? h("p", {}, "No change is on record.")
      : h(
          "div",
          { class: "timeline" },
          items("history", entries, (entry) => [quiet(moment(entry.time)), change(entry, subject)]),
        ),
    notes.map((note) => note && h("p", { class: "quiet" }, note)),
    gaps(answer),
  ];
}

/** @param {Ref | null} ref @param {string} namespace @param {AbortSignal} signal */
export const historyPanel = (ref, namespace, signal) =>
  panel({
    title: ref ? "History" : "What changed, in UTC",
    signal,
    load: () => askHistory(ref, namespace, signal),
    draw: (answer) => timeline(answer, ref),
  });

/** @param {string} namespace Empty for all. @param {AbortSignal} signal */
export function historyView(namespace, signal) {
  const known = new Set([namespace, ...store.entries.map(({ row }) => row.namespace)]);
  const options = [...known.add("")]
    .sort()
    .map((name) => h("option", { value: name, selected: name === namespace }, name || "All namespaces"));
  const choose = () => (location.hash = historyAddress(select.value));
  const select = /** @type {HTMLSelectElement} */ (
    h("select", { "aria-label": "Namespace", change: choose }, options)
  );
  return h(
    "div",
    { class: "sheet" },
    h("div", { class: "title" }, h("h1", { tabindex: -1 }, "History"), select),
    historyPanel(null, namespace, signal).element,
  );
}
