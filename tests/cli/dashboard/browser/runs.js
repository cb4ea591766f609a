// Real runs, whose agent is the script in `in_browser.rs`.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cub, cubJson, signal } from "./support/cub.js";
import { eventually, pageTest, texts, visit } from "./support/page.js";
import { assertHtmlIsText, HTML, press } from "./support/steps.js";

/**
 * @param {string} name
 * @param {string[]} flags
 */
function start(name, ...flags) {
  const run = spawn("cub", ["run", "--name", name, ...flags], { stdio: "ignore" });
  return { pid: run.pid, ended: once(run, "exit") };
}

/**
 * A test that leaves no run behind.
 * @type {(name: string, body: (page: Page) => Promise<void>) => void}
 */
function runTest(name, body) {
  pageTest(name, (page) => body(page).finally(() => cub("run", "stop", "--now")));
}

runTest("an attempt shows its log as it grows, its failed check and its branch", async (page) => {
  signal("html", HTML);
  await visit(page, "/live");
  const { ended } = start("failing", "--task", "bad", "--once");
  await page.getByRole("link", { name: "Log of bad" }).click();
  await page.locator(".log", { hasText: "Bash make" }).waitFor();
  await page.getByText("At work", { exact: true }).waitFor();
  signal("speak");
  await assertHtmlIsText(page, ".log-line.said");
  await page.locator(".log", { hasText: "step 300" }).waitFor();
  await page.getByRole("button", { name: /Show all 30\d lines/ }).click();
  await page.locator(".log").getByText("step 1", { exact: true }).waitFor();

  signal("finish");
  await ended;
  const [{ reason, kept_branch: branch }] = cubJson("run", "status").runs[0].unfinished;
  await eventually(
    () => texts(page, ".run-attempt :is(.state-tag, .reason, .branch code)"),
    ["Failed", reason, branch],
  );
  await assertHtmlIsText(page, '[aria-label="The output of test"]');
  await page.keyboard.press("Escape");
  await page.locator(".past .not-closed", { hasText: reason }).getByText(branch).waitFor();

  await visit(page, "/board?task=bad");
  await page.getByRole("link", { name: "Log", exact: true }).click();
  await page.getByText("test failed").first().waitFor();
});

runTest(
  "each lane has its line, the quota shows, and the run is stopped from the page",
  async (page) => {
    await visit(page, "/live");
    const { ended } = start("lanes", "--parallel", "2", "--label", "slow");
    await eventually(
      async () => (await texts(page, ".lane :is(.id, .value, .event)")).sort(),
      ["$0.0300", "$0.0300", "Bash make", "Bash make", "x · attempt 1 of 3", "y · attempt 1 of 3"],
    );
    await press(page, "Stop…");
    await press(page, "Stop after the current work");
    await page.locator(".agent .tag", { hasText: "stopping" }).waitFor();
    assert.equal(cubJson("run", "status").runs[0].state, "stopping");
    await press(page, "Stop…");
    await press(page, "Stop now");
    await ended;
    await page.getByText("No agent is at work").waitFor();
    assert.equal(cubJson("run", "status").runs[0].end, "aborted");

    await page.getByRole("link", { name: "Spend" }).click();
    await eventually(() => texts(page, '[data-quota="claude"] .value'), ["42%", "17%"]);
  },
);

runTest("a run that is killed says so, and what to do, before the minute's tick", async (page) => {
  await visit(page, "/live");
  const { pid, ended } = start("doomed", "--task", "x");
  await page.locator(".lane", { hasText: "Bash make" }).waitFor();
  const daemon = execFileSync("pgrep", ["-P", String(pid), "cubd"], { encoding: "utf8" });
  // A new page has a whole minute before its next tick, and the wait below is shorter.
  await visit(page, "/live?run=doomed");
  await page.getByText("At work", { exact: true }).waitFor();
  process.kill(Number(daemon), "SIGKILL");
  await ended;
  try {
    await page.locator(".agent.died .latest", { hasText: "Killed" }).waitFor({ timeout: 30_000 });
    assert.deepEqual(await texts(page, ".agent.died .notice code"), ["cub run"]);
    assert.equal(await page.locator(".agent.died", { hasText: "Bash make" }).count(), 0);
    await eventually(() => texts(page, ".run-attempt .state-tag"), ["Killed"]);
  } finally {
    // As the page advises. It also ends the agent that the kill left behind.
    await start("next", "--task", "quick").ended;
  }
  await page.locator(".agent.died").waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  await press(page, "Show all 4 earlier runs");
  await eventually(() => page.locator(".past .agent").count(), 4);
});
