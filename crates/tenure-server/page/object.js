// One object: its health, its differences, its ownership, and what deleting it would take.

import { ask } from "./api.js";
import { fill, h } from "./dom.js";
import { drift } from "./fields.js";
import { impact } from "./impact.js";
import { ownership } from "./ownership.js";
import { panel } from "./panel.js";
import { badge, gaps, link, quiet } from "./parts.js";
import { isRelease, keyOf, overviewAddress } from "./route.js";
import { store } from "./store.js";
import { beside, count, nameOf } from "./words.js";

const OFTEN = 5;
/** `impact` may have to list the whole cluster. */
const SELDOM = 30;

/** @param {Health} health @param {Ref} subject */
function cause({ state, reason, message, from, container, conditions = [], facts = [] }, subject) {
  return [
    h(
      "p",
      { class: "verdict" },
      badge(state),
      h(
        "span",
        {},
        h("b", {}, reason),
        container && ` in container ${container}`,
        from && [container ? " of " : " in ", link(from, beside(from, subject))],
      ),
      facts.map((fact) => quiet(fact)),
    ),
    message && h("p", { class: "message" }, message),
    ...conditions.map((condition) => h("p", { class: "message quiet" }, condition)),
  ];
}

/** @param {Answers["status"]} answer */
function status(answer) {
  const subject = answer.objects.at(0);
  if (subject?.read !== "absent") return [subject && cause(subject.health, subject), gaps(answer)];
  const { suggestion } = subject;
  return h(
    "p",
    {},
    h("b", { class: "toned bad" }, "Not found."),
    suggestion && [" Did you mean ", link(suggestion), "?"],
  );
}

/** `why` names the owners without their health, so that is asked for unless the overview has it. @param {Ref} ref @param {AbortSignal} signal */
async function askOwnership(ref, signal) {
  const [why, tree] = await Promise.all([ask("why", ref, signal), ask("tree", ref, signal)]);
  const owners = [...why.chain.slice(1), ...(why.manager && !why.manager.check ? [why.manager] : [])];
  const unknown = owners.filter((owner) => !isRelease(owner) && !store.row(owner)?.health);
  /** @type {Map<string, Health | undefined>} */
  const healths = new Map();
  await Promise.allSettled(
    unknown.map(async (owner) =>
      healths.set(keyOf(owner), (await ask("status", owner, signal)).objects[0].health),
    ),
  );
  return {
    why,
    tree,
    healthOf: (/** @type {Ref} */ owner) => healths.get(keyOf(owner)) ?? store.row(owner)?.health,
  };
}

/** @param {Ref} ref @param {AbortSignal} signal */
function questions(ref, signal) {
  const unfolded = new Map();
  return [
    panel({ title: "Health", seconds: OFTEN, signal, load: () => ask("status", ref, signal), draw: status }),
    panel({ title: "Drift", seconds: OFTEN, signal, load: () => ask("drift", ref, signal), draw: drift }),
    panel({
      title: "Ownership",
      seconds: OFTEN,
      signal,
      load: () => askOwnership(ref, signal),
      draw: (answers, redraw) =>
        answers.tree.subject.read === "present" && ownership(answers, unfolded, redraw),
    }),
    panel({
      title: "If it were deleted",
      seconds: SELDOM,
      signal,
      load: () => ask("impact", ref, signal),
      draw: (answer) => answer.subject.read === "present" && impact(answer),
    }),
  ];
}

/** A Helm release is no object of the cluster, so all that is known of it is in the overview. @param {Ref} ref @param {AbortSignal} signal */
function release(ref, signal) {
  const declaredBy = keyOf(ref);
  const draw = (/** @type {Row | undefined} */ row) => {
    if (!row)
      return h(
        "p",
        { class: "quiet" },
        "This release is not in the overview, so nothing more is known of it.",
      );
    const total = store.entries.filter(
      (it) => it.row.declaredBy && it.key !== declaredBy && keyOf(it.row.declaredBy) === declaredBy,
    ).length;
    return [
      row.health ? cause(row.health, ref) : h("p", { class: "quiet" }, "Its health was not observed."),
      h(
        "p",
        {},
        h(
          "a",
          { href: overviewAddress({ declaredBy }), "data-key": "declared" },
          `It declares ${count(total, "object")}`,
        ),
      ),
    ];
  };
  return [panel({ title: "Helm release", seconds: OFTEN, signal, load: async () => store.row(ref), draw })];
}

/** @param {Ref} ref @param {AbortSignal} signal */
export function objectView(ref, signal) {
  const panels = isRelease(ref) ? release(ref, signal) : questions(ref, signal);
  const verdict = h("span");
  let row = store.row(ref);
  const follow = () => {
    const latest = store.row(ref);
    if (latest?.digest !== row?.digest) for (const { refresh } of panels) refresh();
    row = latest;
    fill(verdict, row && badge(row.verdict));
  };
  store.addEventListener("change", follow, { signal });
  follow();
  return h(
    "div",
    { class: "sheet" },
    h(
      "div",
      { class: "title" },
      h("h1", { tabindex: -1 }, quiet(ref.kind), nameOf(ref).slice(ref.kind.length)),
      verdict,
    ),
    panels.map(({ element }) => element),
  );
}
