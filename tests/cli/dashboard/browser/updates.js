/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { cub, cubJson, editTaskFile } from "./support/cub.js";
import { cardIn, columnCounts, eventually, pageTest, texts, visit } from "./support/page.js";

/**
 * Closes five new tasks, one by one, and checks how long their cards take to move. The middle
 * time counts, since on a busy machine any one of them may be held up.
 * @param {Page} page
 * @param {(id: string) => void} close
 */
async function assertCardsMoveWithinASecond(page, close) {
  await visit(page, "/board");
  const delays = [];
  while (delays.length < 5) {
    const { id } = cubJson("task", "create", "Soon closed");
    await page.locator(cardIn("ready", id)).waitFor();
    const arrival = await page.evaluateHandle(
      (selector) => {
        const time = new Promise((resolve) => {
          const look = () => document.querySelector(selector) && resolve(Date.now());
          new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
        });
        return { time };
      },
      cardIn("closed", id),
    );
    close(id);
    const closedAt = Date.now();
    await page.locator(cardIn("closed", id)).waitFor();
    delays.push((await arrival.evaluate(({ time }) => time)) - closedAt);
  }
  assert.ok(delays.toSorted((a, b) => a - b)[2] < 1000, `milliseconds: ${delays}`);
  await eventually(() => columnCounts(page), cubJson("status").states);
}

pageTest("`cub task close` in a shell moves the card within a second", (page) =>
  assertCardsMoveWithinASecond(page, (id) => cub("task", "close", id)),
);

pageTest("an outside edit of the file moves the card within a second", (page) =>
  assertCardsMoveWithinASecond(page, (id) =>
    editTaskFile((text) =>
      text.replace(new RegExp(`("id":"${id}".*"status":)"open"`), '$1"closed"'),
    ),
  ),
);

pageTest("the page asks for nothing while nothing changes", async (page) => {
  await visit(page, "/board");
  await page.locator(".suggestion").waitFor();
  let lastRequest = Date.now();
  page.on("request", () => (lastRequest = Date.now()));
  await eventually(() => Date.now() - lastRequest > 6000, true);
});

pageTest("an open task and the graph follow changes too", async (page) => {
  await visit(page, "/graph?task=shop-l8t");
  cub("task", "update", "shop-l8t", "--title", "Go live");
  await eventually(() => texts(page, ".drawer h2"), ["Go live"]);
  await eventually(() => texts(page, '.node[data-task="shop-l8t"] .node-title'), ["Go live"]);
});

pageTest("a change leaves a half-written form alone", async (page) => {
  await visit(page, "/board");
  await page.keyboard.press("n");
  await page.getByLabel("Title").fill("Half writ");
  await page.locator("[name=priority]").selectOption("0");
  cub("task", "create", "From a shell");
  await page.getByText("From a shell").first().waitFor();
  await page.keyboard.type("ten");
  assert.equal(await page.getByLabel("Title").inputValue(), "Half written");
  assert.equal(await page.locator("[name=priority]").inputValue(), "0");
});

pageTest("a broken line is reported until it is fixed", async (page) => {
  await visit(page, "/board");
  editTaskFile((text) => `${text}not a task\n`);
  await page.getByText("1 warning about the task file").waitFor();
  editTaskFile((text) => text.replace("not a task\n", ""));
  await eventually(() => texts(page, ".banner"), []);
});
