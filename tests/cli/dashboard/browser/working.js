import assert from "node:assert/strict";
import { cubJson } from "./support/cub.js";
import { cardIn, eventually, launchUrl, pageTest, taskIds, texts, visit } from "./support/page.js";

pageTest("filters narrow the board, and live in the address", async (page) => {
  await visit(page, "/");
  await page.getByLabel("Filter by epic").selectOption({ label: "Checkout" });
  await eventually(() => page.locator(".card").count(), 10);
  await page.getByLabel("Filter by label").selectOption("payments");
  await eventually(() => page.locator(".card").count(), 4);
  await page.getByLabel("Search tasks").pressSequentially("WEBHOOK");
  await eventually(() => taskIds(page, ".card"), ["shop-g6z"]);
  assert.equal(page.url(), `${launchUrl.origin}/board?epic=shop-k2p&label=payments&q=WEBHOOK`);

  await page.reload();
  await eventually(() => taskIds(page, ".card"), ["shop-g6z"]);
  await page.getByLabel("Search tasks").fill("no such words");
  await page.getByRole("link", { name: "Show all tasks" }).click();
  await eventually(() => page.locator(".card").count(), 30);
});

pageTest("a card opens to its task, and Back closes it", async (page) => {
  await visit(page, "/board");
  await page.locator(cardIn("in_progress", "shop-e3k")).click();
  const task = cubJson("task", "show", "shop-e3k");
  await eventually(() => texts(page, ".drawer h2"), [task.title]);
  assert.equal(page.url(), `${launchUrl.origin}/board?task=shop-e3k`);
  assert.deepEqual(await texts(page, ".criterion"), task.acceptance_criteria);
  assert.deepEqual(await texts(page, '[aria-label="Description"] code'), ["Idempotency-Key"]);
  assert.deepEqual(await taskIds(page, '[aria-label="Depends on"] a'), task.depends_on);
  assert.deepEqual(await taskIds(page, '[aria-label="Needed by"] a'), ["shop-g6z", "shop-z5c"]);
  await page.goBack();
  await page.locator(".drawer").waitFor({ state: "detached" });
});

pageTest("a task is created, held, claimed and closed from the page", async (page) => {
  await visit(page, "/board?epic=shop-k2p");
  /** @param {string} name */
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  await press("New task");
  await page.getByLabel("Title").fill("Accept vouchers");
  await page.getByLabel("Criteria").fill("One\nTwo");
  await page.getByLabel("Labels").fill("payments, api");
  await press("Create task");
  await eventually(() => texts(page, ".drawer h2"), ["Accept vouchers"]);
  const id = new URL(page.url()).searchParams.get("task") ?? "";
  const { parent, labels, acceptance_criteria: criteria } = cubJson("task", "show", id);
  assert.deepEqual([parent, labels, criteria], ["shop-k2p", ["payments", "api"], ["One", "Two"]]);

  await press("Hold");
  await page.getByLabel("Until").fill("2999-01-01");
  await press("Hold");
  await page.locator(cardIn("on_hold", id)).waitFor();
  assert.ok(cubJson("task", "show", id).labels.includes("on-hold:2999-01-01"));
  await press("Lift hold");
  await press("Claim");
  await page.locator(cardIn("in_progress", id), { hasText: "tester" }).waitFor();
  await press("Close task");
  await page.getByLabel("Reason").fill("Shipped");
  await press("Close task");
  await page.locator(cardIn("closed", id)).waitFor();
  assert.match(cubJson("task", "show", id).notes, /Shipped/);
});

pageTest("an unknown task gives the reason", async (page) => {
  await visit(page, "/board?task=shop-none");
  await page.getByRole("alert").filter({ hasText: "shop-none" }).waitFor();
});

pageTest("the suggestion opens its task, and a blocked task offers no claim", async (page) => {
  await visit(page, "/board");
  await page.locator(".suggestion a").click();
  await page.locator(".drawer h2").waitFor();
  const [top] = cubJson("suggest").suggestions;
  assert.equal(new URL(page.url()).searchParams.get("task"), top.target);
  await page.goBack();
  await page.locator(cardIn("blocked", "shop-l8t")).click();
  await eventually(() => texts(page, ".actions .action"), ["Hold", "Close task"]);
});

pageTest(
  "on a phone, a count leads to its column",
  async (page) => {
    await visit(page, "/board");
    await page.getByRole("button", { name: "On hold: 1" }).click();
    const { x = NaN, width = 0 } =
      (await page.locator(cardIn("on_hold", "shop-z5c")).boundingBox()) ?? {};
    assert.ok(x > 0 && x + width < 390, `the card is at ${x}`);
  },
  { viewport: { width: 390, height: 800 }, reducedMotion: "reduce" },
);

pageTest("the keyboard reaches the views, the cards and their actions", async (page) => {
  await visit(page, "/board");
  for (const [key, view] of [
    ["2", "Graph"],
    ["3", "Spend"],
    ["4", "Live"],
    ["5", "Inbox"],
  ]) {
    await page.keyboard.press(key);
    await eventually(() => texts(page, ".top [aria-current]"), [view]);
  }
  await page.keyboard.press("/");
  await page.locator("#search:focus").waitFor();
  await page.locator(".card").first().waitFor();
  const focused = () => taskIds(page, ".card:focus");
  for (let tabs = 0; tabs < 10 && (await focused()).length === 0; tabs++)
    await page.keyboard.press("Tab");

  const [first, second] = cubJson("task", "ready");
  assert.deepEqual(await focused(), [first.id]);
  for (const key of ["ArrowDown", "ArrowRight", "ArrowLeft"]) await page.keyboard.press(key);
  assert.deepEqual(await focused(), [second.id]);

  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Claim", exact: true }).waitFor();
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.locator(cardIn("in_progress", second.id)).waitFor();
  await page.keyboard.press("Escape");
  await eventually(focused, [second.id]);
});

pageTest("the chosen theme lasts", async (page) => {
  await visit(page, "/board");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.keyboard.press("t");
  const dark = await background();
  assert.notEqual(dark, light);
  await page.reload();
  await eventually(background, dark);
});
