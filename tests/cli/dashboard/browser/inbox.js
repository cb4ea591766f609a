// The inbox after a real run, whose agent and reviewer are the script in `in_browser.rs`.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { cub, cubJson, signal } from "./support/cub.js";
import { eventually, figure, pageTest, taskIds, texts, visit } from "./support/page.js";
import { assertHtmlIsText, HTML, isInView, press, told } from "./support/steps.js";

signal("html", HTML);
cub("run", "--review");

/** @returns {string[]} */
const waiting = () => cubJson("inbox").items.map((/** @type {{ id: string }} */ item) => item.id);

/**
 * Has the task done again, and returns what its agent was told.
 * @param {string} id
 */
function nextPrompt(id) {
  cub("run", "--task", id);
  return readFileSync(`${homedir()}/prompt-${id}`, "utf8");
}

/** @type {(page: Page, id: string) => Promise<void>} */
async function review(page, id) {
  await visit(page, `/inbox?review=${id}`);
  await page.locator(".review h2").waitFor();
}

pageTest("it lists what the command line does, and counts it in the title", async (page) => {
  await visit(page, "/board");
  assert.equal(waiting().length, 5);
  await eventually(() => page.title(), "(5) Board · demo · cub");
  await page.keyboard.press("5");
  await eventually(() => taskIds(page, ".item"), waiting());
  await eventually(() => taskIds(page, '.item[aria-current="true"]'), waiting().slice(0, 1));

  // The count matters most while the tab is in the background.
  await page.clock.install();
  await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"));
  });
  const { id } = cubJson("task", "create", "Unclear");
  cub("task", "ask", id, "What is meant?");
  await eventually(
    async () => (await page.clock.runFor(10_000), (await page.title()).slice(0, 3)),
    "(6)",
  );
  cub("task", "delete", id);
});

pageTest("a review has the diff as text, with its criteria, checks and verdict", async (page) => {
  await review(page, "held");
  assert.deepEqual(await texts(page, ".criterion"), ["It greets"]);
  assert.equal(await figure(page, "Checks"), "Passed");
  await page.locator('[aria-label="Checks"]', { hasText: "test: passed" }).waitFor();
  await page.locator(".verdict", { hasText: /^Approved.*It greetsSeen in the diff$/ }).waitFor();
  await assertHtmlIsText(page, ".line.added .text");
  await eventually(
    () => texts(page, '[data-file="README"] :is(.added, .removed) .text'),
    ["A project.", "A greeter."],
  );
});

pageTest(
  "comments on lines reach the agent's next prompt, and then the work lands",
  async (page) => {
    await review(page, "held");
    await page.locator('[data-file="held.html"]').getByLabel("Comment on line 2").click();
    await page.getByLabel("Comment on held.html:2").fill("Escape this");
    await page.getByLabel("Comment on removed line 1").click();
    await page.getByLabel("Comment on README:1").pressSequentially("Keep the old words");
    await review(page, "held");
    await press(page, "Approve and land");
    await page.getByText("That sends none of what you wrote").waitFor();
    await page.getByLabel("Why you reject it").fill("Not safe yet");
    await press(page, "Reject");
    await told(page, "Sent held back");
    const prompt = nextPrompt("held");
    assert.match(
      prompt,
      /Not safe yet.*held\.html, line 2:\W+Escape this.*README, line 1:\W+On the removed line `A project.`: Keep the old words/s,
    );

    await review(page, "held");
    await page
      .locator('[aria-label="Earlier feedback"]', { hasText: "held.html:2 Escape this" })
      .waitFor();
    assert.equal(await page.locator(".remark").count(), 0);

    const { branch } = cubJson("review", "show", "held");
    const later = `git commit-tree -m Later -p ${branch} ${branch}^{tree}`;
    execSync(`git branch --force ${branch} $(${later})`);
    await press(page, "Approve and land");
    await page.getByText("has changed since you saw it").waitFor();
    assert.ok(!existsSync("held.html"));
    await review(page, "held");
    await press(page, "Approve and land");
    await told(page, "Landed held");
    assert.ok(existsSync("held.html") && !waiting().includes("held"));
  },
);

pageTest("an answer reaches the agent's next prompt", async (page) => {
  await visit(page, "/board?task=asks");
  await page.getByRole("link", { name: "Open in the inbox" }).click();
  await page.locator(".need", { hasText: "Which colour?" }).waitFor();
  await page.getByLabel("Your answer").fill("Teal");
  await press(page, "Send the answer");
  await told(page, "Answered asks");
  assert.match(nextPrompt("asks"), /Which colour\?.*Teal/s);
  await visit(page, "/board?task=asks");
  await page.locator(".comment", { hasText: /Which colour\?.*Teal/ }).waitFor();
});

pageTest("landed work is reverted, and a proposed task approved", async (page) => {
  await review(page, "plain");
  await page.getByLabel("Comment on the file plain.txt").click();
  await page.getByLabel("Comment on plain.txt").fill("Not needed");
  await press(page, "Reject and revert");
  await told(page, "Took the work on plain out");
  assert.ok(!existsSync("plain.txt"));

  await page.locator(".item", { hasText: "Proposed" }).click();
  await eventually(() => texts(page, ".review h2"), ["An idea"]);
  const id = new URL(page.url()).searchParams.get("review") ?? "";
  await press(page, "Approve");
  await told(page, `Freed ${id}`);
  assert.equal(cubJson("task", "show", id).state, "ready");
});

pageTest(
  "a diff of 20,000 lines is drawn only near the window, and takes comments",
  async (page) => {
    await review(page, "large");
    await page.getByText("+20,000").waitFor();
    await page.getByText("export const value1 = 1;").waitFor();
    assert.ok(await isInView(page, ".decide button"));
    await page.locator("main").evaluate((main) => main.scrollTo(0, main.scrollHeight));
    await page.getByLabel("Comment on line 20000").click();
    await page.getByLabel("Comment on large.js:20000").pressSequentially("The last one");
    assert.ok((await page.locator(".line").count()) < 1000);

    // An approval whose check fails changes nothing, and says why.
    signal("check-fails");
    await press(page, "Approve and land");
    await press(page, "Approve and land");
    await assertHtmlIsText(page, ".decide .output");
    await press(page, "Reject");
    await told(page, "Sent large back");
    assert.equal(cubJson("review", "show", "large").feedback[0].comments[0].line, 20_000);
  },
);
