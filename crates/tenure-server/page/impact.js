// What deleting an object would break, and take with it.

import { h } from "./dom.js";
import { gaps, items, link, quiet } from "./parts.js";
import { beside, count } from "./words.js";

/** @type {Record<string, string>} */
const CAUSES = { owner: "owned by", namespace: "in", definition: "defined by", controller: "deployed by" };

/** @param {Answers["impact"]} answer */
export function impact(answer) {
  const { subject, complete, deleted, possible, held, warnings, waitingFor } = answer;
  const {
    pruned = [],
    afterPruning = [],
    spared = [],
    breaks = [],
    knownReferrers = [],
    unsearched = [],
  } = answer;
  const victims = [...pruned, ...afterPruning, ...deleted];
  /** @template {Ref} T @param {string} name @param {T[]} refs @param {(ref: T) => string} remark */
  const list = (name, refs, remark = () => "") =>
    refs.length > 0 && items(name, refs, (ref) => [link(ref, beside(ref, subject)), " ", quiet(remark(ref))]);
  /** @template {Ref} T @param {string} title @param {T[]} refs @param {(ref: T) => string} [remark] */
  const part = (title, refs, remark) => refs.length > 0 && [h("h3", {}, title), list(title, refs, remark)];
  const cause = (/** @type {Victim} */ { via = "controller", parent = subject, ...victim }) =>
    `${CAUSES[via] ?? via} ${beside(parent, victim)}`;
  /** @param {string} title @param {string} when */
  const broken = (title, when) =>
    part(
      title,
      breaks.filter((it) => it.when === when),
      (it) => `needs ${beside(it.needs, it)}, at ${it.path}`,
    );
  const kinds = (/** @type {{kind: string}[]} */ all) =>
    [...new Set(all.map((it) => it.kind))].sort().join(", ");
  const known =
    knownReferrers.length > 0
      ? `Checked the known reference fields of ${kinds(knownReferrers)}. Any other use is not seen.`
      : "No kind of reference to it is known, so something may use it unnoticed.";
  const outcome =
    victims.length > 0
      ? `also deletes ${complete ? "" : "at least "}${count(victims.length, "object")}:`
      : `deletes nothing else${complete ? "" : " that could be seen"}.`;
  return [
    waitingFor && [
      h("h3", {}, "It is being deleted, and waits for"),
      items("awaited", waitingFor, ({ finalizer, message, objects }) =>
        h("div", {}, finalizer && [h("code", {}, finalizer), ": "], message, list(message, objects)),
      ),
    ],
    broken("These break now", "now"),
    broken("These break when a Pod next starts", "next-start"),
    h("p", {}, `Deleting it ${outcome}`),
    list("victims", victims, cause),
    part("These members are exempt, and stay", spared),
    part("These may go too, depending on their other owners", possible, cause),
    part("Finalizers hold these up, and all that lies below them", held, (it) => it.finalizers.join(", ")),
    part("What controllers do next", warnings, (it) => it.message),
    h("p", {}, quiet(known)),
    unsearched.length > 0 &&
      h("p", {}, quiet(`Not searched for users in other namespaces: ${kinds(unsearched)}`)),
    gaps(answer),
  ];
}
