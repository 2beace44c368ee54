// What deleting an object would take with it.

import { h } from "./dom.js";
import { gaps, items, link, quiet } from "./parts.js";
import { beside, count } from "./words.js";

/** @type {Record<string, string>} */
const CAUSES = { owner: "owned by", namespace: "in", definition: "defined by", controller: "deployed by" };

/** @param {Answers["impact"]} answer */
export function impact(answer) {
  const { subject, complete, deleted, possible, held, warnings, waitingFor } = answer;
  const { pruned = [], afterPruning = [], spared = [] } = answer;
  const victims = [...pruned, ...afterPruning, ...deleted];
  /** @template {Ref} T @param {string} name @param {T[]} refs @param {(ref: T) => string} remark */
  const list = (name, refs, remark = () => "") =>
    refs.length > 0 && items(name, refs, (ref) => [link(ref, beside(ref, subject)), " ", quiet(remark(ref))]);
  /** @template {Ref} T @param {string} title @param {T[]} refs @param {(ref: T) => string} [remark] */
  const part = (title, refs, remark) => refs.length > 0 && [h("h3", {}, title), list(title, refs, remark)];
  const cause = (/** @type {Victim} */ { via = "controller", parent = subject, ...victim }) =>
    `${CAUSES[via] ?? via} ${beside(parent, victim)}`;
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
    h("p", {}, `Deleting it ${outcome}`),
    list("victims", victims, cause),
    part("These members are exempt, and stay", spared),
    part("These may go too, depending on their other owners", possible, cause),
    part("Finalizers hold these up, and all that lies below them", held, (it) => it.finalizers.join(", ")),
    part("What controllers do next", warnings, (it) => it.message),
    gaps(answer),
  ];
}
