/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { editTaskFile, jsonLines } from "./support/cub.js";
import { eventually, pageTest, taskIds, visit } from "./support/page.js";
import { isInView, press } from "./support/steps.js";

const CHAIN = ["shop-e3k", "shop-g6z", "shop-p7f", "shop-q5a", "shop-x2h"];

/** @type {(page: Page, id: string) => Promise<{ x: number, y: number, width: number }>} */
async function boxOf(page, id) {
  const box = await page.locator(`.node[data-task="${id}"]`).boundingBox();
  assert.ok(box);
  return box;
}

pageTest("the longest chain is marked, and runs from left to right", async (page) => {
  await visit(page, "/graph");
  const chain = await taskIds(page, ".chain a");
  assert.deepEqual([chain.length, chain.slice(0, 3)], [CHAIN.length, CHAIN.slice(0, 3)]);
  assert.deepEqual(await taskIds(page, ".node.critical"), chain);
  assert.equal(await page.locator(".edge.critical").count(), chain.length - 1);
  const boxes = await Promise.all(chain.map((id) => boxOf(page, id)));
  assert.ok(boxes.slice(1).every((box, step) => box.x > boxes[step].x + boxes[step].width));
});

pageTest("a drag pans and opens nothing; the wheel and the keys zoom", async (page) => {
  await visit(page, "/graph");
  const before = await boxOf(page, "shop-p7f");
  await page.mouse.move(before.x + 20, before.y + 20);
  await page.mouse.down();
  await page.mouse.move(before.x + 120, before.y + 70, { steps: 4 });
  await page.mouse.up();
  const after = await boxOf(page, "shop-p7f");
  assert.deepEqual([after.x - before.x, after.y - before.y].map(Math.round), [100, 50]);
  assert.equal(await page.locator(".drawer").count(), 0);

  await page.mouse.wheel(0, -300);
  await eventually(async () => (await boxOf(page, "shop-p7f")).width > before.width * 1.2, true);
  await page.locator(".frame").press("0");
  assert.deepEqual(await boxOf(page, "shop-p7f"), before);
  await page.locator(".frame").press("ArrowRight");
  assert.ok((await boxOf(page, "shop-p7f")).x < before.x);
});

pageTest("it focuses on one task or one epic", async (page) => {
  await visit(page, "/graph");
  const drawn = async () => (await taskIds(page, ".node")).sort();
  await page.locator('.node[data-task="shop-y4e"]').click();
  await page.getByRole("link", { name: "Show in graph" }).click();
  await eventually(drawn, ["shop-k3g", "shop-l8t", "shop-t6b", "shop-y4e"]);
  assert.deepEqual(await taskIds(page, ".node.focused"), ["shop-y4e"]);

  await page.getByRole("link", { name: "Around" }).click();
  await page.getByLabel("Filter by epic").selectOption({ label: "Catalogue and search" });
  await eventually(drawn, ["shop-2vk", "shop-t6b", "shop-w9j", "shop-y4e"]);
});

pageTest("a cycle from outside is drawn and named", async (page) => {
  await visit(page, "/graph");
  editTaskFile((text) => text.replace(/("id":"shop-t6b".*"dependsOn":\[)/, '$1"shop-y4e",'));
  await page.getByText(/wait for each other: .*shop-y4e/).waitFor();
  await boxOf(page, "shop-t6b");
});

pageTest("the search leads to a task", async (page) => {
  await visit(page, "/graph");
  await page.keyboard.press("/");
  await page.locator("#search:focus").waitFor();
  await page.keyboard.type("refund an order");
  await page.keyboard.press("Enter");
  await eventually(() => taskIds(page, ".node.focused"), ["shop-u2r"]);
});

pageTest("a long chain fits the window, and is marked through an epic", async (page) => {
  const steps = Array.from({ length: 40 }, (_, n) => ({
    id: `shop-${n}`,
    title: `Step ${n}`,
    parent: n === 19 ? "shop-e" : undefined,
    dependsOn: { 0: [], 20: ["shop-e"] }[n] ?? [`shop-${n - 1}`],
  }));
  editTaskFile(() => jsonLines([{ id: "shop-e", title: "Half", issue_type: "epic" }, ...steps]));
  await visit(page, "/graph");
  for (const { id } of steps) assert.ok(await isInView(page, `.node[data-task="${id}"]`), id);
  assert.ok((await boxOf(page, "shop-0")).width > 100);
  assert.equal(await page.locator(".edge.critical").count(), 40);
  await press(page, "Show all 40");
  assert.deepEqual(
    await taskIds(page, ".chain a"),
    steps.map(({ id }) => id),
  );
});
