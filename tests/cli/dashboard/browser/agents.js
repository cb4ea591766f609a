import assert from "node:assert/strict";
import { cubJson } from "./support/cub.js";
import { MODELS, Session, startRun } from "./support/example.js";
import { cardIn, dollars, eventually, pageTest, taskIds, texts, visit } from "./support/page.js";

pageTest(
  "a session appears with its task, latest event and cost, and then leaves",
  async (page) => {
    await visit(page, "/live");
    await page.getByText("No agent is at work").waitFor();

    const session = new Session(MODELS[0]);
    const card = `[data-agent="${session.id}"]`;
    await page.locator(card, { hasText: "No task is claimed" }).waitFor();
    session.claim("shop-f8n");
    await eventually(() => taskIds(page, `${card} a`), ["shop-f8n"]);

    // At $4 and $20 a million, 100,000 tokens in and 10,000 out cost $0.60.
    for (const [file, cost] of [
      ["src/limit.rs", "$0.60"],
      ["src/login.rs", "$1.20"],
    ]) {
      session.edit(file, 100_000);
      await page.locator(`${card} .event`, { hasText: file }).waitFor();
      await eventually(() => texts(page, `${card} [data-budget="Cost"] p`), [cost]);
      assert.equal(dollars(cubJson("session", "show", session.id).cost_usd), cost);
    }

    await page.getByRole("link", { name: "Board" }).click();
    await eventually(() => texts(page, `${cardIn("in_progress", "shop-f8n")} .cost`), ["$1.20"]);
    assert.deepEqual(await texts(page, ".top .count"), ["1"]);
    session.tell("SessionEnd", { reason: "other" });
    await eventually(() => texts(page, ".top .count"), []);
    await page.locator(cardIn("in_progress", "shop-f8n"), { hasText: "abandoned" }).waitFor();
  },
);

pageTest(
  "a run appears with its task, latest event, cost and budget, and then ends",
  async (page) => {
    await visit(page, "/live");
    const budgets = ["--budget", "5", "--budget-tokens", "500000"];
    const stop = startRun("--task", "shop-b8w", "--in-place", ...budgets);
    try {
      await page.locator(".agent .event", { hasText: "462000 of 500000" }).waitFor();
      assert.deepEqual(await taskIds(page, ".agent-task"), ["shop-b8w"]);
      await eventually(() => texts(page, ".budget p"), ["$1.26 of $5.00", "462K of 500K"]);
      assert.equal(await page.locator(".budget.tight").count(), 1);
      const [{ id, spend, budget }] = cubJson("run", "status").runs;
      assert.deepEqual(
        [dollars(spend.cost_usd), spend.budget_tokens, budget.cost_usd],
        ["$1.26", 462_000, 5],
      );
      assert.equal(await page.locator(".agent").getAttribute("data-agent"), id);
      const ready = cubJson("task", "ready").map((/** @type {{ id: string }} */ task) => task.id);
      await eventually(() => taskIds(page, '[aria-label="Up next"] li a'), ready);

      await page.locator(".agent-task").click();
      await page.getByRole("button", { name: "Close task" }).click();
      await page.getByLabel("Reason").press("Enter");
      await page.getByText("does so once the checks pass").waitFor();
      await page.keyboard.press("Escape");
    } finally {
      await stop();
    }
    await page.getByText("No agent is at work").waitFor();
    await eventually(
      () => texts(page, ".past .latest .grow"),
      [cubJson("run", "status").runs[0].end_reason],
    );
  },
);
