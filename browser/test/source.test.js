// What needs no browser.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { FOLDER, ref } from "./mock.js";

/** Node would take the file for CommonJS, as no package.json is above it. */
const load = (name) =>
  import(`data:text/javascript,${encodeURIComponent(readFileSync(new URL(name, FOLDER), "utf8"))}`);

test("the binary embeds every file of the page", () => {
  const table = readFileSync(new URL("../src/page.rs", FOLDER), "utf8");
  const embedded = [...table.matchAll(/include_str!\("\.\.\/page\/(.+?)"\)/g)].map((match) => match[1]);
  assert.deepEqual(embedded.sort(), readdirSync(FOLDER).sort());
});

test("an address leads back to its object", async () => {
  const { addressOf, parse } = await load("route.js");
  for (const object of [
    ref("Pod", "a.b", ""),
    ref("ClusterRole", "system:a/b?c#%", "rbac.authorization.k8s.io", ""),
  ]) {
    assert.deepEqual(parse(addressOf(object)), { view: "object", ref: object });
  }
  for (const address of ["#/object/Pod", "#/object/Pod/%", "#/elsewhere"])
    assert.equal(parse(address).view, "unknown");
});

test("a line diff shows each change, with a little around it", async () => {
  const { lineDiff } = await load("linediff.js");
  const diff = (a, b) =>
    lineDiff([...a].join("\n"), [...b].join("\n"))
      .map(({ sign, text }) => sign + text)
      .join("");
  assert.equal(diff("abcd", "xbdy"), "-a+x b-c d+y");
  assert.equal(diff("abcdefghijk", "abcdeXghijk"), "… c d e-f+X g h i…");
  assert.equal(diff("aa", "aaa"), " a a+a");
  assert.deepEqual(
    lineDiff("a", "a\n").map(({ sign }) => sign),
    [" ", "+"],
  );
});
