// Places an object's owners and dependents on a grid: owners to its left, dependents to its right. Its references
// get a grid of their own.

import { keyOf } from "./route.js";
import { stateRank } from "./rows.js";
import { fate } from "./words.js";

/** How many children of one parent are shown at first. */
const FAN = 5;
/** Once this many boxes are placed, the children of further parents start folded. */
const CROWD = 120;
/** How many references are shown on each side. */
export const MOST_LINKS = 40;

/**
 * @typedef {object} Box
 * @property {Ref} ref The object, or the parent of the folded ones.
 * @property {number} column
 * @property {number} row
 * @property {Health} [health]
 * @property {string} [remark] Shown if there is no health.
 * @property {boolean} [isDoubtful] The object may not exist, so the box is not a link.
 * @property {{nodes: TreeNode[], shown: number}} [folded] The children that this box stands for.
 */
/** @typedef {{from: Box, to: Box, relation: "owns" | "listed" | "uses"}} Edge `listed` is a manager's list. */
/** @typedef {{boxes: Box[], edges: Edge[]}} Layout */

/**
 * @param {Layout} layout
 * @param {Box} subject
 * @param {Answers["why"]} why
 * @param {(ref: Ref) => Health | undefined} healthOf
 */
function placeOwners({ boxes, edges }, subject, why, healthOf) {
  const chain = new Map([[keyOf(subject.ref), subject]]);
  /** @param {Ref} ref @param {Ref} of @param {boolean} listed @param {Partial<Box>} [more] */
  const place = (ref, of, listed, more) => {
    const to = chain.get(keyOf(of)) ?? subject;
    const column = to.column - 1;
    const row = boxes.filter((box) => box.column === column).length;
    const from = { ref, column, row, health: more?.isDoubtful ? undefined : healthOf(ref), ...more };
    boxes.push(from);
    edges.push({ from, to, relation: listed ? "listed" : "owns" });
    return from;
  };
  why.chain.slice(1).forEach((ref, index) => chain.set(keyOf(ref), place(ref, why.chain[index], false)));
  for (const link of [why.stoppedAt ?? [], why.otherOwners ?? []].flat()) {
    place(link, link.of, false, { remark: fate(link) || "owner", isDoubtful: link.outcome !== "found" });
  }
  for (const manager of [why.manager ?? [], why.conflicts ?? []].flat()) {
    const isDoubtful = manager.check === "no-such-manager";
    place(manager, manager.of, true, {
      remark: isDoubtful ? "does not exist here" : manager.evidence,
      isDoubtful,
    });
  }
}

/** @param {Layout} layout @param {Box} subject @param {TreeNode[]} nodes @param {Map<string, number>} unfolded */
function placeDependents({ boxes, edges }, subject, nodes, unfolded) {
  const children = Map.groupBy(nodes, (node) => keyOf(node.parent));
  /** @param {Box} from @returns {number} The first free row below it. */
  const descend = (from) => {
    const key = keyOf(from.ref);
    const all = (children.get(key) ?? []).sort((a, b) => stateRank(a.health) - stateRank(b.health));
    const wanted = unfolded.get(key) ?? (boxes.length < CROWD ? FAN : 0);
    // Folding a single child would save no room.
    const shown = wanted > 0 && all.length === wanted + 1 ? all.length : wanted;
    let row = from.row;
    /** @param {TreeNode} node @param {Partial<Box>} more */
    const place = (node, more) => {
      const to = { ref: node, column: from.column + 1, row, ...more };
      boxes.push(to);
      edges.push({ from, to, relation: node.via === "member" ? "listed" : "owns" });
      return to;
    };
    for (const node of all.slice(0, shown)) row = descend(place(node, { health: node.health }));
    if (all.length > shown) {
      place(all[shown], { ref: from.ref, folded: { nodes: all.slice(shown), shown } });
      row++;
    }
    return Math.max(row, from.row + 1);
  };
  descend(subject);
}

/**
 * The subject is in column 0. The boxes are in reading order.
 * @param {Answers["why"]} why
 * @param {Answers["tree"]} tree
 * @param {(ref: Ref) => Health | undefined} healthOf The health of an owner, which neither answer has.
 * @param {Map<string, number>} unfolded How many children to show of each parent that the user has unfolded.
 */
export function layOut(why, tree, healthOf, unfolded) {
  const subject = { ref: tree.subject, column: 0, row: 0, health: tree.health };
  /** @type {Layout} */
  const layout = { boxes: [subject], edges: [] };
  placeOwners(layout, subject, why, healthOf);
  layout.boxes.sort((a, b) => a.column - b.column);
  placeDependents(layout, subject, tree.nodes, unfolded);
  return layout;
}

/**
 * The subject's users are to its left, and what it uses is to its right.
 * @param {Answers["tree"]} tree
 * @param {(ref: Ref) => Health | undefined} healthOf
 */
export function layOutReferences({ subject: ref, health, uses = [], usedBy = [] }, healthOf) {
  const subject = { ref, column: 0, row: 0, health };
  /** @type {Layout} */
  const layout = { boxes: [subject], edges: [] };
  /** @param {Link[]} links Depth first. @param {1 | -1} side */
  const place = (links, side) => {
    /** @type {Map<string, Box>} */
    const placed = new Map();
    let [row, depth] = [0, 0];
    for (const link of links.slice(0, MOST_LINKS)) {
      if (link.depth <= depth) row++;
      depth = link.depth;
      const isDoubtful = link.read !== "present";
      const remark = { absent: "does not exist", unobserved: "not observed" }[link.read];
      const health = isDoubtful ? undefined : healthOf(link);
      const box = { ref: link, column: side * depth, row, health, remark, isDoubtful };
      const parent = placed.get(keyOf(link.parent)) ?? subject;
      placed.set(keyOf(link), box);
      layout.boxes.push(box);
      const [from, to] = side > 0 ? [parent, box] : [box, parent];
      layout.edges.push({ from, to, relation: "uses" });
    }
  };
  place(usedBy, -1);
  place(uses, 1);
  layout.boxes.sort((a, b) => a.column - b.column);
  return layout;
}
