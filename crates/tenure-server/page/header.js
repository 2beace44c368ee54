// What surrounds every view: how fresh the answers are, and the theme.

import { byId, fill, h } from "./dom.js";
import { notice } from "./parts.js";
import { store } from "./store.js";
import { utc } from "./words.js";

const THEME = "tenure-theme";

/** @type {Record<string, string>} Why a watch of the server is not open. */
const OUTAGES = {
  unreachable: "Tenure cannot reach the API server.",
  unauthenticated: "The API server does not accept Tenure's credentials.",
  "read-failed": "The API server answers Tenure's watches with errors.",
  "not-synced": "Tenure is reading the cluster again.",
};

/** @returns {[tone: string, words: string]} */
function freshness() {
  const { connection, heading } = store;
  if (connection === "disconnected") return ["bad", "disconnected"];
  if (connection !== "connected" || !heading) return ["idle", connection];
  if (heading.snapshotTime) return ["idle", `snapshot of ${utc(heading.snapshotTime)}`];
  return heading.freshness.current ? ["good", "live"] : ["caution", "not current"];
}

function warning() {
  const { connection, heading, trouble } = store;
  const confirmedAt = heading?.freshness.confirmedAt;
  const age = confirmedAt ? ` What is shown was last confirmed at ${utc(confirmedAt)}.` : "";
  if (connection === "disconnected")
    return notice("bad", "Disconnected", `Trying again, as ${trouble}.${age}`);
  if (connection === "forbidden") return notice("bad", "Not allowed", trouble);
  if (connection === "syncing") return notice("busy", "Not ready yet", trouble);
  if (!heading || heading.snapshotTime || heading.freshness.current) return null;
  const { reason } = heading.freshness;
  if (!reason) return notice("caution", "Not current", `Tenure is still judging the latest changes.${age}`);
  const cause = OUTAGES[reason] ?? "Tenure cannot watch the cluster.";
  const since = confirmedAt ? ` The last full contact was at ${utc(confirmedAt)}.` : "";
  return notice("caution", "Not current", `${cause} What it cannot watch is left out of this page.${since}`);
}

export function showFreshness() {
  const [tone, words] = freshness();
  const { user, context } = store.heading ?? {};
  fill(
    byId("freshness"),
    h("b", { title: user ? "Signed in as" : "Context" }, user ?? context),
    h("span", { class: `pulse ${tone}` }, words),
  );
  fill(byId("connection"), warning());
}

export function hideFreshness() {
  fill(byId("freshness"));
  fill(byId("connection"));
}

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

/** Switches between the system's theme and the other one. */
export function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  if (localStorage.getItem(THEME) === other) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, other);
  applyTheme();
}
