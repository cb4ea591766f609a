// What the scripts do again and again.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { texts, visit } from "./page.js";

export const HTML = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script><b>&amp;`;

/** @type {(page: Page, name: string) => import("playwright-core").Locator} */
export function button(page, name) {
  return page.getByRole("button", { name, exact: true });
}

/** @type {(page: Page, name: string) => Promise<void>} */
export function press(page, name) {
  return button(page, name).click();
}

/**
 * Waits until the page reports a change in these words.
 * @type {(page: Page, words: string | RegExp) => Promise<void>}
 */
export function told(page, words) {
  return page.locator(".outcome", { hasText: words }).waitFor();
}

/** @type {(page: Page, id: string) => Promise<void>} */
export async function openTask(page, id) {
  await visit(page, `/board?task=${id}`);
  await page.locator(".drawer h2").waitFor();
}

/** @type {(page: Page, field: string, words: string, title: string) => Promise<void>} */
export async function pick(page, field, words, title) {
  await page.getByRole("combobox", { name: field, exact: true }).fill(words);
  await page.getByRole("listbox").getByRole("option", { name: title }).click();
}

/**
 * The paths of the changes that the page sends from now on.
 * @param {Page} page
 */
export function changesSent(page) {
  /** @type {string[]} */
  const paths = [];
  page.on("request", (request) => {
    if (request.method() === "POST") paths.push(new URL(request.url()).pathname);
  });
  return paths;
}

/** @type {(page: Page, selector: string) => Promise<boolean>} */
export async function isInView(page, selector) {
  const box = await page.locator(selector).first().boundingBox();
  const { width = 0, height = 0 } = page.viewportSize() ?? {};
  if (!box) return false;
  return box.x >= 0 && box.y >= 0 && box.x + box.width <= width && box.y + box.height <= height;
}

/** @type {(page: Page, selector: string) => Promise<void>} */
export async function assertHtmlIsText(page, selector) {
  await page.locator(selector, { hasText: "<script>" }).first().waitFor();
  assert.ok((await texts(page, selector)).some((text) => text.includes(HTML)));
  assert.equal(await page.locator("body :is(script, b, img:not(.brand img))").count(), 0);
  assert.notEqual(await page.title(), "ran");
}

/**
 * What a chart shows for each of its rows or bars.
 * @type {(page: Page, chart: string) => Promise<Record<string, string>>}
 */
export async function chartValues(page, chart) {
  const rows = page.locator(`[aria-label="${chart}"] :is([data-key], [data-date]):has(.value)`);
  const read = (/** @type {HTMLElement[]} */ all) =>
    all.map((row) => [
      row.dataset.key ?? row.dataset.date,
      row.querySelector(".value")?.textContent,
    ]);
  return Object.fromEntries(await rows.evaluateAll(read));
}
