// Headless Chromium, and pages that fail their test on a script error, a policy violation or an outside request.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before } from "node:test";
import { chromium } from "playwright-core";
import { Mock } from "./mock.js";

function executable() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser"].flatMap((name) => folders.map((it) => join(it, name)));
  const path = process.env.CHROMIUM || candidates.find(existsSync);
  assert.ok(path, "put chromium on PATH, or its path in CHROMIUM");
  return path;
}

export const launch = () =>
  chromium.launch({ executablePath: executable(), args: ["--disable-gpu", "--disable-quic"] });

export async function open(t, browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      faults.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(`request to ${request.url()}`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Keeps one browser for the tests of a file. Returns a function that opens the page on a new mock. */
export function withMocks() {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser?.close());
  return async (t, rows, { at = "", options, ...settings } = {}) => {
    const mock = await Mock.start(t, rows, settings);
    return { mock, page: await open(t, browser, mock.url + at, options) };
  };
}

/** Waits until `read` gives the expected value. The deadline only keeps a failure from hanging. */
export async function eventually(read, expected) {
  const deadline = Date.now() + 30_000;
  for (;;) {
    const actual = await read();
    try {
      return assert.deepEqual(actual, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}

export const names = (page) => page.locator("a.row > :first-child").allTextContents();
export const focused = (page) => page.evaluate(() => document.activeElement.getAttribute("href"));
export const hash = (page) => new URL(page.url()).hash;
export const section = (page, name) => page.getByRole("region", { name });
