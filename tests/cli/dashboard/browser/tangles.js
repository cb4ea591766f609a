// "Show in graph" on the task that `FOCUS` names, in a backlog too tangled to draw whole.

import assert from "node:assert/strict";
import { cubJson } from "./support/cub.js";
import { pageTest, taskIds } from "./support/page.js";
import { isInView, openTask } from "./support/steps.js";

const focus = process.env.FOCUS ?? "";

pageTest("its blockers are drawn, and each step of the chain waits for the last", async (page) => {
  await openTask(page, focus);
  await page.getByRole("link", { name: "Show in graph" }).click();
  await page.locator(".node.focused").waitFor();
  /** @type {string[]} */
  const blockers = cubJson("task", "show", focus).depends_on;
  assert.deepEqual((await taskIds(page, '[aria-label="Waits for"] a')).sort(), blockers.sort());
  for (const id of [focus, ...blockers]) {
    assert.ok(await isInView(page, `.node[data-task="${id}"]`), id);
  }

  const rest = page.locator('[aria-label="Longest chain"] .show-all');
  if (await rest.isVisible()) await rest.click();
  const chain = await taskIds(page, ".chain a");
  assert.ok(chain.includes(focus));
  /** @type {{ id: string, depends_on: string[] }[]} */
  const tasks = cubJson("task", "list");
  const waitsFor = new Map(tasks.map((task) => [task.id, task.depends_on]));
  for (const [step, id] of chain.slice(1).entries()) {
    assert.ok(waitsFor.get(id)?.includes(chain[step]), `${id} does not wait for ${chain[step]}`);
  }
  const marked = new Set(await taskIds(page, ".node.critical"));
  const joined = chain.slice(1).filter((id, step) => marked.has(id) && marked.has(chain[step]));
  assert.ok(joined.length > 0);
  assert.equal(await page.locator(".edge.critical").count(), joined.length);
});
