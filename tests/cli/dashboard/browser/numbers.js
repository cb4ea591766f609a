// Each view against the command line, on whatever project the script runs in.

import assert from "node:assert/strict";
import { cubJson } from "./support/cub.js";
import {
  columnCounts,
  dollars,
  eventually,
  figure,
  pageTest,
  taskIds,
  texts,
  visit,
} from "./support/page.js";
import { chartValues } from "./support/steps.js";

/** @typedef {Record<string, any>} Json */

const status = cubJson("status");
const stats = cubJson("ledger", "stats");
/** @type {Json[]} */
const tasks = cubJson("task", "list");
/** @type {Json[]} */
const entries = cubJson("ledger", "export");

/** @type {(usd: number, figures: Json) => string} */
function withUnknown(usd, figures) {
  const parts = [usd > 0 && dollars(usd), figures.uncosted_attempts > 0 && "unknown"];
  return parts.filter(Boolean).join(" + ");
}

/** @type {(groups: Json[], key: string, most?: number) => Record<string, string>} */
function costsBy(groups, key, most = Infinity) {
  const costs = groups.map((group) => [group[key] ?? "", withUnknown(group.cost_usd, group)]);
  return Object.fromEntries(costs.filter(([, cost]) => cost).slice(0, most));
}

pageTest("board: counts, ready order, epics and the top suggestion", async (page) => {
  await visit(page, "/board");
  await eventually(() => columnCounts(page), status.states);
  /** @type {Json[]} */
  const ready = cubJson("task", "ready").slice(0, 30);
  assert.deepEqual(
    await taskIds(page, '[data-state="ready"] .card'),
    ready.map((task) => task.id),
  );
  for (const { id, unblocks } of ready.filter((task) => task.unblocks > 0)) {
    assert.ok(
      (await texts(page, `[data-task="${id}"] .fact`)).includes(`unblocks ${unblocks}`),
      id,
    );
  }
  const [top] = cubJson("suggest").suggestions;
  await eventually(() => texts(page, ".suggestion strong"), [top.action]);

  // An epic with no tasks has no tile, and the Python cub's project has only those.
  /** @type {Json[]} */
  const epics = status.epics;
  const withTasks = epics.filter((epic) => epic.total > 0);
  const tiles = page.locator(".epic-tile");
  assert.equal(await tiles.count(), Math.min(withTasks.length, 6));
  if (withTasks.length > 0) await tiles.locator(".narrow").first().click();
  else await page.getByLabel("Filter by epic").selectOption(epics[0].id);
  const id = new URL(page.url()).searchParams.get("epic");
  const epic = epics.find((each) => each.id === id) ?? assert.fail(`${id} is no open epic`);
  await eventually(
    () => texts(page, '.epic-tile[aria-current="true"] .muted'),
    [`${epic.states.closed} of ${epic.total}`],
  );
  if (epic.total > 0) await eventually(() => columnCounts(page), epic.states);
  else await page.getByRole("link", { name: "Show all tasks" }).waitFor();
});

pageTest("graph: tasks, the longest chain and the root blockers", async (page) => {
  await visit(page, "/graph");
  const graph = cubJson("graph");
  const drawn = await taskIds(page, '.node:not([data-state="epic"])');
  const unclosed = tasks.filter((task) => task.state && task.state !== "closed");
  assert.deepEqual(drawn.sort(), unclosed.map((task) => task.id).sort());

  assert.deepEqual(await taskIds(page, ".node.critical"), graph.longest_chain);
  const length = status.graph.longest_chain?.length;
  const heading = await texts(page, '[aria-label="Longest chain"] > header .muted');
  assert.deepEqual(heading, length ? [`${length} tasks`] : []);

  /** @type {Json[]} */
  const roots = graph.nodes.filter((/** @type {Json} */ node) => node.root_blocker);
  assert.equal(roots.length, status.graph.root_blockers);
  assert.deepEqual(
    await taskIds(page, ".node.root"),
    roots.map((root) => root.id),
  );
  assert.deepEqual(
    await texts(page, ".node .root-flag"),
    roots.map((root) => `unblocks ${root.unblocks}`),
  );
});

/**
 * A cost that was never recorded does not show as nothing.
 * @param {number} usd
 */
function known(usd) {
  return usd > 0 ? dollars(usd) : "-";
}

pageTest("spend: totals, and cost by day, epic, model and task", async (page) => {
  await visit(page, "/spend");
  assert.equal(await figure(page, "Total cost"), withUnknown(stats.total_cost_usd, stats) || "-");
  assert.equal(
    await figure(page, "Tasks in the ledger"),
    String(stats.total_tasks - stats.epic_closings - stats.plans),
  );
  assert.equal(await figure(page, "Average per task"), known(stats.average_cost_per_task));
  assert.deepEqual(await chartValues(page, "Cost by day"), costsBy(stats.by_day, "day"));
  assert.deepEqual(await chartValues(page, "Cost by epic"), costsBy(stats.by_epic, "epic", 10));
  assert.deepEqual(await chartValues(page, "Cost by model"), costsBy(stats.by_model, "model", 10));
  const costliest = entries.toSorted((one, other) => other.cost_usd - one.cost_usd);
  assert.deepEqual(await chartValues(page, "Costliest tasks"), costsBy(costliest, "id", 10));
});

pageTest("spend: tasks closed per week", async (page) => {
  await visit(page, "/spend");
  /** @type {Record<string, string>} */
  const weeks = {};
  for (const task of tasks.filter((each) => each.state === "closed" && each.closed_at)) {
    const day = new Date(task.closed_at);
    day.setUTCDate(day.getUTCDate() - ((day.getUTCDay() + 6) % 7));
    const monday = day.toISOString().slice(0, 10);
    weeks[monday] = String(Number(weeks[monday] ?? 0) + 1);
  }
  assert.deepEqual(await chartValues(page, "Tasks closed per week"), weeks);
  assert.equal(await figure(page, "Tasks closed"), status.states.closed.toLocaleString("en-US"));
});

pageTest(
  "a task: its cost, attempts and commits, with or without a task in the backlog",
  async (page) => {
    const worked = entries.filter((entry) => entry.cost_usd > 0 && entry.attempts.length > 0);
    const isTask = (/** @type {Json} */ entry) => tasks.some((task) => task.id === entry.id);
    const picks = [
      worked.find(isTask),
      worked.find((entry) => !isTask(entry)),
      entries.find((entry) => entry.commits.length > 0),
    ];
    for (const { id } of picks.filter((entry) => entry !== undefined)) {
      const entry = cubJson("ledger", "show", id);
      await visit(page, `/spend?task=${id}`);
      assert.equal(await figure(page, "Cost"), known(entry.cost_usd));
      assert.equal(await page.locator(".attempt").count(), entry.attempts.length);
      const hashes = entry.commits.map((/** @type {Json} */ commit) => commit.hash.slice(0, 7));
      assert.deepEqual(await texts(page, '[aria-label="Commits"] code'), hashes);
    }
  },
);

pageTest("live: as many agents as there are active sessions", async (page) => {
  await visit(page, "/live");
  /** @type {Json[]} */
  const sessions = cubJson("session", "list");
  const active = sessions.filter((session) => session.state === "active");
  assert.equal(await page.locator(".agent").count(), active.length);
});
