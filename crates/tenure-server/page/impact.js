// What deleting an object would take with it.

import { h } from "./dom.js";
import { gaps, items, link, quiet } from "./parts.js";
import { beside, count } from "./words.js";

/** @type {Record<string, string>} */
const CAUSES = { owner: "owned by", namespace: "in", definition: "defined by" };

/** @param {Answers["impact"]} answer */
export function impact(answer) {
  const { subject, complete, deleted, possible, held, warnings, waitingFor } = answer;
  /** @template {Ref} T @param {T[]} refs @param {(ref: T) => string} remark */
  const list = (refs, remark) =>
    refs.length > 0 && items(refs, (ref) => [link(ref, beside(ref, subject)), " ", quiet(remark(ref))]);
  /** @param {string} title @param {Node | false} body */
  const part = (title, body) => body && [h("h3", {}, title), body];
  const cause = (/** @type {Victim} */ victim) =>
    `${CAUSES[victim.via] ?? victim.via} ${beside(victim.parent, victim)}`;
  const outcome =
    deleted.length > 0
      ? `also deletes ${complete ? "" : "at least "}${count(deleted.length, "object")}:`
      : `deletes nothing else${complete ? "" : " that could be seen"}.`;
  return [
    waitingFor &&
      part(
        "It is being deleted, and waits for",
        items(waitingFor, ({ finalizer, message, objects }) =>
          h(
            "div",
            {},
            finalizer && [h("code", {}, finalizer), ": "],
            message,
            list(objects, () => ""),
          ),
        ),
      ),
    h("p", {}, `Deleting it ${outcome}`),
    list(deleted, cause),
    part("These may go too, depending on their other owners", list(possible, cause)),
    part(
      "Finalizers hold these up, and all that lies below them",
      list(held, (it) => it.finalizers.join(", ")),
    ),
    part(
      "What controllers do next",
      list(warnings, (it) => it.message),
    ),
    gaps(answer),
  ];
}
