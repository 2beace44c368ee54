// A section of a view that asks the server a question, and asks again while the tab is visible.

import { explain, Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { notice } from "./parts.js";
import { store } from "./store.js";

/** The pause between an answer and the next question. It grows with the time that the answer took. */
const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [5_000, 30_000];

/**
 * @template T
 * @param {object} options
 * @param {string} options.title
 * @param {AbortSignal} options.signal Ends the asking.
 * @param {() => Promise<T>} options.load
 * @param {(answer: T, redraw: () => void) => import("./dom.js").Child} options.draw If it returns nothing, the section is hidden.
 * @param {(answer: T) => void} [options.drawn] Called once the answer is in the document.
 */
export function panel({ title, signal, load, draw, drawn }) {
  const trouble = h("div");
  const body = h("div", {}, h("p", { class: "quiet" }, "Asking…"));
  const element = h(
    "section",
    { class: "panel", "aria-label": title, tabindex: -1 },
    h("h2", {}, title),
    trouble,
    body,
  );
  let [timer, isAsking, isOutdated, hasAnswer] = [0, false, false, false];

  /** @param {T} answer */
  function show(answer) {
    const content = draw(answer, () => show(answer));
    element.hidden = !content;
    fill(body, content);
    drawn?.(answer);
  }

  /** Keeps the earlier answer, marked as not current, unless the caller may no longer see it. @param {unknown} error */
  function fail(error) {
    if (error instanceof Refusal && [403, 404].includes(error.status)) hasAnswer = false;
    if (!hasAnswer) fill(body);
    element.hidden = false;
    fill(trouble, notice("unseen", hasAnswer ? "Not current" : "Not observed", explain(error)));
  }

  async function refresh() {
    clearTimeout(timer);
    isOutdated = true;
    if (signal.aborted || document.hidden || isAsking) return;
    [isAsking, isOutdated] = [true, false];
    const start = performance.now();
    try {
      show(await load());
      hasAnswer = true;
      fill(trouble);
    } catch (error) {
      fail(error);
    }
    isAsking = false;
    const pause = Math.min(Math.max(4 * (performance.now() - start), SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    timer = setTimeout(refresh, isOutdated ? 0 : pause);
  }

  document.addEventListener("visibilitychange", refresh, { signal });
  store.addEventListener("freshness", refresh, { signal });
  refresh();
  return { element, refresh };
}
