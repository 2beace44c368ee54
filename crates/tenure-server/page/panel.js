// A section of a view that asks the server a question, and keeps asking while it is in sight.

import { explain, Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { notice } from "./parts.js";

/**
 * @template T
 * @param {object} options
 * @param {string} options.title
 * @param {number} options.seconds The pause between an answer and the next question.
 * @param {AbortSignal} options.signal Ends the asking.
 * @param {() => Promise<T>} options.load
 * @param {(answer: T, redraw: () => void) => import("./dom.js").Child} options.draw Nothing hides the section.
 */
export function panel({ title, seconds, signal, load, draw }) {
  const trouble = h("div");
  const body = h("div", {}, h("p", { class: "quiet" }, "Asking…"));
  const element = h("section", { class: "panel", "aria-label": title }, h("h2", {}, title), trouble, body);
  let [timer, isAsking, isOutdated, hasAnswer] = [0, false, false, false];

  /** @param {T} answer */
  function show(answer) {
    const content = draw(answer, () => show(answer));
    element.hidden = !content;
    fill(body, content);
  }

  /** An earlier answer stays, marked as such, unless the caller may no longer see it. @param {unknown} error */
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
    try {
      show(await load());
      hasAnswer = true;
      fill(trouble);
    } catch (error) {
      fail(error);
    }
    isAsking = false;
    timer = setTimeout(refresh, isOutdated ? 0 : seconds * 1000);
  }

  document.addEventListener("visibilitychange", refresh, { signal });
  refresh();
  return { element, refresh };
}
