// Small pieces that several views show.

import { h } from "./dom.js";
import { addressOf } from "./route.js";
import { store } from "./store.js";
import { ago, client, count, gapLines, label, nameOf, number, utc } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */

const GAPS_SHOWN = 3;
const ITEMS_SHOWN = 200;
/** The long lists that the user has asked to see whole, by address and name. */
const wholeLists = new Set();

/** @type {Record<string, [tone: string, sign: string]>} Each has a sign, so that colour is never the only cue. */
const LOOKS = {
  missing: ["bad", "−"],
  stuck: ["bad", "!"],
  drifted: ["caution", "~"],
  extra: ["caution", "+"],
  unobserved: ["unseen", "?"],
  "in-sync": ["good", "="],
  failing: ["bad", "✕"],
  terminating: ["caution", "↓"],
  progressing: ["busy", "→"],
  unknown: ["unseen", "?"],
  suspended: ["idle", "‖"],
  healthy: ["good", "✓"],
};

/** @param {string} word A verdict or a state. */
export function look(word) {
  const [tone, sign] = Object.hasOwn(LOOKS, word) ? LOOKS[word] : ["idle", "·"];
  return { tone, sign };
}

/** @param {string} word A verdict or a state. */
export function badge(word) {
  const { tone, sign } = look(word);
  return h("span", { class: `badge ${tone}` }, h("i", { "aria-hidden": "true" }, sign), label(word));
}

/** How much a verdict covers: an object's fields, or a release's objects. @param {Row} row */
export function extent(row) {
  if (row.members === undefined) return row.fields > 0 && count(row.fields, "field");
  const alike = store.members(row).filter((member) => member.verdict === row.verdict);
  return `${number(alike.length)} of ${count(row.members, "object")}`;
}

/** @param {Child[]} children */
export const quiet = (...children) => h("span", { class: "quiet" }, ...children);

/** @param {Ref} ref */
export const link = (ref, text = nameOf(ref)) =>
  h("a", { href: addressOf(ref), "data-key": addressOf(ref) }, text);

/** Who wrote and when. The authenticated user, if known, comes before the field manager. @param {Writer} by */
export function writer(by) {
  const { user, time } = by;
  return h(
    "span",
    { class: "writer" },
    h("b", {}, user || client(by)),
    user && client(by) && quiet(` with ${client(by)}`),
    time && quiet(", ", h("time", { datetime: time, title: utc(time) }, ago(time, store.now()))),
  );
}

/** @param {string} tone @param {string} title @param {Child[]} children */
export const notice = (tone, title, ...children) =>
  h("div", { class: `notice ${tone}` }, h("strong", {}, title), " ", h("div", {}, ...children));

/**
 * A list. A long one is cut short, and ends with a button that shows the rest.
 * @template T
 * @param {string} name Tells the list from the others of its view.
 * @param {T[]} all
 * @param {(item: T) => Child} show
 * @returns {HTMLElement}
 */
export function items(name, all, show) {
  const key = `${location.hash} ${name}`;
  const shown = wholeLists.has(key) ? all : all.slice(0, ITEMS_SHOWN);
  const click = () => {
    wholeLists.add(key);
    const whole = items(name, all, show);
    list.replaceWith(whole);
    (whole.children[ITEMS_SHOWN].querySelector("a") ?? whole).focus();
  };
  const more = `Show ${number(all.length - shown.length)} more`;
  const list = h(
    "ul",
    { class: "items", tabindex: -1, "data-key": `list ${name}` },
    shown.map((item) => h("li", {}, show(item))),
    all.length > shown.length &&
      h("li", {}, h("button", { type: "button", "data-key": `more ${name}`, click }, more)),
  );
  return list;
}

/** What could not be observed, or nothing if everything was. @param {Coverage[]} answers */
export function gaps(...answers) {
  const all = answers.flatMap((answer) => answer.gaps);
  if (all.length === 0) return null;
  const distinct = [...new Map(all.map((gap) => [JSON.stringify(gap), gap])).values()];
  const lines = gapLines(distinct);
  const brief = lines.slice(0, GAPS_SHOWN).join("; ");
  const details = [...new Set(distinct.map((gap) => gap.detail))];
  if (details.length <= Math.min(lines.length, GAPS_SHOWN)) return notice("unseen", "Not observed", brief);
  const more = lines.length > GAPS_SHOWN && `; and ${number(lines.length - GAPS_SHOWN)} more`;
  return notice(
    "unseen",
    "Not observed",
    h(
      "details",
      { "data-key": "gaps" },
      h("summary", { "data-key": "gaps-summary" }, brief, more),
      items("gaps", details, (detail) => detail),
    ),
  );
}
