// Starts the page, and shows the view that the address names.

import { credentials, forgetToken, hasToken, keepToken } from "./api.js";
import { byId, h } from "./dom.js";
import { applyTheme, hideFreshness, showFreshness, switchTheme } from "./header.js";
import { historyView } from "./history.js";
import { bindKeys, stepThrough } from "./keys.js";
import { objectView } from "./object.js";
import { orphansView } from "./orphans.js";
import { OverviewView } from "./overview.js";
import { parse } from "./route.js";
import { signInView } from "./signin.js";
import { store } from "./store.js";
import { nameOf } from "./words.js";

const main = byId("view");
const help = /** @type {HTMLDialogElement} */ (byId("keys"));
const overview = new OverviewView();
/** Aborting it ends all that the current view listens to and asks. */
let visit = new AbortController();
/** @type {"waiting" | "signing-in" | "showing"} */
let phase = "waiting";

/** @param {string} title @param {Element} view */
function mount(title, view) {
  document.title = `${title} · Tenure`;
  main.replaceChildren(view);
  main.scrollTop = 0;
  /** @type {HTMLElement | null} */ (view.querySelector("h1[tabindex], #token"))?.focus();
}

function navigate() {
  if (phase === "signing-in") return;
  visit.abort();
  const { signal } = (visit = new AbortController());
  const route = parse(location.hash);
  for (const view of ["overview", "orphans", "history"])
    byId(`to-${view}`).ariaCurrent = view === route.view ? "page" : null;
  if (phase === "waiting") main.replaceChildren();
  else if (route.view === "overview") {
    mount("Overview", overview.element);
    overview.open(route.filters, signal);
  } else if (route.view === "object") mount(nameOf(route.ref), objectView(route.ref, signal));
  else if (route.view === "orphans") mount("Orphans", orphansView(signal));
  else if (route.view === "history") mount("History", historyView(route.namespace, signal));
  else
    mount(
      "No such view",
      h("p", { class: "empty" }, "No view has this address. ", h("a", { href: "#/" }, "Go to the overview")),
    );
}

function connect() {
  phase = "waiting";
  byId("sign-out").hidden = !hasToken();
  navigate();
  if (!document.hidden) store.follow();
}

function signIn() {
  const wasRefused = hasToken();
  phase = "signing-in";
  visit.abort();
  store.stop();
  store.clear();
  forgetToken();
  hideFreshness();
  byId("sign-out").hidden = true;
  mount(
    "Sign in",
    signInView(wasRefused, (token) => {
      keepToken(token);
      connect();
    }),
  );
}

/** Returns to the overview as it was left. */
function toOverview() {
  if (overview.element.isConnected) return;
  history.pushState(null, "", overview.address);
  navigate();
}

/** @param {number} by */
const step = (by) => (overview.element.isConnected ? overview.step(by) : stepThrough(by));

store.addEventListener("change", () => {
  showFreshness();
  const next = store.heading ? "showing" : "waiting";
  if (next === phase) return;
  phase = next;
  navigate();
});
credentials.addEventListener("refused", signIn);
addEventListener("hashchange", navigate);
// A browser allows six connections to a server, so the streams of hidden tabs would starve the visible one.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) store.stop();
  else if (phase !== "signing-in") store.follow();
});

byId("theme").addEventListener("click", switchTheme);
byId("show-keys").addEventListener("click", () => help.showModal());
byId("hide-keys").addEventListener("click", () => help.close());
byId("sign-out").addEventListener("click", () => {
  forgetToken();
  location.reload();
});
bindKeys({
  "/": () => {
    toOverview();
    overview.search();
  },
  j: () => step(1),
  k: () => step(-1),
  Escape: () => (overview.element.isConnected ? overview.clear() : toOverview()),
  1: toOverview,
  2: () => byId("to-orphans").click(),
  3: () => byId("to-history").click(),
  t: switchTheme,
  "?": () => help.showModal(),
});

applyTheme();
connect();
