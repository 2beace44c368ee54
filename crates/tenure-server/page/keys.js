// Keyboard shortcuts. index.html lists them for the user.

/** While one types, only Escape is a shortcut. @param {Record<string, () => void>} actions */
export function bindKeys(actions) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (!Object.hasOwn(actions, event.key) || document.querySelector("dialog[open]")) return;
    const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    if (isTyping && event.key !== "Escape") return;
    event.preventDefault();
    actions[event.key]();
  });
}

/** Moves the focus among the graph's nodes, or a view's listed links if it has no graph. @param {number} by */
export function stepThrough(by) {
  const nodes = document.querySelectorAll("a.node, .node[tabindex]");
  const stops = /** @type {HTMLElement[]} */ ([
    ...(nodes.length > 0 ? nodes : document.querySelectorAll(".items a")),
  ]);
  const index = stops.findIndex((stop) => stop === document.activeElement);
  stops[index < 0 ? 0 : index + by]?.focus();
}
