// Watches a run of the real Codex, which `in_browser.rs` has started, and rejects its work.

import assert from "node:assert/strict";
import { cubJson, signal } from "./support/cub.js";
import { dollars, eventually, pageTest, texts, visit } from "./support/page.js";
import { press, told } from "./support/steps.js";

pageTest("Codex fails a check, tries again, and is sent back with a comment", async (page) => {
  await visit(page, "/live");
  await page.getByRole("heading", { name: "codex run" }).waitFor();
  await page.getByRole("link", { name: "Attempts and logs" }).click();
  await page.locator(".log", { hasText: "echo wrong > a.txt" }).waitFor();
  await eventually(() => texts(page, ".run-attempt .state-tag"), ["At work"]);
  signal("seen");

  await eventually(() => texts(page, ".run-attempt .state-tag"), ["Waits for you", "Failed"]);
  const failed = page.locator('[data-attempt="a 1"]');
  assert.equal(await failed.getByLabel("The output of test").textContent(), "a.txt says wrong");
  assert.match((await failed.locator(".reason").textContent()) ?? "", /check test/);
  await page.locator(".past .agent").waitFor();
  /** @type {{ cost_usd: number }[]} */
  const attempts = cubJson("ledger", "show", "a").attempts;
  assert.ok(attempts.every((attempt) => attempt.cost_usd > 0));
  assert.deepEqual(
    await texts(page, ".run-attempt .value"),
    attempts.toReversed().map((attempt) => dollars(attempt.cost_usd)),
  );

  await visit(page, "/inbox");
  await page.getByLabel("Comment on line 1").click();
  await page.getByLabel("Comment on a.txt:1").fill("Say it in French");
  await press(page, "Reject");
  await told(page, "Sent a back");
});
