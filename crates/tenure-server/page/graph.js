// Draws a layout as SVG.

import { h, svg } from "./dom.js";
import { look } from "./parts.js";
import { addressOf, keyOf } from "./route.js";
import { nameOf, number, shorten } from "./words.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {(parent: Ref, shown: number) => void} Unfold */

const [WIDTH, HEIGHT] = [236, 62];
const [COLUMN, ROW] = [WIDTH + 48, HEIGHT + 10];
const MARGIN = 6;

/** A box's three lines of text, and its tone. @param {Box} box */
function describe({ ref, health, remark, isDoubtful, folded }) {
  if (folded) {
    const states = [...Map.groupBy(folded.nodes, (node) => node.health.state)];
    const tally = states.map(([state, nodes]) => `${number(nodes.length)} ${state}`).join(", ");
    return {
      lines: ["Show more", `${number(folded.nodes.length)} more`, tally],
      tone: look(states[0][0]).tone,
    };
  }
  if (!health) return { lines: [ref.kind, ref.name, remark ?? ""], tone: isDoubtful ? "caution" : "idle" };
  const { tone, sign } = look(health.state);
  const reason = (health.state !== "healthy" && health.reason) || health.facts?.join(", ");
  return { lines: [ref.kind, ref.name, `${sign} ${health.state}${reason ? `: ${reason}` : ""}`], tone };
}

/** @param {Box} box @param {string} transform @param {Unfold} unfold */
function node(box, transform, unfold) {
  const { ref, health, folded, isDoubtful, column } = box;
  const { lines, tone } = describe(box);
  const [kind, name, state] = lines;
  const attributes = { class: `node ${tone}${folded || isDoubtful ? " hollow" : ""}`, transform };
  const content = [
    svg("title", {}, `${folded ? name : nameOf(ref)}, ${state}`, health?.message && `\n${health.message}`),
    svg("rect", { class: "frame", width: WIDTH, height: HEIGHT, rx: 6 }),
    svg("rect", { class: "stripe", x: 6, y: 8, width: 3, height: HEIGHT - 16, rx: 1.5 }),
    svg("text", { class: "kind", x: 17, y: 18 }, shorten(kind, 32)),
    svg("text", { class: "name", x: 17, y: 35 }, shorten(name, 29)),
    svg("text", { class: "state", x: 17, y: 52 }, shorten(state, 34)),
  ];
  if (isDoubtful) return svg("g", { ...attributes, role: "img" }, content);
  if (!folded) {
    const link = {
      href: addressOf(ref),
      "data-key": `${column} ${keyOf(ref)}`,
      "aria-current": column === 0 && "page",
    };
    return svg("a", { ...attributes, ...link }, content);
  }
  const click = () => {
    unfold(ref, folded.shown);
    // The button has moved or is gone, so the focus goes to the first object that it stood for.
    const key = CSS.escape(`${column} ${keyOf(folded.nodes[0])}`);
    /** @type {SVGElement | null} */ (document.querySelector(`.node[data-key="${key}"]`))?.focus();
  };
  const button = svg(
    "g",
    { ...attributes, role: "button", tabindex: 0, "data-key": `more ${keyOf(ref)}`, click },
    content,
  );
  button.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    click();
  });
  return button;
}

/** @param {import("./layout.js").Layout} layout @param {string} label @param {Unfold} unfold */
export function graph({ boxes, edges }, label, unfold = () => {}) {
  const x = (/** @type {Box} */ box) => MARGIN + (box.column - boxes[0].column) * COLUMN;
  const y = (/** @type {Box} */ box) => MARGIN + box.row * ROW;
  const paths = edges.map(({ from, to, relation }) => {
    const [start, end] = [x(from) + WIDTH, x(to)];
    const line = `M${start} ${y(from) + HEIGHT / 2}H${(start + end) / 2}V${y(to) + HEIGHT / 2}H${end - 2}`;
    return [
      svg("path", { class: `edge ${relation}`, d: line }),
      svg("path", { class: "edge", d: `M${end - 7} ${y(to) + HEIGHT / 2 - 4}l5 4l-5 4` }),
    ];
  });
  const size = {
    width: Math.max(...boxes.map(x)) + WIDTH + MARGIN,
    height: Math.max(...boxes.map(y)) + HEIGHT + MARGIN,
  };
  return h(
    "div",
    { class: "graph", "data-key": label },
    svg(
      "svg",
      { ...size, role: "group", "aria-label": label },
      paths,
      boxes.map((box) => node(box, `translate(${x(box)} ${y(box)})`, unfold)),
    ),
  );
}

/** Scrolls a wide graph sideways if its subject is out of sight. @param {Element} parent */
export function centerSubject(parent) {
  const [frame, subject] = [".graph", ".node[aria-current]"].map((selector) =>
    parent.querySelector(selector),
  );
  if (!frame || !subject) return;
  const [outer, inner] = [frame, subject].map((element) => element.getBoundingClientRect());
  if (inner.right > outer.right)
    frame.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
}
