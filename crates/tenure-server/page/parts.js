// Small pieces that several views show.

import { h } from "./dom.js";
import { addressOf } from "./route.js";
import { store } from "./store.js";
import { ago, gapLines, label, nameOf, number, utc } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */

const GAPS_SHOWN = 3;
const ITEMS_SHOWN = 200;

/** @type {Record<string, [tone: string, sign: string]>} Each has a sign, so that colour is never the only cue. */
const LOOKS = {
  missing: ["bad", "−"],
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

/** @param {Child[]} children */
export const quiet = (...children) => h("span", { class: "quiet" }, ...children);

/** @param {Ref} ref */
export const link = (ref, text = nameOf(ref)) =>
  h("a", { href: addressOf(ref), "data-key": addressOf(ref) }, text);

/** Who wrote and when. The authenticated user comes before the client's own name for itself. @param {Writer} by */
export function writer({ user, manager, subresource, time }) {
  const client = subresource ? `${manager} ${subresource}` : manager;
  return h(
    "span",
    { class: "writer" },
    h("b", {}, user || client),
    user && client && quiet(` with ${client}`),
    time && quiet(", ", h("time", { datetime: time, title: utc(time) }, ago(time, store.now()))),
  );
}

/** @param {string} tone @param {string} title @param {Child[]} children */
export const notice = (tone, title, ...children) =>
  h("div", { class: `notice ${tone}` }, h("strong", {}, title), " ", h("div", {}, ...children));

/** A list that says so if it is too long to show whole. @template T @param {T[]} all @param {(item: T) => Child} show */
export function items(all, show) {
  return h(
    "ul",
    { class: "items" },
    all.slice(0, ITEMS_SHOWN).map((item) => h("li", {}, show(item))),
    all.length > ITEMS_SHOWN && h("li", { class: "quiet" }, `and ${number(all.length - ITEMS_SHOWN)} more`),
  );
}

/** What could not be observed, or nothing if everything was. @param {Coverage[]} answers */
export function gaps(...answers) {
  const all = answers.flatMap((answer) => answer.gaps);
  if (all.length === 0 && answers.every((answer) => answer.complete)) return null;
  const distinct = [...new Map(all.map((gap) => [JSON.stringify(gap), gap])).values()];
  const lines = gapLines(distinct);
  const brief = lines.slice(0, GAPS_SHOWN).join("; ") || "this answer is incomplete";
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
      items(details, (detail) => detail),
    ),
  );
}
