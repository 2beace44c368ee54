// Ordering, filtering and counting the overview's rows.

import { isRelease, keyOf } from "./route.js";
import { client } from "./words.js";

/** Both lists have the worst first. */
export const VERDICTS = ["missing", "drifted", "extra", "unobserved", "in-sync"];
export const STATES = ["failing", "terminating", "progressing", "unknown", "suspended", "healthy"];
const RELEASES = { group: "helm.sh", kind: "Release", names: ["releases"] };

/**
 * @typedef {object} Entry A row, with what sorting and searching need.
 * @property {Row} row
 * @property {string} key
 * @property {string} declarer The key of what declares it. Empty for a release.
 * @property {number} rank
 * @property {string} text
 */

/** @param {Health | undefined} health */
export const stateRank = (health) => STATES.indexOf(health?.state ?? "healthy");

/** Whether `scan` counts the row as an object. The row of a release only sums up other rows. @param {Row} row */
export const isObject = (row) => row.members === undefined;

/** Failing objects rank first, then those that differ, then those in any other bad state. @param {Row} row @returns {Entry} */
export function entryOf(row) {
  const { by = [], alsoBy = [], health, declaredBy, verdict, release } = row;
  const key = keyOf(row);
  const rank = (health?.state === "failing" ? 0 : 100) + 10 * VERDICTS.indexOf(verdict) + stateRank(health);
  const writers = [by, alsoBy].flat().flatMap((who) => [who.user, client(who)]);
  const troubles = [verdict !== "in-sync" ? verdict : "", health?.state !== "healthy" ? health?.state : ""];
  const words = [key, ...writers, ...troubles, health?.reason, declaredBy?.name, release?.chart];
  const declarer = declaredBy && !isRelease(row) ? keyOf(declaredBy) : "";
  return { row, key, declarer, rank, text: words.join(" ").toLowerCase() };
}

/** @param {Entry} a @param {Entry} b */
export const worstFirst = (a, b) => a.rank - b.rank || (a.key < b.key ? -1 : 1);

/**
 * The test for one word of a search. The word is a part of a row's text, or names a type or an object as for
 * kubectl: `svc`, `deploy/web`, `deployments.apps/web`.
 * @param {string} word
 * @param {Entry[]} entries
 * @param {KindNames[]} kinds
 * @returns {(entry: Entry) => boolean}
 */
function matcher(word, entries, kinds) {
  const [type, name = ""] = word.split(/\/(.*)/);
  const [noun, group = ""] = type.split(/\.(.*)/);
  const meant = kinds.filter(
    (it) => [it.kind.toLowerCase(), ...it.names].includes(noun) && it.group.startsWith(group),
  );
  const isNamed = (/** @type {Entry} */ { row }) =>
    meant.some((it) => it.kind === row.kind && it.group === row.group) &&
    row.name.toLowerCase().includes(name);
  // `deploy/web` means the Deployment, and not all that the file deploy/web.yaml declares.
  if (name && entries.some(isNamed)) return isNamed;
  return (entry) => entry.text.includes(word) || isNamed(entry);
}

/**
 * The matching entries, and for each tile how many entries it would match if it were chosen. As in `scan`, a
 * release is counted only if it is stuck, and then apart from the objects.
 * @param {Entry[]} entries
 * @param {import("./route.js").Filters} filters
 * @param {KindNames[]} kinds
 */
export function select(entries, { q = "", verdict, health, namespace, kind, declaredBy }, kinds) {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const tests = words.map((word) => matcher(word, entries, [...kinds, RELEASES]));
  /** @type {Record<"verdict" | "health", Map<string, number>>} */
  const counts = { verdict: new Map(), health: new Map() };
  const tally = (/** @type {Map<string, number>} */ map, /** @type {string} */ word) =>
    map.set(word, (map.get(word) ?? 0) + 1);
  const matches = entries.filter((entry) => {
    const { row } = entry;
    if ((namespace && row.namespace !== namespace) || (kind && row.kind !== kind)) return false;
    if ((declaredBy && entry.declarer !== declaredBy) || !tests.every((test) => test(entry))) return false;
    const verdicts = [isObject(row) ? row.verdict : "", row.release?.healthy === false ? "stuck" : ""];
    const state = isRelease(row) ? "" : (row.health?.state ?? "");
    const hasVerdict = !verdict || verdicts.includes(verdict);
    const hasState = !health || state === health;
    if (hasState) for (const word of verdicts) tally(counts.verdict, word);
    if (hasVerdict) tally(counts.health, state);
    return hasVerdict && hasState;
  });
  return { matches, counts };
}
