// Addresses: `#/?FILTERS`, `#/orphans`, `#/history?namespace=NAME` and `#/object/Kind.group/namespace/name`.

export const FILTERS = /** @type {const} */ (["q", "verdict", "health", "namespace", "kind", "declaredBy"]);

/** @typedef {Partial<Record<(typeof FILTERS)[number], string>>} Filters */
/** @typedef {{view: "overview", filters: Filters} | {view: "object", ref: Ref} | {view: "history", namespace: string} | {view: "orphans" | "unknown"}} Route */

/** @param {Ref} ref */
export const kindAndGroup = (ref) => (ref.group ? `${ref.kind}.${ref.group}` : ref.kind);

/** @param {Ref} ref */
const segments = (ref) => [kindAndGroup(ref), ref.namespace, ref.name].filter(Boolean);

/** An object's identity as one string. @param {Ref} ref */
export const keyOf = (ref) => segments(ref).join("/");

/** @param {Ref} ref */
export const isRelease = (ref) => ref.group === "helm.sh" && ref.kind === "Release";

/** @param {Filters} filters */
export function overviewAddress(filters) {
  const query = `${new URLSearchParams(Object.entries(filters).filter(([, value]) => value))}`;
  return query ? `#/?${query}` : "#/";
}

/** @param {string} namespace */
export const historyAddress = (namespace) =>
  namespace ? `#/history?${new URLSearchParams({ namespace })}` : "#/history";

/** A file or field manager is no object, and leads to what it declares. @param {Ref} ref */
export function addressOf(ref) {
  if (!ref.group && ["File", "FieldManager"].includes(ref.kind))
    return overviewAddress({ declaredBy: keyOf(ref) });
  return `#/object/${segments(ref).map(encodeURIComponent).join("/")}`;
}

/** @param {string} hash @returns {Route} */
export function parse(hash) {
  const [, path, search] = /^#?\/?([^?]*)(.*)$/.exec(hash) ?? [];
  if (path === "") {
    const query = new URLSearchParams(search);
    return {
      view: "overview",
      filters: Object.fromEntries(FILTERS.map((name) => [name, query.get(name) ?? ""])),
    };
  }
  if (path === "history")
    return { view: "history", namespace: new URLSearchParams(search).get("namespace") ?? "" };
  if (path === "orphans") return { view: "orphans" };
  const object = /^object\/([^/.]+)(?:\.([^/]+))?(?:\/([^/]+))?\/([^/]+)$/.exec(path);
  if (!object) return { view: "unknown" };
  try {
    const [kind, group, namespace, name] = object.slice(1).map((part) => decodeURIComponent(part ?? ""));
    return { view: "object", ref: { group, kind, namespace, name } };
  } catch {
    return { view: "unknown" };
  }
}
