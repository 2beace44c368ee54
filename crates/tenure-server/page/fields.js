// An object's field differences, with who wrote each and when.

import { commands } from "./commands.js";
import { h } from "./dom.js";
import { lineDiff } from "./linediff.js";
import { gaps, items, link, notice, quiet, writer } from "./parts.js";
import { isRelease } from "./route.js";
import { count, declarer } from "./words.js";

const LONGEST_INLINE = 72;

/** @type {Record<string, string>} */
const SIGNS = { changed: "~", removed: "−", added: "+", edited: "*" };
/** @type {Record<string, string>} */
const UPGRADES = {
  revert: "an upgrade reverts it",
  keep: "an upgrade keeps it",
  conflict: "an upgrade fails on it",
};
/** @type {Record<string, string>} */
const VERDICTS = {
  "in-sync": "No field differs from its declaration.",
  missing: "It is declared, and the cluster does not have it.",
  extra: "It is marked as deployed from there, and no longer declared.",
};

/** A string is quoted, so that "1" and 1 differ, unless it has several lines. @param {unknown} value */
function spell(value) {
  if (typeof value === "string" && value.includes("\n")) return value;
  const line = JSON.stringify(value);
  return line.length > LONGEST_INLINE ? JSON.stringify(value, null, 2) : line;
}

/** @param {Pick<Field, "path" | "declared" | "live" | "masked">} field @param {string[]} names What the two sides are called. */
export function values({ path, declared, live, masked }, names = ["declared", "live"]) {
  if (masked) return quiet("The values are secret, and not shown.");
  const [before, after] = [declared, live].map((value) => (value === undefined ? undefined : spell(value)));
  const block = { "data-key": `values ${path}`, tabindex: 0 };
  if (before && after && (before + after).includes("\n")) {
    const lines = lineDiff(before, after).map(({ sign, text }) =>
      h(sign === "-" ? "del" : sign === "+" ? "ins" : "span", {}, `${sign} ${text}`),
    );
    return [
      h("pre", { class: "lines", ...block }, lines),
      h("small", { class: "quiet" }, `− ${names[0]}, + ${names[1]}`),
    ];
  }
  const side = (/** @type {string | undefined} */ text, /** @type {number} */ index) =>
    text &&
    h(
      "div",
      {},
      h("dt", {}, names[index]),
      h("dd", {}, h("pre", { class: index ? "live" : "declared", ...(text.includes("\n") && block) }, text)),
    );
  return h("dl", { class: "values" }, [before, after].map(side));
}

/** @param {Field} field */
function origin({ origin, change, by = [], note }) {
  if (by.length === 0 && note) return "";
  if (origin === "source") {
    const what = change === "added" ? "no longer declared" : "not applied yet";
    return by.length > 0 ? `${what}; the live value is from` : what;
  }
  if (by.length > 0) return "";
  if (origin === "cluster") return change === "removed" ? "removed in the cluster" : "changed in the cluster";
  return change === "removed" ? "removed, or not applied yet" : "no writer on record";
}

/** @param {Field} field @param {Node | null} [mending] */
function difference(field, mending) {
  const { change, by = [], note, onUpgrade, ignoredBy } = field;
  return h(
    "li",
    { class: "field" },
    h("span", { class: "sign", role: "img", "aria-label": change, title: change }, SIGNS[change] ?? "?"),
    h("div", {}, h("code", {}, field.path), values(field), mending),
    h(
      "div",
      { class: "cause" },
      [note, ignoredBy && `ignored by ${ignoredBy}`, origin(field)].map(
        (words) => words && h("span", {}, words),
      ),
      by.map(writer),
      onUpgrade &&
        h(
          "span",
          { class: onUpgrade === "conflict" ? "toned bad" : "quiet" },
          UPGRADES[onUpgrade] ?? onUpgrade,
        ),
    ),
  );
}

/** A value that is not drift, but that a person owns. @param {Held} held */
function heldValue({ path, by, accepted }) {
  const words = accepted
    ? "accepted, but the next upgrade fails on it"
    : [
        "as declared, but an upgrade that changes it fails, since it is still owned by ",
        ...by.flatMap((who, index) => [index > 0 && "; ", writer(who)]),
      ];
  return [h("code", {}, path), h("span", {}, words)];
}

/** @param {Answers["drift"]} answer */
export function drift(answer) {
  const object = answer.objects.at(0);
  if (!object) {
    const words = answer.complete ? "Nothing declares it" : "No declaration of it could be seen";
    return [h("p", { class: "quiet" }, `${words}, so there is nothing to compare.`), gaps(answer)];
  }
  const { verdict, fields, detail, note, ignored, accepted, declaredBy } = object;
  const { by = [], unclassed = [], ignoredFields = [], held = [] } = object;
  /** @param {string | null} title @param {Field[]} some */
  const list = (title, some) =>
    some.length > 0 && [
      title && h("h3", {}, title),
      h(
        "ul",
        { class: "fields" },
        some.map((field) => difference(field, title ? null : commands(answer, object, field))),
      ),
    ];
  const remarks = [
    verdict === "in-sync" && (ignored || accepted) ? "No difference counts as drift." : VERDICTS[verdict],
    verdict === "missing" && isRelease(declaredBy) && "The next upgrade makes it again.",
    fields.length > 0 && `${count(fields.length, "field")} ${fields.length === 1 ? "differs" : "differ"}.`,
    note && `Note: ${note}.`,
    ignored && `${count(ignored, "difference")} ignored.`,
    accepted && `${count(accepted, "difference")} accepted.`,
  ];
  return [
    h(
      "p",
      {},
      "Declared by ",
      link(declaredBy, declarer(declaredBy)),
      ". ",
      remarks.filter(Boolean).join(" "),
    ),
    by.map((who) => h("p", {}, "Deleted by ", writer(who))),
    detail && notice("unseen", verdict === "unobserved" ? "Not observed" : "Observed in part", detail),
    verdict === "missing" && commands(answer, object),
    list(null, fields),
    held.length > 0 && [h("h3", {}, "A Helm upgrade can fail on these"), items("held", held, heldValue)],
    list("Added by unclassed managers, not counted as drift", unclassed),
    list("Ignored", ignoredFields),
  ];
}
