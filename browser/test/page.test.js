// What the recording cannot show: changes, failures, tokens, size and hostile text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, focused, hash, names, section, withMocks } from "./browser.js";
import { AT_WEB, FAILING, pod, ref, RELEASE, row, WEB } from "./mock.js";

const deployments = (...all) => all.map((name) => `Deployment ${name}`);
const drifted = (...fields) => ({ objects: [{ ...WEB, verdict: "drifted", declaredBy: RELEASE, fields }] });
const start = withMocks();

test("the worst comes first, and filters live in the address", async (t) => {
  const { page } = await start(t, [
    row("a"),
    row("b", { verdict: "unobserved" }),
    row("c", { verdict: "drifted", by: { manager: "kubectl-edit", user: "ada" } }),
    row("d", { verdict: "drifted", namespace: "mail" }),
    row("e", { verdict: "missing" }),
    row("f", { health: FAILING }),
  ]);
  await eventually(() => names(page), deployments(..."fedcba"));
  await page.getByRole("button", { name: "2 drifted" }).click();
  await page.getByLabel("Namespace").selectOption("shop");
  await page.getByLabel("Search").pressSequentially("ADA");
  assert.equal(hash(page), "#/?q=ADA&verdict=drifted&namespace=shop");
  await page.reload();
  await eventually(() => names(page), deployments("c"));
  await page.getByRole("button", { name: "1 drifted", pressed: true }).waitFor();
  await page.goBack();
  await page.goBack();
  await eventually(() => names(page), deployments("d", "c"));
  await page.keyboard.press("Escape");
  await eventually(() => names(page), deployments(..."fedcba"));
});

test("an empty overview with a gap is not called clean", async (t) => {
  const { page, mock } = await start(t, []);
  await page.getByText("Nothing is declared.").waitFor();
  mock.change({ complete: false, gaps: [{ reason: "unreachable", detail: "secrets timed out" }] });
  await page.getByText("Nothing is declared among what could be observed.").waitFor();
  assert.equal(await page.locator("main .notice").textContent(), "Not observed secrets timed out");
});

test("changes arrive live, and the focus stays on its object", async (t) => {
  const { page, mock } = await start(t, [row("a"), row("b"), row("c")]);
  await eventually(() => names(page), deployments(..."abc"));
  await page.keyboard.type("jj");
  mock.change({
    changed: [row("c", { health: FAILING }), row("d", { verdict: "missing" })],
    removed: [row("a")],
  });
  await eventually(() => names(page), deployments(..."cdb"));
  assert.equal(await focused(page), "#/object/Deployment.apps/shop/b");
  await page.getByRole("button", { name: "1 failing" }).waitFor();
});

test("it waits for the first sync, says when it is behind or cut off, and recovers", async (t) => {
  const { page, mock } = await start(t, [row("a")], { refusals: { changes: [503, "first sync"] } });
  const says = (words) => page.getByRole("status").getByText(words).waitFor();
  await says("Not ready yet");
  mock.refusals = {};
  await page.locator("#freshness").getByText("live").waitFor();
  mock.change({ freshness: { current: false, confirmedAt: "2026-01-02T03:04:05Z" } });
  await says("still judging the latest changes. What is shown was last confirmed at 2026-01-02 03:04 UTC");

  mock.refusals = { changes: [429, "too many streams"] };
  mock.hangUp();
  await says("Disconnected");
  assert.deepEqual(await names(page), deployments("a"));
  Object.assign(mock, { refusals: {}, rows: [row("b")] });
  await eventually(() => names(page), deployments("b"));
  assert.equal(await page.getByRole("status").textContent(), "");

  mock.refusals = { changes: [403, "you may not"] };
  mock.hangUp();
  await says("you may not");
  assert.deepEqual(await names(page), []);
});

test("20,000 objects make few elements, and each can be reached", async (t) => {
  const rows = Array.from({ length: 20_000 }, (_, index) => row(`app-${String(index).padStart(5, "0")}`));
  const { page, mock } = await start(t, rows);
  const last = "#/object/Deployment.apps/shop/app-19999";
  const isSmall = async () => assert.ok((await page.locator("*").count()) < 1_000);
  await page.getByText("20,000 objects").waitFor();
  await isSmall();
  await page.locator(".scroller").evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
  await page.getByText("app-10005").waitFor();
  await page.keyboard.press("j");
  await page.keyboard.press("End");
  assert.equal(await focused(page), last);
  await page.getByText("app-19990").waitFor();
  await isSmall();

  await page.keyboard.press("Enter");
  await section(page, "Health").waitFor();
  await page.keyboard.press("Escape");
  await page.getByText("app-19990").waitFor();
  assert.equal(await focused(page), last);

  mock.change({ changed: [row("app-12345", { verdict: "drifted" })] });
  await page.keyboard.press("Home");
  await eventually(async () => (await names(page))[0], "Deployment app-12345");
  await page.getByLabel("Search").fill("app-07777");
  await eventually(() => names(page), deployments("app-07777"));
});

test("it asks for a token, keeps it out of addresses, and forgets it", async (t) => {
  const { page, mock } = await start(t, [row("web")], { token: "open-sesame", at: AT_WEB });
  const signIn = async (token) => {
    await page.getByLabel("Bearer token").fill(token);
    await page.keyboard.press("Enter");
  };
  await signIn("wrong");
  await page.getByRole("alert").getByText("refused").waitFor();
  await signIn(" open-sesame ");
  await section(page, "Health").getByText("healthy").waitFor();
  await page.reload();
  await section(page, "Health").getByText("healthy").waitFor();
  assert.ok(![page.url(), ...mock.requests].join().includes("sesame"));

  mock.token = "renewed";
  mock.hangUp();
  await page.getByRole("alert").getByText("refused").waitFor();
  assert.equal(await section(page, "Health").count(), 0);
  await signIn("renewed");
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Bearer token").waitFor();
  assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);
});

test("fields show their values, who wrote them and when", async (t) => {
  const time = new Date(Date.now() - 3.5 * 3_600_000).toISOString();
  const change = { change: "changed", origin: "cluster" };
  const drift = drifted(
    {
      ...change,
      path: "a",
      declared: 0,
      live: "0",
      by: [{ manager: "k9s", user: "ada", time }],
      onUpgrade: "conflict",
    },
    { ...change, path: "b", declared: "x\ny\n", live: "x\nz\n", origin: "source" },
    { ...change, path: "c", masked: true },
  );
  const { page } = await start(t, [row("web")], { at: AT_WEB, answers: { drift } });
  await eventually(
    () => page.locator(".cause").allTextContents(),
    ["ada with k9s, 3 h agoan upgrade fails on it", "not applied yet", "changed in the cluster"],
  );
  assert.deepEqual(await page.locator(".values pre").allTextContents(), ["0", '"0"']);
  assert.deepEqual(await page.locator(".lines > *").allTextContents(), ["  x", "- y", "+ z"]);
  await page.getByText("The values are secret").waitFor();
});

test("a wide fan shows the worst, unfolds, and keeps focus and scroll when it changes", async (t) => {
  const nodes = Array.from({ length: 500 }, (_, index) =>
    pod(`web-${index}`, index === 400 ? FAILING : { state: "healthy" }),
  );
  const { page, mock } = await start(t, [row("web")], { at: AT_WEB, answers: { tree: { nodes } } });
  const boxes = () => page.locator(".node .name").allTextContents();
  await eventually(boxes, ["web", "web-400", "web-0", "web-1", "web-2", "web-3", "495 more"]);
  assert.equal(await page.locator(".node.bad .state").textContent(), "✕ failing: CrashLoopBackOff");
  await page.getByRole("button", { name: "495 more" }).press("Enter");
  await eventually(async () => (await boxes()).at(-1), "470 more");
  assert.equal(await focused(page), "#/object/Pod/shop/web-4");
  await page.keyboard.type("j".repeat(20));
  const place = async () => [
    await focused(page),
    await page.locator("main").evaluate((main) => main.scrollTop),
  ];
  const before = await place();
  assert.ok(before[1] > 0);

  // A Pod has no row, so only asking again can find this.
  nodes[0].health = FAILING;
  await eventually(() => page.locator(".node.bad").count(), 2);
  assert.deepEqual(await place(), before);

  mock.refusals = { tree: [429, "too many questions"] };
  mock.change({ changed: [row("web", { digest: "1" })] });
  await section(page, "Ownership").getByText("Not current").waitFor();
  assert.equal(await page.locator(".node.bad").count(), 2);
});

test("an owner that is gone is drawn, and is no link", async (t) => {
  const why = { end: "absent", stoppedAt: { ...ref("Shop", "old"), of: WEB, outcome: "absent" } };
  const { page } = await start(t, [], { at: AT_WEB, answers: { why } });
  await page.getByRole("img", { name: "Shop shop/old, no longer exists" }).waitFor();
  assert.equal(await page.locator("a.node").count(), 1);
});

test("markup in names, annotations and messages stays text", async (t) => {
  const markup = (where) => `"><img class=injected src=x onerror=alert(1)>${where}`;
  const object = ref("Deployment", markup("name"));
  const health = {
    state: "failing",
    reason: markup("reason"),
    message: markup("message"),
    conditions: [markup("condition")],
  };
  const by = { manager: markup("manager"), user: markup("user") };
  const annotation = {
    path: `metadata.annotations["${markup("key")}"]`,
    change: "changed",
    by: [by],
    declared: "a\n",
    live: `${markup("value")}\u202e\n`,
  };
  const { page, mock } = await start(
    t,
    [row(object.name, { health, by, declaredBy: ref("File", markup("file"), "", "") })],
    {
      answers: {
        status: { objects: [{ ...object, health }] },
        drift: drifted(annotation),
        tree: { nodes: [{ ...pod(markup("pod"), health), parent: object }] },
        impact: { warnings: [{ ...object, message: markup("warning") }] },
        orphans: { objects: [{ ...object, reason: "owner-gone", finalizers: [markup("finalizer")] }] },
      },
    },
  );
  const shows = async (...places) => {
    const absent = async () => {
      const text = await page.locator("main").textContent();
      return places.filter((where) => !text.includes(markup(where)));
    };
    await eventually(absent, []);
    assert.equal(await page.locator(".injected").count(), 0);
  };
  await shows("name", "reason", "manager", "user", "file");
  mock.change({ gaps: [{ detail: markup("gap") }] });
  await shows("gap");
  await page.locator("a.row").click();
  await shows("name", "message", "condition", "key", "value\\u{202e}", "pod", "warning");
  await page.keyboard.press("2");
  await shows("name", "finalizer");
  const release = { status: markup("status"), chart: markup("chart"), description: markup("description") };
  mock.change({ changed: [row("shop", { ...RELEASE, members: 0, release })] });
  await page.goto(`${mock.url}#/object/Release.helm.sh/shop/shop`);
  await shows("status", "chart", "description");
  await page.goto(`${mock.url}#/?declaredBy=${encodeURIComponent(markup("address"))}`);
  await shows("address");
});

test("the theme follows the system, and a key switches it", async (t) => {
  const { page } = await start(t, [row("a")], { options: { colorScheme: "dark" } });
  const isDark = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);
  assert.equal(await isDark(), true);
  await page.keyboard.press("t");
  await page.reload();
  assert.equal(await isDark(), false);
  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keys" }).waitFor();
});

test("a narrow window never scrolls sideways", async (t) => {
  const long = "long".repeat(60);
  const answers = {
    drift: drifted({ path: long, change: "added", live: long }),
    tree: { nodes: [pod(long, FAILING)] },
  };
  const { page } = await start(t, [row(long), row("web")], {
    answers,
    options: { viewport: { width: 360, height: 700 } },
  });
  const overflows = () =>
    page.locator("html, main").evaluateAll((all) => all.some((it) => it.scrollWidth > it.clientWidth));
  await page.locator("a.row").last().waitFor();
  assert.equal(await overflows(), false);
  await page.locator("a.row").last().click();
  await page.locator(".node.bad").waitFor();
  await page.locator(".field").waitFor();
  assert.equal(await overflows(), false);
});

test("on a phone the graph opens with its subject in sight", async (t) => {
  const chain = [WEB, ref("Shop", "a"), ref("Mall", "b")];
  const options = { viewport: { width: 360, height: 700 } };
  const { page } = await start(t, [row("web")], { at: AT_WEB, answers: { why: { chain } }, options });
  const { x, width } = await page.locator(".node[aria-current]").boundingBox();
  assert.ok(x >= 0 && x + width <= 360, `${x}`);
});

test("a button that disappears passes the focus on", async (t) => {
  const nodes = Array.from({ length: 7 }, (_, index) => pod(`web-${index}`, FAILING));
  const deleted = Array.from({ length: 203 }, (_, index) => pod(`old-${index}`));
  const answers = { tree: { nodes }, impact: { deleted } };
  const { page, mock } = await start(t, [row("web")], { at: "#/?kind=Job", answers });
  const label = () => page.evaluate(() => document.activeElement.ariaLabel);
  await page.getByRole("button", { name: "Clear filters" }).press("Enter");
  assert.equal(await label(), "Search");

  await page.locator("a.row").click();
  await page.getByRole("button", { name: "2 more" }).press("Enter");
  assert.equal(await focused(page), "#/object/Pod/shop/web-5");
  await page.getByRole("button", { name: "Show 3 more" }).press("Enter");
  assert.equal(await focused(page), "#/object/Pod/shop/old-200");

  deleted.length = 1;
  mock.change({ changed: [row("web", { digest: "1" })] });
  await eventually(label, "If it were deleted");
});

test("what a deletion would take is asked again as often as the graph", async (t) => {
  const { page, mock } = await start(t, [], { at: AT_WEB });
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
  await page.reload();
  await section(page, "If it were deleted").getByText("nothing else").waitFor();
  await page.locator(".node").waitFor();
  mock.answers = { tree: { nodes: [pod("new", FAILING)] }, impact: { deleted: [pod("new")] } };
  await page.clock.runFor(5_000);
  await eventually(() => page.locator("a[href$='/new']").count(), 2);
});

test("an outage names its cause once, and shows no reassuring zeros", async (t) => {
  const { page, mock } = await start(t, [row("a")]);
  await page.locator("a.row").waitFor();
  const gaps = ["Job", "Pod", "Role", "Secret"].map((kind) => ({
    kind,
    namespace: "",
    reason: "unreachable",
    detail: `cannot watch ${kind.toLowerCase()}s: connection refused`,
  }));
  mock.change({
    complete: false,
    gaps,
    removed: [row("a")],
    freshness: { current: false, reason: "unreachable" },
  });
  await page.getByRole("status").getByText("Tenure cannot reach the API server.").waitFor();
  assert.equal(
    await page.locator("main summary").textContent(),
    "cannot watch Secret, Job, Pod and 1 more: connection refused",
  );
  await page.getByRole("button", { name: "– failing" }).waitFor();

  mock.answers = { orphans: { complete: false, gaps } };
  await page.keyboard.press("2");
  await page.getByText("Not known. No object could be observed.").waitFor();
});

test("search understands kubectl's names and every writer, and finds undeclared objects", async (t) => {
  const declaredBy = ref("File", "deploy/web.yaml", "", "");
  const by = { manager: "kubectl-label" };
  const rows = [
    row("web", { declaredBy, by, alsoBy: [{ manager: "kubectl", subresource: "scale" }] }),
    row("web", { ...ref("Service", "web", ""), declaredBy }),
    row("db"),
  ];
  const { page, mock } = await start(t, rows);
  await page.locator("a.row").first().waitFor();
  mock.change({
    kinds: [
      { group: "apps", kind: "Deployment", names: ["deployments", "deploy"] },
      { group: "", kind: "Service", names: ["services", "svc"] },
    ],
  });
  for (const [text, expected] of [
    ["deploy/web", ["Deployment web"]],
    ["svc web", ["Service web"]],
    ["deployments.apps/db", ["Deployment db"]],
    ["kubectl scale", ["Deployment web"]],
    ["deploy/web.yaml", ["Deployment web", "Service web"]],
    ["Service shop/web", ["Service web"]],
  ]) {
    await page.getByLabel("Search").fill(text);
    await eventually(() => names(page), expected);
  }
  await page.getByText("No undeclared object matches.").waitFor();

  mock.answers = { undeclared: { total: 60, objects: [pod("web-1")] } };
  await page.getByLabel("Search").fill("po/web");
  await page.getByText("No declared object matches.").waitFor();
  await page.getByText("60 undeclared objects").waitFor();
  await page.getByRole("link", { name: "Pod shop/web-1" }).click();
  assert.equal(hash(page), "#/object/Pod/shop/web-1");
});

test("the timeline shows each change's values as text, and what it covers", async (t) => {
  const time = "2026-01-02T03:04:05Z";
  const fields = [{ path: "spec.replicas", before: 3, after: "<img src=x>" }];
  const entry = {
    ...WEB,
    time,
    source: "store",
    summary: "changed",
    by: [{ manager: "kubectl", user: "ada" }],
    fields,
  };
  const { page, mock } = await start(t, [row("web")]);
  await page.getByRole("link", { name: "History" }).click();
  await page.getByText("Other changes may have left no trace.").waitFor();
  mock.answers = {
    history: {
      entries: [entry],
      covers: [{ source: "store", from: time, to: time, detail: "every change" }],
    },
  };
  await page.getByLabel("Namespace").selectOption("shop");
  await page.getByText("Covers every change: 2026-01-02 03:04 UTC").waitFor();
  await eventually(() => mock.requests.some((url) => url.endsWith("history?namespace=shop")), true);
  assert.equal(await page.locator(".changed").textContent(), 'spec.replicasbefore3after"<img src=x>"');
  await page.getByRole("link", { name: "Deployment shop/web" }).click();
  await section(page, "History").getByText("ada").waitFor();
});
