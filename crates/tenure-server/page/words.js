// Answers put into words, the same as in the terminal.

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** A verdict or a state. @param {string} word */
export const label = (word) =>
  ({ unobserved: "not observed", stuck: "stuck release" })[word] ?? word.replace("-", " ");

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

/** A field manager with its subresource, such as "kubectl scale". @param {Writer} by */
export const client = ({ manager, subresource }) => (subresource ? `${manager} ${subresource}` : manager);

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

/** Cuts out the middle, since a workload's Pods differ only at the end. @param {string} text @param {number} most */
export function shorten(text, most) {
  const characters = [...text];
  if (characters.length <= most) return text;
  return `${characters.slice(0, most - 9).join("")}…${characters.slice(-8).join("")}`;
}

/** A gap's detail such as "cannot watch pods: connection refused", split into the action and the cause. */
const FAILURE = /^(cannot \w+) [^:]*: (.*)$/;

/** What gaps must have in common to share a line, as the words before and after their kinds. @param {Gap} gap */
function frame({ kind, reason, namespace, detail }) {
  const place = namespace ? ` in ${namespace}` : " across the cluster";
  if (kind && reason === "denied") return ["you may not read", place];
  const [, action, cause] = FAILURE.exec(detail) ?? [];
  return kind && action ? [action, `${namespace ? place : ""}: ${cause}`] : [detail];
}

/** A line for each gap, but one line for many kinds with the same cause. @param {Gap[]} gaps */
export function gapLines(gaps) {
  const lines = [...Map.groupBy(gaps, (gap) => frame(gap).join("\n")).values()].flatMap((group) => {
    const [before, after] = frame(group[0]);
    if (group.length <= 2 || after === undefined) return group.map((gap) => gap.detail || gap.reason);
    // Secrets come first, since without them no Helm release can be read.
    const kinds = group
      .map((gap) => gap.kind)
      .sort((a, b) => Number(b === "Secret") - Number(a === "Secret"));
    return `${before} ${someOf(kinds)}${after}`;
  });
  return [...new Set(lines)].sort();
}

/** Remarks on what `scan` counts but does not report as drift. @param {Heading} heading */
export const uncounted = ({
  summary: { ignored, accepted, unclassed, unmanaged },
  unused,
  unreadRules = [],
  remarks = [],
}) =>
  [
    ...remarks,
    ignored && `${count(ignored, "difference")} ignored.`,
    accepted && `${count(accepted, "difference")} accepted.`,
    unclassed && `${count(unclassed, "field")} added by unclassed managers, not counted as drift.`,
    unmanaged && `${count(unmanaged, "object")} made by hand and declared nowhere, not counted as drift.`,
    ...unused.map((rule) => `Note: ${rule} matches nothing.`),
    ...unreadRules.map((rule) => `Ignore rule not read: ${rule}.`),
  ]
    .filter(Boolean)
    .join(" ");

/** What became of an owner, or nothing if it is there. @param {OwnerLink} link */
export function fate({ outcome, detail, of }) {
  switch (outcome) {
    case "found":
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
      return `is unknown: ${detail ?? "Events are left out"}`;
  }
}

/** @param {OwnerLink} link */
export const owner = (link) => beside(link, link.of) + (fate(link) ? `, which ${fate(link)}` : "");

/** @type {Record<string, string>} */
const DOUBTS = {
  omitted: "but its list omits that",
  unreadable: "but it has no current list of its objects",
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
