// Ordering, filtering and counting the overview's rows.

import { keyOf } from "./route.js";

/** Both lists have the worst first. */
export const VERDICTS = ["missing", "drifted", "extra", "unobserved", "in-sync"];
export const STATES = ["failing", "terminating", "progressing", "unknown", "suspended", "healthy"];

/** @typedef {{row: Row, key: string, rank: number, text: string}} Entry A row, ready for sorting and searching. */

/** @param {Health | undefined} health */
export const stateRank = (health) => STATES.indexOf(health?.state ?? "healthy");

/** What fails comes first, then what differs, then what is unwell in another way. @param {Row} row @returns {Entry} */
export function entryOf(row) {
  const { by, health, declaredBy } = row;
  const key = keyOf(row);
  const rank =
    (health?.state === "failing" ? 0 : 100) + 10 * VERDICTS.indexOf(row.verdict) + stateRank(health);
  const text = [key, by?.user, by?.manager, health?.reason, declaredBy?.name].join(" ").toLowerCase();
  return { row, key, rank, text };
}

/** @param {Entry} a @param {Entry} b */
export const worstFirst = (a, b) => a.rank - b.rank || (a.key < b.key ? -1 : 1);

/**
 * The matching entries, and how many each verdict and state would match if it were chosen.
 * @param {Entry[]} entries
 * @param {import("./route.js").Filters} filters
 */
export function select(entries, { q = "", verdict, health, namespace, kind, declaredBy }) {
  const terms = q.toLowerCase().split(/\s+/).filter(Boolean);
  /** @type {Record<"verdict" | "health", Map<string, number>>} */
  const counts = { verdict: new Map(), health: new Map() };
  const matches = entries.filter(({ row, text }) => {
    if ((namespace && row.namespace !== namespace) || (kind && row.kind !== kind)) return false;
    if (declaredBy && (!row.declaredBy || keyOf(row.declaredBy) !== declaredBy)) return false;
    if (!terms.every((term) => text.includes(term))) return false;
    const state = row.health?.state ?? "";
    const hasVerdict = !verdict || row.verdict === verdict;
    const hasState = !health || state === health;
    if (hasState) counts.verdict.set(row.verdict, (counts.verdict.get(row.verdict) ?? 0) + 1);
    if (hasVerdict) counts.health.set(state, (counts.health.get(state) ?? 0) + 1);
    return hasVerdict && hasState;
  });
  return { matches, counts };
}
