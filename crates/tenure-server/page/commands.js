// The commands that mend a finding, for the user to copy. The page itself changes nothing.

import { h } from "./dom.js";
import { kindAndGroup } from "./route.js";

/** @param {string} word */
const quote = (word) => (/^[\w./=:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * @param {Answers["drift"]} answer
 * @param {Compared} object
 * @param {Field} [field] Without one, the commands are for a missing object.
 */
export function commands({ context, sourceFlags = [] }, object, field) {
  if (field?.origin === "source") return null;
  const shared = [
    `${kindAndGroup(object)}/${object.name}`,
    ...(object.namespace ? ["-n", object.namespace] : sourceFlags.length > 0 ? [] : ["-A"]),
    ...(context ? ["--context", context] : []),
    ...sourceFlags,
    ...(field ? ["--path", field.path] : []),
  ];
  const lines = [
    ["revert", ...shared, ...(field ? [] : ["--recreate"])],
    ...(field && !field.masked && sourceFlags.length > 0 ? [["keep", ...shared, "--write"]] : []),
    ["accept", ...shared, "--reason", "WHY"],
  ];
  return h(
    "details",
    { class: "commands", "data-key": `commands ${field?.path}` },
    h("summary", {}, "Commands"),
    lines.map((words) => h("pre", {}, ["tenure", ...words].map(quote).join(" "))),
  );
}
