// Orphans, grouped by what they have lost.

import { ask } from "./api.js";
import { h } from "./dom.js";
import { panel } from "./panel.js";
import { gaps, items, link, quiet } from "./parts.js";
import { count, nameOf, owner } from "./words.js";

/** @type {Record<string, string>} */
const TITLES = {
  "owner-gone": "Their owners are gone",
  "invalid-reference": "They will never be collected, as a reference is invalid",
  "owner-not-served": "They will never be collected, as an owner's kind is not served",
  "not-in-list": "Their manager does not list them",
  "manager-gone": "Their manager is gone",
};

/** @param {Orphan} orphan */
function loss({ reason, owners = [], manager, finalizers = [] }) {
  const next = finalizers.length > 0 ? `held by ${finalizers.join(", ")}` : "about to be deleted";
  return [...owners.map(owner), manager && nameOf(manager), reason === "owner-gone" && next]
    .filter(Boolean)
    .join("; ");
}

/** @param {Answers["orphans"]} answer */
function orphans(answer) {
  const { objects, examined, deployedElsewhere, complete, namespace } = answer;
  const place = namespace ? ` in namespace ${namespace}` : "";
  if (examined === 0 && !complete)
    return [h("p", {}, h("b", {}, "Not known."), ` No object${place} could be observed.`), gaps(answer)];
  const found = objects.length > 0 ? count(objects.length, "orphan") : "No orphans";
  return [
    h(
      "p",
      {},
      h("b", {}, found),
      ` among ${count(examined, "object")}${place}${complete ? "" : " that could be observed"}.`,
    ),
    gaps(answer),
    ...[...Map.groupBy(objects, (orphan) => orphan.reason)].map(([reason, group]) => [
      h("h3", {}, TITLES[reason] ?? reason),
      items(reason, group, (orphan) => [link(orphan), " ", quiet(loss(orphan))]),
    ]),
    deployedElsewhere > 0 &&
      h(
        "p",
        { class: "quiet" },
        `Not judged: ${count(deployedElsewhere, "object")} with the labels or annotations of a Flux or Argo CD that is not installed here.`,
      ),
  ];
}

/** @param {AbortSignal} signal */
export function orphansView(signal) {
  const load = () => ask("orphans", null, signal);
  const { element } = panel({
    title: "What has lost its owner or its deployer",
    signal,
    load,
    draw: orphans,
  });
  return h(
    "div",
    { class: "sheet" },
    h("div", { class: "title" }, h("h1", { tabindex: -1 }, "Orphans")),
    element,
  );
}
