import assert from "node:assert/strict";
import { cub, cubJson } from "./support/cub.js";
import { cardIn, columnCounts, eventually, pageTest, taskIds, visit } from "./support/page.js";

pageTest("the board counts every task and draws a page of each column", async (page) => {
  await visit(page, "/board");
  await eventually(() => columnCounts(page), cubJson("status").states);
  assert.equal(await page.locator(".card").count(), 3 * 30);
  await page.getByRole("button", { name: "Show more" }).first().click();
  await eventually(() => page.locator('[data-state="ready"] .card').count(), 60);

  await page.getByLabel("Search tasks").fill("demo-9980");
  await eventually(() => taskIds(page, ".card"), ["demo-9980"]);
  cub("task", "close", "demo-9980");
  await page.locator(cardIn("closed", "demo-9980")).waitFor();
});

pageTest("the graph draws a readable part and says how much is left", async (page) => {
  await visit(page, "/graph");
  await page.getByText(/[\d,]{5} more did not fit/).waitFor();
  const nodes = page.locator(".node");
  assert.ok((await nodes.count()) <= 120);
  assert.equal(await page.locator(".node.critical").count(), 20);
  assert.ok(((await nodes.first().boundingBox())?.width ?? 0) > 100);

  await page.getByLabel("Filter by epic").selectOption("demo-e77");
  await eventually(() => nodes.count(), 100);
  assert.equal(await page.locator(".omitted").count(), 0);
});
