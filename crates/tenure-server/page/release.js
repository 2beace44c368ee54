// A Helm release, and the objects that a release or another deployer declares. Both come from the overview's
// rows, since a release is not an object that the server could be asked about.

import { h } from "./dom.js";
import { badge, extent, gaps, items, link, notice, quiet, writer } from "./parts.js";
import { keyOf, overviewAddress } from "./route.js";
import { store } from "./store.js";
import { ago, beside, count } from "./words.js";

/** What Helm says of the release, in the words of `scan`. @param {Release} release */
function record({ healthy, status, revision, comparedRevision, updated, chart, description }) {
  const when = updated ? `, ${ago(updated, store.now())}` : "";
  const remarks = [
    status.startsWith("pending") && "Unless Helm is still at work, this blocks every upgrade.",
    comparedRevision !== revision && `Its objects are compared with revision ${comparedRevision}.`,
  ];
  return [
    h(
      "p",
      { class: "verdict" },
      h("span", {}, "Helm says ", h("b", { class: healthy ? undefined : "toned bad" }, status)),
      quiet(`revision ${revision}${when}`),
      quiet(chart),
    ),
    description && h("p", { class: "message" }, description),
    ...remarks.map((words) => words && h("p", { class: "message quiet" }, words)),
  ];
}

/** @param {Ref} ref */
export function release(ref) {
  const row = store.row(ref);
  // Without the right to read the release's record, only its objects have rows, and they say what is lacking.
  const detail = row ? row.detail : store.members(ref).find((member) => member.detail)?.detail;
  const unobserved = detail && notice("unseen", "Not observed", detail);
  if (!row)
    return (
      unobserved || [
        h("p", { class: "quiet" }, "This release is not in the overview, so nothing more is known of it."),
        store.heading && gaps(store.heading),
      ]
    );
  const { health, verdict, members } = row;
  return [
    health?.from &&
      h(
        "p",
        { class: "verdict" },
        badge(health.state),
        h("span", {}, h("b", {}, health.reason), " in ", link(health.from, beside(health.from, ref))),
      ),
    row.release && record(row.release),
    verdict === "missing" && members === undefined && h("p", {}, "It is declared, and is not installed."),
    unobserved,
  ];
}

/** The objects that `ref` declares, the worst first, or nothing if there are none. @param {Ref} ref */
export function members(ref) {
  const rows = store.members(ref);
  const atLeast = store.heading?.complete ? "" : "at least ";
  const address = overviewAddress({ declaredBy: keyOf(ref) });
  const member = (/** @type {Row} */ row) => {
    const { verdict, by, health } = row;
    return [
      link(row, beside(row, ref)),
      h("span", {}, badge(verdict), quiet(" ", extent(row)), by && [" ", writer(by)]),
      h("span", {}, health && [badge(health.state), health.state !== "healthy" && quiet(" ", health.reason)]),
    ];
  };
  return (
    rows.length > 0 && [
      h(
        "p",
        {},
        h(
          "a",
          { href: address, "data-key": "declared" },
          `It declares ${atLeast}${count(rows.length, "object")}`,
        ),
      ),
      items("members", rows, member),
    ]
  );
}
