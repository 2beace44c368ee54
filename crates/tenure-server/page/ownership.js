// What owns an object and what it owns: the graph, and in words what the graph cannot show.

import { h } from "./dom.js";
import { graph } from "./graph.js";
import { MOST_LINKS, layOut, layOutReferences } from "./layout.js";
import { gaps, link, notice, quiet, writer } from "./parts.js";
import { keyOf } from "./route.js";
import { count, evidence, fate, nameOf, owner, someOf } from "./words.js";

const UNFOLD_BY = 25;

/** @type {Record<string, string>} */
const ENDS = { cycle: ", which closes a cycle", truncated: ", where the search gives up" };

/** @param {Answers["why"]} why @param {Answers["tree"]} tree */
function warnings({ end = "", stoppedAt, otherOwners = [], conflicts = [], unreadableLists = [] }, tree) {
  const lists = [{ ...tree.subject, list: tree.list }, ...tree.nodes].flatMap(({ list, ...manager }) => {
    if (!list) return [];
    const lacks = [
      list.missing > 0 && `${count(list.missing, "member")} missing`,
      list.withheld > 0 && `${count(list.withheld, "member")} that you may not read`,
      list.unknown > 0 && `${count(list.unknown, "member")} not observed`,
      list.state === "remote" && "deploys to another cluster",
    ].filter(Boolean);
    return lacks.length > 0 ? `${nameOf(manager)}: ${lacks.join(", ")}` : [];
  });
  return [
    stoppedAt &&
      `It is ${end === "root" ? "mirrored from" : "controlled by"} ${owner(stoppedAt)}${ENDS[end] ?? ""}`,
    ...otherOwners.filter(fate).map((link) => `${nameOf(link.of)} is owned by ${owner(link)}`),
    end === "several" && "None of its owners is its controller",
    ...conflicts.map((other) => `It has a second manager, ${nameOf(other)} (${evidence(other)})`),
    unreadableLists.length > 0 &&
      `These may have deployed it, but have no current list of their objects: ${someOf(unreadableLists.map(nameOf))}`,
    ...lists,
  ].filter(Boolean);
}

/** @param {Answers["tree"]} tree @param {(ref: Ref) => Health | undefined} healthOf */
function references(tree, healthOf) {
  const sides = [tree.usedBy ?? [], tree.uses ?? []];
  const more = sides.reduce((sum, links) => sum + Math.max(0, links.length - MOST_LINKS), 0);
  return (
    sides.flat().length > 0 && [
      h("h3", {}, "What uses it, and what it uses"),
      graph(layOutReferences(tree, healthOf), "Reference graph"),
      more > 0 && h("p", {}, quiet(`${count(more, "more reference")}, which tenure tree lists.`)),
    ]
  );
}

/**
 * @param {{why: Answers["why"], tree: Answers["tree"], healthOf: (ref: Ref) => Health | undefined}} answers
 * @param {Map<string, number>} unfolded
 * @param {() => void} redraw
 */
export function ownership({ why, tree, healthOf }, unfolded, redraw) {
  const { manager, madeBy, complete, unreadableLists = [] } = why;
  const isSure = complete && unreadableLists.length === 0;
  const listing = isSure
    ? "It is not listed by Flux, Argo CD or Helm."
    : "Whether Flux, Argo CD or Helm lists it is not known.";
  const layout = layOut(why, tree, healthOf, unfolded);
  const remarks = warnings(why, tree);
  return [
    h(
      "p",
      {},
      manager
        ? ["Deployed by ", link(manager), quiet(` (${evidence(manager)})`), "."]
        : [madeBy && ["Deployed by ", writer(madeBy), ". "], quiet(listing)],
      h("span", { class: "legend" }, h("i"), "owns", h("i", { class: "listed" }), "deploys"),
    ),
    graph(layout, "Ownership graph", (parent, shown) => {
      unfolded.set(keyOf(parent), shown + UNFOLD_BY);
      redraw();
    }),
    remarks.length > 0 &&
      notice(
        "caution",
        "Note",
        remarks.map((words) => h("div", {}, words)),
      ),
    references(tree, healthOf),
    gaps(why, tree),
  ];
}
