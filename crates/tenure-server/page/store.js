// The overview, kept current from the server's stream of changes.

import { explain, readChanges, Refusal } from "./api.js";
import { keyOf } from "./route.js";
import { entryOf, worstFirst } from "./rows.js";

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 15_000;
const SYNC_RETRY_MS = 2_000;

/**
 * Dispatches `change` when the rows or the connection change, and `freshness` when the server starts or stops
 * being current.
 */
class Store extends EventTarget {
  /** @type {"connecting" | "syncing" | "connected" | "disconnected" | "forbidden"} */
  connection = "connecting";
  /** Why it is not connected, in words. */
  trouble = "";
  /** @type {(Heading & {user?: string}) | null} Null until there is something to show. */
  heading = null;
  /** @type {Map<string, import("./rows.js").Entry>} */
  #entries = new Map();
  /** @type {import("./rows.js").Entry[] | null} */
  #sorted = null;
  /** @type {Map<string, import("./rows.js").Entry[]> | null} */
  #byDeclarer = null;
  #following = new AbortController();

  /** Every entry, the worst first. It is the same array until a row changes. */
  get entries() {
    return (this.#sorted ??= [...this.#entries.values()].sort(worstFirst));
  }

  /** @param {Ref} ref */
  row(ref) {
    return this.#entries.get(keyOf(ref))?.row;
  }

  /** The rows of what an object or a release declares, the worst first. @param {Ref} ref */
  members(ref) {
    this.#byDeclarer ??= Map.groupBy(this.entries, (entry) => entry.declarer);
    return (this.#byDeclarer.get(keyOf(ref)) ?? []).map((entry) => entry.row);
  }

  /** The time that ages are counted from: a snapshot's own, as in the terminal. */
  now() {
    return this.heading?.snapshotTime ? Date.parse(this.heading.snapshotTime) : Date.now();
  }

  /** Follows the stream, and opens it again whenever it ends, until `stop`. */
  async follow() {
    this.stop();
    const { signal } = (this.#following = new AbortController());
    let delay = FIRST_RETRY_MS;
    this.#announce("connecting");
    while (!signal.aborted) {
      const error = await readChanges(signal, (event, data) => {
        if (event === "change") delay = FIRST_RETRY_MS;
        this.#receive(event, data);
      }).catch((error) => error);
      if (signal.aborted) return;
      const status = error instanceof Refusal ? error.status : 0;
      if (status === 403) this.clear();
      const connection =
        status === 403 ? "forbidden" : status === 503 && !this.heading ? "syncing" : "disconnected";
      this.#announce(connection, error ? explain(error) : "the connection ended");
      await new Promise((resolve) => setTimeout(resolve, delay * (1 + Math.random() / 4)));
      delay = Math.min(2 * delay, connection === "syncing" ? SYNC_RETRY_MS : LAST_RETRY_MS);
    }
  }

  stop() {
    this.#following.abort();
  }

  clear() {
    this.heading = this.#sorted = this.#byDeclarer = null;
    this.#entries.clear();
  }

  /** @param {string} event @param {string} data */
  #receive(event, data) {
    if (event === "overview") {
      const { objects, ...heading } = /** @type {Overview} */ (JSON.parse(data));
      this.clear();
      this.heading = heading;
      this.#apply(objects, []);
    } else if (event === "change") {
      const { changed, removed, ...heading } = /** @type {Change} */ (JSON.parse(data));
      const wasCurrent = this.heading?.freshness.current;
      this.heading = { ...this.heading, ...heading };
      this.#apply(changed, removed);
      if (heading.freshness.current !== wasCurrent) this.dispatchEvent(new Event("freshness"));
    }
  }

  /** @param {Row[]} changed @param {Ref[]} removed */
  #apply(changed, removed) {
    for (const ref of removed) this.#entries.delete(keyOf(ref));
    for (const entry of changed.map(entryOf)) this.#entries.set(entry.key, entry);
    if (changed.length + removed.length > 0) this.#sorted = this.#byDeclarer = null;
    this.#announce("connected");
  }

  /** @param {Store["connection"]} connection */
  #announce(connection, trouble = "") {
    this.connection = connection;
    this.trouble = trouble;
    this.dispatchEvent(new Event("change"));
  }
}

export const store = new Store();
