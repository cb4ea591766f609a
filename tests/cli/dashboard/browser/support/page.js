// One browser for a script, and a fresh page for each of its tests.

/** @import { BrowserContextOptions, Page } from "playwright-core" */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

/** Deadlines only catch a hang. */
const PATIENCE_MS = 60_000;

export const launchUrl = new URL(process.env.DASHBOARD_URL ?? "");

export const browser = await chromium.launch({
  executablePath: process.env.CUB_CHROMIUM,
  args: [
    "--disable-gpu",
    "--host-resolver-rules=MAP foreign.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
});
after(() => browser.close());

/**
 * A test that also fails on an uncaught error, a breach of the content security policy, or a
 * request to anywhere but loopback.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} body
 * @param {BrowserContextOptions} [options]
 */
export function pageTest(name, body, options = {}) {
  test(name, async () => {
    const context = await browser.newContext({
      viewport: { width: 1440, height: 900 },
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    /** @type {string[]} */
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
    page.on("console", (message) => {
      const expected = message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !expected) problems.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith("http://127.0.0.1:")) problems.push(request.url());
    });
    try {
      await body(page);
    } finally {
      await context.close();
      assert.deepEqual(problems, []);
    }
  });
}

/**
 * Opens an address of the dashboard with the token, and waits until it is live.
 * @param {Page} page
 * @param {string} path
 */
export async function visit(page, path) {
  const url = new URL(path, launchUrl);
  url.searchParams.set("token", launchUrl.searchParams.get("token") ?? "");
  await page.goto(url.href);
  await page.locator(".connection.live").waitFor();
  await eventually(() => page.locator(".loading").count(), 0);
}

/**
 * @template Value
 * @param {() => Value | Promise<Value>} read
 * @param {Value} expected
 */
export async function eventually(read, expected) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    const actual = await read();
    try {
      return assert.deepEqual(actual, expected);
    } catch (mismatch) {
      if (Date.now() > deadline) throw mismatch;
    }
  }
}

/** @type {(page: Page, selector: string) => Promise<string[]>} */
export function texts(page, selector) {
  return page.locator(selector).allTextContents();
}

/** @type {(page: Page, selector: string) => Promise<string[]>} */
export function taskIds(page, selector) {
  return page.locator(selector).evaluateAll((all) => all.map((each) => each.dataset.task ?? ""));
}

/** @type {(state: string, id: string) => string} */
export function cardIn(state, id) {
  return `.column[data-state="${state}"] [data-task="${id}"]`;
}

/**
 * The figure at the head of each column, by state.
 * @param {Page} page
 */
export async function columnCounts(page) {
  const heads = await page
    .locator(".column")
    .evaluateAll((all) =>
      all.map((each) => [each.dataset.state, each.querySelector(".count")?.textContent]),
    );
  return Object.fromEntries(
    heads.map(([state, text]) => [state, Number(text?.replaceAll(",", ""))]),
  );
}

/** @param {number} usd */
export function dollars(usd) {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

/** @type {(page: Page, name: string) => Promise<string | null>} */
export function figure(page, name) {
  return page.locator(`[data-figure="${name}"] dd`).textContent();
}
