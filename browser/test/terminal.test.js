// Whatever the terminal says of an object, the page says too.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, names, section, withMocks } from "./browser.js";
import { AT_WEB, FAILING, pod, ref, RELEASE, row, WEB } from "./mock.js";

const AT_RELEASE = "#/object/Release.helm.sh/shop/shop";
const SERVICE = ref("Service", "web", "");
const DEPLOYED = { healthy: true, status: "deployed", revision: 1, comparedRevision: 1, chart: "shop-1.0" };
const start = withMocks();

/** Waits until the text of `locator` has each of the phrases, in this order. */
const says = (locator, ...phrases) =>
  eventually(async () => {
    const text = await locator.textContent();
    let at = 0;
    return phrases.filter((phrase) => (at = text.indexOf(phrase, at)) < 0);
  }, []);

const brokenRelease = (release) => [
  row("shop", { ...RELEASE, verdict: "missing", health: { ...FAILING, from: WEB }, members: 2, release }),
  row("web", { health: FAILING }),
  row("web", { ...SERVICE, verdict: "missing", health: undefined }),
  row("other", { declaredBy: ref("File", "a.yaml", "", "") }),
];

test("the tiles count what scan counts, and each leads to as many rows", async (t) => {
  const { page, mock } = await start(t, brokenRelease({ ...DEPLOYED, healthy: false, status: "failed" }));
  await page.getByText("3 objects, 1 release").waitFor();
  await page.getByRole("link", { name: "Release shop shop missing 1 of 2 objects failing" }).waitFor();
  for (const [name, expected] of [
    ["1 missing", ["Service web"]],
    ["2 in sync", ["Deployment web", "Deployment other"]],
    ["1 stuck release", ["Release shop"]],
    ["1 failing", ["Deployment web"]],
  ]) {
    await page.getByRole("button", { name }).click();
    await eventually(() => names(page), expected);
    await page.keyboard.press("Escape");
  }
  mock.change({ summary: { ignored: 2, accepted: 1, unmanaged: 3 }, unused: ["the rule x"] });
  await says(
    page.locator("main"),
    "2 differences ignored. 1 difference accepted. 3 objects made by hand",
    "the rule x matches nothing",
  );
});

test("a release names its failing member, lists the others, and says why it is stuck", async (t) => {
  const { page, mock } = await start(t, brokenRelease(DEPLOYED), { at: AT_RELEASE });
  await says(section(page, "Helm release"), "CrashLoopBackOff in Deployment web", "deployed", "shop-1.0");
  await says(section(page, "Members"), "2 objects", "Deployment web", "failing", "Service web", "missing");

  const pending = {
    healthy: false,
    status: "pending-upgrade",
    revision: 2,
    description: "Preparing upgrade",
  };
  mock.change({ changed: brokenRelease({ ...DEPLOYED, ...pending }) });
  await says(section(page, "Helm release"), "Preparing upgrade", "blocks every upgrade", "with revision 1");

  await page.getByRole("link", { name: "It declares 2 objects" }).click();
  await eventually(() => names(page), ["Deployment web", "Service web"]);
  await page.goBack();
  mock.change({ removed: [RELEASE] });
  await page.getByText("This release is not in the overview").waitFor();
  assert.ok(mock.requests.every((url) => !url.includes("ref=") || url.includes("/history?")));
});

test("a viewer reads their own name, and the rights that they lack", async (t) => {
  const detail = "you may not read secrets in shop";
  const rows = [row("web", { verdict: "unobserved", detail, health: FAILING })];
  const { page, mock } = await start(t, rows, { user: "ada" });
  await page.getByRole("button", { name: "1 failing" }).waitFor();
  assert.equal(await page.locator("#freshness b").textContent(), "ada");

  const denied = (kind, namespace, detail = kind) => ({ kind, namespace, reason: "denied", detail });
  const gaps = [
    denied("", "", "your rights are limited to the namespace shop"),
    ...["Node", "Namespace", "ClusterRole"].map((kind) => denied(kind, "")),
    ...["Lease", "Role", "RoleBinding", "Secret"].map((kind) => denied(kind, "shop")),
  ];
  mock.change({ complete: false, gaps });
  await says(
    page.locator("main summary"),
    "read Node, Namespace, ClusterRole across the cluster",
    "read Secret, Lease, Role and 1 more in shop",
    "your rights are limited to the namespace shop",
  );
  await page.goto(mock.url + AT_RELEASE);
  await says(page.locator("main"), detail, "It declares at least 1 object");
});

test("drift shows notes, ignored fields, and who deleted an object", async (t) => {
  const field = { path: "spec.replicas", change: "changed", live: 2, ignoredBy: "Argo CD", note: "put back" };
  const object = { ...WEB, verdict: "in-sync", declaredBy: RELEASE, fields: [] };
  const held = [{ path: "data.a", by: [{ manager: "k9s" }] }];
  const objects = [{ ...object, note: "a person owns it", ignored: 1, ignoredFields: [field], held }];
  const { page, mock } = await start(t, [row("web", { note: "a person owns it" })], {
    answers: { drift: { objects } },
  });
  await page.getByRole("link", { name: "in sync a person owns it" }).click();
  await says(
    section(page, "Drift"),
    "a person owns it",
    "1 difference ignored",
    "owned by k9s",
    "put back",
    "by Argo CD",
  );

  objects[0] = { ...object, verdict: "missing", by: [{ manager: "", user: "ada" }] };
  mock.change({ changed: [row("web", { digest: "1" })] });
  await says(section(page, "Drift"), "The next upgrade makes it again", "Deleted by ada");

  objects[0] = { ...object, verdict: "drifted", detail: "no record" };
  mock.change({ changed: [row("web", { digest: "2" })] });
  await says(section(page, "Drift"), "Observed in part no record");
});

test("a finding has the commands that mend it, quoted for a shell", async (t) => {
  const fields = [{ path: `data["it's $HOME"]`, change: "changed", origin: "cluster", live: "2" }];
  const objects = [{ ...WEB, verdict: "drifted", declaredBy: RELEASE, fields }];
  const { page, mock } = await start(t, [row("web")], {
    answers: { drift: { objects, sourceFlags: ["-k", "prod"] } },
  });
  await page.goto(mock.url + AT_WEB);
  await section(page, "Drift").getByText("Commands").click();
  const end = `-k prod --path 'data["it'\\''s $HOME"]'`;
  await says(
    section(page, "Drift"),
    "tenure revert Deployment.apps/web -n shop",
    end,
    "tenure keep",
    `${end} --write`,
  );
});

test("health lists the children that are not healthy, and ownership tells owners apart", async (t) => {
  const objects = [
    { ...WEB, read: "present", health: { ...FAILING, from: pod("a") } },
    { ...ref("ReplicaSet", "web-1"), health: { ...FAILING, from: pod("a") } },
    pod("b", { state: "progressing", reason: "Pending" }),
    pod("a", { ...FAILING, container: "app" }),
  ];
  const why = {
    stoppedAt: { ...ref("Node", "one", "", ""), of: WEB, outcome: "found" },
    otherOwners: [
      { ...ref("Shop", "here"), of: WEB, outcome: "found" },
      { ...ref("Shop", "gone"), of: WEB, outcome: "absent" },
    ],
  };
  const { page } = await start(t, [], { at: AT_WEB, answers: { status: { objects }, why } });
  await eventually(
    () => section(page, "Health").getByRole("listitem").allTextContents(),
    ["Pod a✕failingCrashLoopBackOff in container app", "Pod b→progressingPending"],
  );
  await page.getByRole("link", { name: "Shop shop/here" }).waitFor();
  assert.deepEqual(await section(page, "Ownership").locator(".notice div div").allTextContents(), [
    "It is mirrored from Node one",
    "Deployment shop/web is owned by Shop gone, which no longer exists",
  ]);
});

test("a deletion leads with what the deployer prunes", async (t) => {
  const impact = { pruned: [SERVICE], afterPruning: [pod("a")], spared: [ref("Secret", "kept", "")] };
  const { page } = await start(t, [], { at: AT_WEB, answers: { impact } });
  await says(
    section(page, "If it were deleted"),
    "also deletes 2 objects",
    "Service web deployed by Deployment web",
    "Pod a owned by",
    "exempt",
    "Secret kept",
  );
});
