// One object: its health, its differences, its ownership, what deleting it would take, and its history.

import { ask } from "./api.js";
import { fill, h } from "./dom.js";
import { drift } from "./fields.js";
import { centerSubject } from "./graph.js";
import { historyPanel } from "./history.js";
import { impact } from "./impact.js";
import { ownership } from "./ownership.js";
import { panel } from "./panel.js";
import { badge, extent, gaps, items, link, quiet } from "./parts.js";
import { members, release } from "./release.js";
import { isRelease, keyOf } from "./route.js";
import { stateRank } from "./rows.js";
import { store } from "./store.js";
import { beside, nameOf } from "./words.js";

/** A state with its reason, and the descendant and container that it comes from. @param {Health} health @param {Ref} subject */
function verdict({ state, reason, from, container, facts = [] }, subject) {
  return [
    badge(state),
    h(
      "span",
      {},
      state !== "healthy" && h("b", {}, reason),
      container && ` in container ${container}`,
      from && [container ? " of " : " in ", link(from, beside(from, subject))],
    ),
    ...facts.map((fact) => quiet(fact)),
  ];
}

/** @param {Answers["status"]} answer */
function status(answer) {
  const [subject, ...below] = answer.objects;
  if (!subject || subject.read === "unobserved") return gaps(answer);
  const { suggestion, health } = subject;
  if (subject.read === "absent")
    return h(
      "p",
      {},
      h("b", { class: "toned bad" }, "Not found."),
      suggestion && [" Did you mean ", link(suggestion), "?"],
    );
  const { message = "", conditions = [], path, hint } = health;
  // As in the terminal, a child that only inherits its state is left out.
  const unwell = below.filter((child) => child.health.state !== "healthy" && !child.health.from);
  return [
    h("p", { class: "verdict" }, verdict(health, subject)),
    message && !conditions.some((it) => it.endsWith(message)) && h("p", { class: "message" }, message),
    path && h("p", { class: "message quiet" }, `at ${path}`),
    hint && h("p", { class: "message" }, h("code", {}, hint)),
    conditions.map((condition) => h("p", { class: "message quiet" }, condition)),
    unwell.length > 0 &&
      items(
        "unwell",
        unwell.sort((a, b) => stateRank(a.health) - stateRank(b.health)),
        (child) => [
          link(child, beside(child, subject)),
          h("span", { class: "verdict" }, verdict(child.health, child)),
        ],
      ),
    gaps(answer),
  ];
}

/** `why` does not give the owners' health, so this asks for it unless the overview has it. @param {Ref} ref @param {AbortSignal} signal */
async function askOwnership(ref, signal) {
  const [why, tree] = await Promise.all([ask("why", ref, signal), ask("tree", ref, signal)]);
  const owners = [
    ...why.chain.slice(1),
    ...(why.otherOwners ?? []).filter((link) => link.outcome === "found"),
    ...(why.manager && !why.manager.check ? [why.manager] : []),
  ];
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

/** The panels that ask the server. @param {Ref} ref @param {AbortSignal} signal */
function questions(ref, signal) {
  const unfolded = new Map();
  const deletion = panel({
    title: "If it were deleted",
    signal,
    load: () => ask("impact", ref, signal),
    draw: (answer) => answer.subject.read === "present" && impact(answer),
  });
  /** The objects in the graph when it was last drawn. */
  let drawnKeys = "";
  const graph = panel({
    title: "Ownership",
    signal,
    load: () => askOwnership(ref, signal),
    draw: (answers, redraw) =>
      answers.tree.subject.read === "present" && ownership(answers, unfolded, redraw),
    drawn: ({ why, tree }) => {
      const keys = [...why.chain, ...tree.nodes, ...(tree.usedBy ?? [])].map(keyOf).join();
      // A deletion would take what the graph shows, so the two panels must change together.
      if (drawnKeys && keys !== drawnKeys) deletion.refresh();
      if (!drawnKeys) centerSubject(graph.element);
      drawnKeys = keys;
    },
  });
  return [
    panel({ title: "Health", signal, load: () => ask("status", ref, signal), draw: status }),
    panel({ title: "Drift", signal, load: () => ask("drift", ref, signal), draw: drift }),
    graph,
    deletion,
  ];
}

/** A panel that is drawn from the overview's rows. @param {string} title @param {AbortSignal} signal @param {() => import("./dom.js").Child} draw */
function fromRows(title, signal, draw) {
  const { element, refresh } = panel({ title, signal, load: async () => {}, draw });
  store.addEventListener("change", refresh, { signal });
  return element;
}

/** @param {Ref} ref @param {AbortSignal} signal */
export function objectView(ref, signal) {
  const panels = isRelease(ref) ? [] : questions(ref, signal);
  const sections = isRelease(ref)
    ? [fromRows("Helm release", signal, () => release(ref))]
    : panels.map(({ element }) => element);
  sections.splice(
    2,
    0,
    fromRows("Members", signal, () => members(ref)),
  );
  const history = historyPanel(ref, ref.namespace, signal);
  panels.push(history);
  sections.push(history.element);
  const badges = h("span", { class: "verdict" });
  let row = store.row(ref);
  const follow = () => {
    const latest = store.row(ref);
    if (latest?.digest !== row?.digest) for (const { refresh } of panels) refresh();
    row = latest;
    const covered = row?.release && quiet(" ", extent(row));
    fill(
      badges,
      row && h("span", {}, badge(row.verdict), covered),
      row?.release && row.health && badge(row.health.state),
    );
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
      badges,
    ),
    sections,
  );
}
