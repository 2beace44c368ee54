// What surrounds every view: how fresh the answers are, and the theme.

import { byId, fill, h } from "./dom.js";
import { notice } from "./parts.js";
import { store } from "./store.js";
import { utc } from "./words.js";

const THEME = "tenure-theme";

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
  return notice("caution", "Not current", `The server is not keeping up with the cluster.${age}`);
}

export function showFreshness() {
  const [tone, words] = freshness();
  fill(
    byId("freshness"),
    h("b", { title: "Context" }, store.heading?.context),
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
