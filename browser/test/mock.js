// A stand-in for `tenure serve` that serves the page from disk, under a path prefix, with answers that a test sets.

import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";

export const FOLDER = new URL("../../crates/tenure-server/page/", import.meta.url);
const PREFIX = "/tenure/";
const POLICY =
  "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";
const TYPES = { html: "text/html", css: "text/css", js: "text/javascript", svg: "image/svg+xml" };

export const ref = (kind, name, group = "apps", namespace = "shop") => ({ group, kind, namespace, name });
export const RELEASE = ref("Release", "shop", "helm.sh");
export const row = (name, more = {}) => ({
  ...ref("Deployment", name),
  verdict: "in-sync",
  fields: 0,
  declaredBy: RELEASE,
  health: { state: "healthy", reason: "" },
  digest: "0",
  ...more,
});

export const WEB = ref("Deployment", "web");
export const AT_WEB = "#/object/Deployment.apps/shop/web";
export const FAILING = { state: "failing", reason: "CrashLoopBackOff" };
export const pod = (name, health) => ({ ...ref("Pod", name, ""), via: "owner", parent: WEB, health });

export class Mock {
  heading = {
    complete: true,
    gaps: [],
    freshness: { current: true, confirmedAt: "2026-01-02T03:04:05Z" },
    summary: {},
    unused: [],
    kinds: [],
  };
  /** Keys to add to the plain answer of each question. */
  answers = {};
  /** A `[status, words]` to answer a path with. */
  refusals = {};
  token = null;
  user = undefined;
  requests = [];
  #streams = new Set();
  #server = createServer((request, response) => this.#handle(request, response));

  static async start(t, rows, settings = {}) {
    const mock = Object.assign(new Mock(), { rows }, settings);
    await once(mock.#server.listen(0, "127.0.0.1"), "listening");
    mock.url = `http://127.0.0.1:${mock.#server.address().port}${PREFIX}`;
    t.after(() => mock.#server.close().closeAllConnections());
    return mock;
  }

  change(change) {
    const data = JSON.stringify({ ...this.heading, changed: [], removed: [], ...change });
    for (const stream of this.#streams) stream.write(`event: change\ndata: ${data}\n\n`);
  }

  hangUp() {
    for (const stream of this.#streams) stream.destroy();
  }

  #handle(request, response) {
    this.requests.push(request.url);
    const url = new URL(request.url, this.url);
    const path = url.pathname.slice(PREFIX.length);
    const send = (status, type, body) =>
      response.writeHead(status, { "Content-Type": type, "Content-Security-Policy": POLICY }).end(body);
    const refuse = (status, error) => send(status, "application/json", JSON.stringify({ error }));
    const file = path === "" ? "index.html" : readdirSync(FOLDER).find((name) => path === `assets/${name}`);
    if (file) return send(200, TYPES[file.split(".")[1]], readFileSync(new URL(file, FOLDER)));

    const question = path.replace("api/v1/", "");
    if (this.token && request.headers.authorization !== `Bearer ${this.token}`)
      return refuse(401, "no valid token");
    if (this.refusals[question]) return refuse(...this.refusals[question]);
    if (question === "changes") return this.#stream(response);
    const answer = this.#answer(question, url.searchParams);
    return answer ? send(200, "application/json", JSON.stringify(answer)) : refuse(404, "no such path");
  }

  #stream(response) {
    const data = JSON.stringify({ ...this.heading, context: "prod", user: this.user, objects: this.rows });
    response
      .writeHead(200, { "Content-Type": "text/event-stream" })
      .write(`event: overview\ndata: ${data}\n\n`);
    this.#streams.add(response);
    response.on("close", () => this.#streams.delete(response));
  }

  #answer(question, query) {
    const [, kind, group = "", name] = /^([^./]+)(?:\.([^/]+))?\/(.*)$/s.exec(query.get("ref")) ?? [];
    const subject = { ...ref(kind, name, group, query.get("namespace") ?? ""), read: "present" };
    const health = { state: "healthy" };
    const plain = {
      drift: { objects: [] },
      status: { objects: [{ ...subject, health }] },
      why: { subject, chain: [subject], end: "root", manager: null },
      tree: { subject, health, nodes: [] },
      impact: { subject, deleted: [], possible: [], held: [], warnings: [] },
      history: { covers: [], truncated: false, entries: [] },
      undeclared: { total: 0, objects: [] },
      orphans: { examined: 0, deployedElsewhere: 0, objects: [] },
    }[question];
    return plain && { complete: true, gaps: [], ...plain, ...this.answers[question] };
  }
}
