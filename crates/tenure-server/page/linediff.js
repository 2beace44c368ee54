// The difference between two texts, line by line.

/** @typedef {{sign: " " | "-" | "+" | "…", text: string}} Line */

const CONTEXT = 3;
/** Beyond this many comparisons, the differing middle is shown as replaced whole. */
const MOST_CELLS = 1_000_000;

/** @param {Line["sign"]} sign @param {string[]} texts */
const signed = (sign, texts) => texts.map((text) => ({ sign, text }));

/** By the longest common subsequence. @param {string[]} a @param {string[]} b @returns {Line[]} */
function align(a, b) {
  if (a.length * b.length > MOST_CELLS) return [...signed("-", a), ...signed("+", b)];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  /** @type {Line[]} */
  const lines = [];
  let [i, j] = [0, 0];
  while (i < a.length && j < b.length) {
    if (a[i] === b[j]) {
      lines.push({ sign: " ", text: a[i++] });
      j++;
    } else if (common[i + 1][j] >= common[i][j + 1]) lines.push({ sign: "-", text: a[i++] });
    else lines.push({ sign: "+", text: b[j++] });
  }
  return [...lines, ...signed("-", a.slice(i)), ...signed("+", b.slice(j))];
}

/** Each run of lines that are far from any change becomes one `…`. @param {Line[]} lines */
function elide(lines) {
  /** @type {Line[]} */
  const shown = [];
  lines.forEach((line, index) => {
    const near = lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1);
    if (near.some(({ sign }) => sign !== " ")) shown.push(line);
    else if (shown.at(-1)?.sign !== "…") shown.push({ sign: "…", text: "" });
  });
  return shown;
}

/** @param {string} before @param {string} after */
export function lineDiff(before, after) {
  const bothEndALine = before.endsWith("\n") && after.endsWith("\n");
  const [a, b] = [before, after].map((text) => (bothEndALine ? text.slice(0, -1) : text).split("\n"));
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return elide([
    ...signed(" ", a.slice(0, head)),
    ...align(a.slice(head, a.length - tail), b.slice(head, b.length - tail)),
    ...signed(" ", a.slice(a.length - tail)),
  ]);
}
