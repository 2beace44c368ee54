// The main flows, against the real binary and the page that it embeds.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { eventually, focused, hash, launch, names, open, section } from "./browser.js";
import { serveDemo } from "./demo.js";

let browser, demo;
before(async () => {
  demo = await serveDemo();
  browser = await launch();
});
after(() => {
  demo?.stop();
  return browser?.close();
});

test("the overview has the worst first, and says what was not observed", async (t) => {
  const page = await open(t, browser, demo.url);
  await eventually(
    () => names(page),
    ["Deployment web", "Service web", "ConfigMap flags", "ConfigMap web", "Secret db"],
  );
  assert.match(await page.locator("a.row").first().textContent(), /drifted 3 fields.*kubectl-set/);
  assert.match(await page.locator("main .notice").textContent(), /Not observed.*you may not read/);
  assert.match(await page.locator("#freshness").textContent(), /prod.*snapshot of/);
});

test("a count leads to the drifted fields and their writers", async (t) => {
  const page = await open(t, browser, demo.url);
  await page.getByRole("button", { name: "drifted" }).click();
  assert.equal(hash(page), "#/?verdict=drifted");
  await page.getByRole("link", { name: "Deployment web" }).click();
  assert.match(
    await page.locator(".field", { hasText: "spec.replicas" }).textContent(),
    /live7Commands.*tenure revert Deployment.apps\/web .*kubectl scale/,
  );
  const added = page.locator(".field", { hasText: "env[name=DEBUG]" });
  assert.match(await added.textContent(), /kubectl-set, just now/);
  assert.match(await added.locator("time").getAttribute("title"), /^\d{4}-\d\d-\d\d \d\d:\d\d UTC$/);
});

test("the keyboard leads from a search to a line diff, and back", async (t) => {
  const page = await open(t, browser, demo.url);
  await page.locator("a.row").first().waitFor();
  await page.keyboard.type("/configmap web");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");
  await eventually(() => page.locator("del, ins").allTextContents(), ["- timeout = 30s", "+ timeout = 300s"]);
  await page.keyboard.press("Escape");
  assert.equal(hash(page), "#/?q=configmap+web");
  assert.equal(await focused(page), "#/object/ConfigMap/shop/web");
});

test("the graph leads from a release down to the failing Pod", async (t) => {
  const page = await open(t, browser, `${demo.url}#/object/Deployment.apps/shop/billing`);
  await section(page, "Health").getByText("OOMKilled").waitFor();
  await section(page, "If it were deleted").getByText("at least 2 objects").waitFor();
  const chain = ["Release", "Deployment", "ReplicaSet", "Pod"];
  await eventually(() => page.locator(".node .kind").allTextContents(), chain);

  await page.keyboard.type("jjjj");
  assert.match(await focused(page), /^#\/object\/Pod\/shop\/billing-/);
  await page.keyboard.press("Enter");
  await section(page, "Drift").getByText("nothing to compare").waitFor();
  await eventually(
    () =>
      page
        .locator(".node.bad .kind")
        .allTextContents()
        .then((kinds) => kinds.slice(-3)),
    chain.slice(1),
  );
});

test("an object that does not exist is not found", async (t) => {
  const page = await open(t, browser, `${demo.url}#/object/Deployment.apps/shop/nothing`);
  await section(page, "Health").getByText("Not found").waitFor();
  await section(page, "Ownership").waitFor({ state: "hidden" });
});

test("no orphans is said only of what could be observed", async (t) => {
  const page = await open(t, browser, `${demo.url}#/orphans`);
  await page.getByText(/No orphans among \d+ objects that could be observed/).waitFor();
});

test("search finds a declared object by kubectl's name, and a Pod that nothing declares", async (t) => {
  const page = await open(t, browser, `${demo.url}#/?q=deploy/web`);
  await eventually(() => names(page), ["Deployment web"]);
  await page.getByLabel("Search").fill("po/billing");
  await section(page, "Undeclared objects").getByRole("link", { name: "Pod shop/billing-" }).click();
  await section(page, "Health").getByText("OOMKilled").first().waitFor();
});
