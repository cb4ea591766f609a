import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { cub, cubJson, editTaskFile, jsonLines } from "./support/cub.js";
import { Session } from "./support/example.js";
import { cardIn, dollars, eventually, figure, pageTest, texts, visit } from "./support/page.js";
import { chartValues, press } from "./support/steps.js";

/** @import { Page } from "playwright-core" */
/** @typedef {{ daysAgo: number, usd: number, model?: string, fails?: boolean }} Try */

/** @param {number} days */
const ago = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

/**
 * Replaces the tasks and the ledger. Each task is closed by its last attempt.
 * @param {Record<string, Try[]>} work
 */
function record(work) {
  rmSync(".cub/ledger/by-task", { recursive: true, force: true });
  mkdirSync(".cub/ledger/by-task", { recursive: true });
  const tasks = Object.entries(work).map(([id, tries]) => {
    const attempts = tries.map(({ daysAgo, usd, model = "claude-sonnet-5-6", fails }, index) => ({
      attempt_number: index + 1,
      run_id: `run-${id}-${index}`,
      started_at: ago(daysAgo),
      completed_at: ago(daysAgo),
      harness: "claude",
      model,
      success: !fails,
      error_summary: fails ? "It crashed." : null,
      tokens: { input_tokens: 1000 },
      cost_usd: usd,
      duration_seconds: 600,
    }));
    const end = attempts[attempts.length - 1].completed_at;
    const entry = { id, title: id, attempts, outcome: { success: true, completed_at: end } };
    writeFileSync(`.cub/ledger/by-task/${id}.json`, JSON.stringify(entry));
    return { id, title: id, parent: "demo-e", status: "closed", closed_at: end, labels: ["api"] };
  });
  const rest = [
    { id: "demo-e", title: "The epic", issue_type: "epic" },
    { id: "demo-open", title: "Open", parent: "demo-e" },
  ];
  editTaskFile(() => jsonLines([...rest, ...tasks]));
}

/**
 * Opens a group, reads its tasks with their costs, and closes it.
 * @type {(page: Page, selector: string, expected: string[]) => Promise<void>}
 */
async function assertOpensTo(page, selector, expected) {
  await page.locator(selector).click();
  await eventually(() => texts(page, ".group .task-row :is(.id, .value)"), expected);
  await page.keyboard.press("Escape");
  await page.locator(".drawer").waitFor({ state: "detached" });
}

pageTest("a period has only what was spent in it, also when a group is opened", async (page) => {
  record({
    "demo-a": [
      { daysAgo: 20, usd: 5, fails: true },
      { daysAgo: 0, usd: 2 },
    ],
  });
  await visit(page, "/spend");
  assert.equal(await figure(page, "Total cost"), "$7.00");
  await page.getByRole("link", { name: "7 days" }).click();
  await eventually(() => figure(page, "Total cost"), "$2.00");
  for (const chart of ["Cost by day", "Cost by epic", "Cost by model", "Costliest tasks"]) {
    assert.deepEqual(Object.values(await chartValues(page, chart)), ["$2.00"], chart);
  }
  await assertOpensTo(page, '[aria-label="Cost by epic"] .share', ["demo-a", "$2.00"]);
});

pageTest("all time shows all of it, however old", async (page) => {
  for (const [daysAgo, unit, closedUnit] of /** @type {const} */ ([
    [300, "week", "week"],
    [1500, "month", "month"],
  ])) {
    record({ "demo-old": [{ daysAgo, usd: 9 }], "demo-new": [{ daysAgo: 0, usd: 1 }] });
    await visit(page, "/spend");
    const [costs, closings] = [`Cost by ${unit}`, `Tasks closed per ${closedUnit}`];
    assert.deepEqual(Object.values(await chartValues(page, costs)), ["$9.00", "$1.00"]);
    assert.deepEqual(Object.values(await chartValues(page, closings)), ["1", "1"]);
    await assertOpensTo(page, `[aria-label="${costs}"] .bar >> nth=0`, ["demo-old", "$9.00"]);
    await assertOpensTo(page, `[aria-label="${closings}"] .bar >> nth=1`, ["demo-new", "$1.00"]);
  }
});

pageTest("waste, value and the forecast are the command line's, and groups open", async (page) => {
  const opus = "claude-opus-5-6";
  const plain = Array.from({ length: 60 }, (_, n) => [
    `demo-${n}`,
    [{ daysAgo: 3, usd: 1 + n / 100 }],
  ]);
  record({
    ...Object.fromEntries(plain),
    "demo-hard": [
      { daysAgo: 2, usd: 3, fails: true },
      { daysAgo: 1, usd: 8, model: opus },
    ],
  });
  await visit(page, "/spend");
  const stats = cubJson("ledger", "stats");
  assert.deepEqual(await chartValues(page, "Waste"), {
    failed: dollars(stats.waste.failed.cost_usd),
  });
  /** @type {Record<string, any>[]} */
  const value = stats.value;
  assert.deepEqual(
    await texts(page, '[aria-label="Value by model"] tbody :is(th, td)'),
    value.flatMap((it) => [
      it.model,
      it.first_tries ? `${it.first_try_successes} of ${it.first_tries}` : "-",
      String(it.accepted),
      dollars(it.cost_per_accepted_usd),
    ]),
  );
  const { low, likely, high } = cubJson("forecast").cost_usd;
  assert.equal(
    await figure(page, "Likely cost"),
    `${dollars(likely)}${dollars(low)} to ${dollars(high)}`,
  );

  await assertOpensTo(page, '[aria-label="Waste"] .share', ["demo-hard", "$3.00"]);
  await assertOpensTo(page, `[aria-label="Cost by model"] [data-key="${opus}"] a`, [
    "demo-hard",
    "$8.00",
  ]);
  await page.getByLabel("Group by").selectOption("agent");
  await page.locator('[aria-label="Cost by agent"] [data-key="claude"] a').click();
  await eventually(() => figure(page, "Cost"), dollars(stats.total_cost_usd));
  await press(page, "Show all 61");
  await page.locator('.group [data-task="demo-0"]').click();
  await page.getByRole("dialog", { name: "Task demo-0" }).getByText("#1 succeeded").waitFor();

  await visit(page, "/spend?task=demo-e");
  assert.equal(await figure(page, "Cost, with its tasks"), dollars(stats.total_cost_usd));
  await press(page, "Show all 62");
  await eventually(() => page.locator('[aria-label="Contains"] a').count(), 62);
});

pageTest("work with an unpriced model says so in every view", async (page) => {
  record({});
  const { id } = cubJson("task", "create", "Locally made");
  const session = new Session("my-own-model");
  session.claim(id);
  session.edit("a.rs", 100_000);
  assert.match(cub("ledger", "show", id), /unpriced/);

  await visit(page, "/live");
  await eventually(() => figure(page, "Cost so far"), "unpriced");
  assert.deepEqual(await texts(page, '[data-budget="Cost"] p, .lane .value'), [
    "unpriced",
    "unpriced",
  ]);
  await visit(page, "/spend");
  assert.equal(await figure(page, "Total cost"), "unpriced");
  for (const chart of ["Cost by day", "Cost by epic", "Cost by model", "Costliest tasks"]) {
    assert.deepEqual(Object.values(await chartValues(page, chart)), ["unpriced"], chart);
  }
  assert.equal(await page.getByText("Nothing spent").count(), 0);

  await visit(page, `/board?task=${id}`);
  const costs = `${cardIn("in_progress", id)} .cost, [data-figure="Cost"] dd, .attempt .cost`;
  await eventually(() => texts(page, costs), Array(3).fill("unpriced"));
  session.model = "claude-opus-5-6";
  session.edit("b.rs", 100_000);
  await eventually(() => texts(page, costs), Array(3).fill("$0.60 + unpriced"));
  assert.match(cub("ledger", "show", id), /\$0\.60 \+ unpriced/);
});
