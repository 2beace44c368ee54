// Answers put into words, the same as in the terminal.

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** A verdict or a state. @param {string} word */
export const label = (word) => (word === "unobserved" ? "not observed" : word.replace("-", " "));

/** @param {Ref} ref */
export const nameOf = (ref) => `${ref.kind} ${ref.namespace ? `${ref.namespace}/` : ""}${ref.name}`;

/** An object, without the namespace if it shares it with the other. @param {Ref} ref @param {Ref} other */
export const beside = (ref, other) =>
  ref.namespace === other.namespace ? `${ref.kind} ${ref.name}` : nameOf(ref);

/** @param {Declarer} by */
export function declarer(by) {
  if (by.kind === "File") return by.line ? `${by.name}:${by.line}` : by.name;
  return by.kind === "FieldManager" ? by.name : nameOf(by);
}

/** @param {string} time */
export const utc = (time) => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;

/** @param {string} time @param {number} now */
export function ago(time, now) {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h ago` : `${Math.floor(hours / 24)} days ago`;
}

/** "a, b, c and 4 more". @param {string[]} names */
export const someOf = (names) =>
  names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${number(names.length - 3)} more` : "");

/** Keeps the end too, which is what tells a workload's Pods apart. @param {string} text @param {number} most */
export function shorten(text, most) {
  const characters = [...text];
  if (characters.length <= most) return text;
  return `${characters.slice(0, most - 9).join("")}…${characters.slice(-8).join("")}`;
}

/** A line for each gap, but one for all the denials of a namespace if there are many. @param {Gap[]} gaps */
export function gapLines(gaps) {
  const denied = Map.groupBy(
    gaps.filter((gap) => gap.reason === "denied"),
    (gap) => gap.namespace,
  );
  const lines = gaps.map(({ reason, namespace, detail }) => {
    const kinds = reason === "denied" ? (denied.get(namespace) ?? []).map((gap) => gap.kind) : [];
    if (kinds.length <= 2) return detail || reason;
    return `you may not read ${someOf(kinds)} ${namespace ? `in ${namespace}` : "across the cluster"}`;
  });
  return [...new Set(lines)].sort();
}

/** What became of an owner, or nothing if it is there. @param {OwnerLink} link */
export function fate({ outcome, detail, of }) {
  switch (outcome) {
    case undefined:
      return "";
    case "absent":
      return "no longer exists";
    case "replaced":
      return "was deleted and made again";
    case "invalid":
      return of.namespace ? "has a malformed reference" : "cannot own a cluster-scoped object";
    case "withheld":
      return "you may not read";
    default:
      return detail ? `is unknown: ${detail}` : "is unknown";
  }
}

/** @param {OwnerLink} link */
export const owner = (link) => beside(link, link.of) + (link.outcome ? `, which ${fate(link)}` : "");

/** @type {Record<string, string>} */
const DOUBTS = {
  omitted: "but its list omits that",
  unreadable: "but it has no current list",
  remote: "but it deploys to another cluster",
  "no-such-manager": "but it does not exist here",
  withheld: "and you may not read its list",
  unchecked: "and its list could not be read",
};

/** @param {Manager} manager */
export function evidence({ evidence, check, of }) {
  if (evidence === "recorded") return `recorded: it lists ${of.kind} ${of.name}`;
  return `claimed by ${of.kind} ${of.name}${check ? `, ${DOUBTS[check] ?? check}` : ""}`;
}
