import assert from "node:assert/strict";
import { cub, cubJson } from "./support/cub.js";
import { cardIn, eventually, pageTest, taskIds, texts, visit } from "./support/page.js";
import { openTask, pick, press, told } from "./support/steps.js";

/** @param {string} id */
const stored = (id) => cubJson("task", "show", id);

pageTest("every field is edited, and the edit is undone", async (page) => {
  const before = stored("shop-2vk");
  await openTask(page, "shop-2vk");
  await press(page, "Edit");
  const form = page.getByRole("form", { name: "Edit" });
  for (const [name, value] of Object.entries({
    title: "Serve small covers",
    description: "Now **shorter**",
    criteria: "One\n  in two lines\nTwo",
    labels: "images, web",
    assignee: "ana",
    due: "2999-03-04",
    notes: "A note",
  })) {
    await form.locator(`[name=${name}]`).fill(value);
  }
  await form.locator("[name=type]").selectOption("bug");
  await form.locator("[name=priority]").selectOption("0");
  await pick(page, "Epic", "launch", "Ready for launch");
  await press(page, "Remove shop-h5w");
  await pick(page, "Depends on", "card payments", "Take card payments");
  await page.getByLabel("Depends on").fill("rate-limit");
  await page.keyboard.press("Enter");
  await eventually(
    () => texts(page, ".chip"),
    ["Ready for launch", "Take card payments", "Rate-limit sign-in attempts"],
  );
  await press(page, "Save");
  await told(page, "Updated shop-2vk");

  const edited = {
    title: "Serve small covers",
    description: "Now **shorter**",
    acceptance_criteria: ["One\nin two lines", "Two"],
    labels: ["images", "web"],
    assignee: "ana",
    due: "2999-03-04",
    notes: "A note",
    type: "bug",
    priority: "P0",
    parent: "shop-r9v",
    depends_on: ["shop-e3k", "shop-f8n"],
  };
  /** @param {Record<string, unknown>} task */
  const fields = (task) => Object.fromEntries(Object.keys(edited).map((key) => [key, task[key]]));
  assert.deepEqual(fields(stored("shop-2vk")), edited);
  await eventually(() => texts(page, `${cardIn("blocked", "shop-2vk")} .assignee`), ["ana"]);
  await press(page, "Undo");
  await told(page, "Undid");
  assert.deepEqual(fields(stored("shop-2vk")), fields(before));
});

pageTest("an edit keeps what others changed meanwhile, and names a clash", async (page) => {
  await openTask(page, "shop-n4d");
  await press(page, "Edit");
  await page.getByLabel("Title").fill("Mine");
  await page.getByLabel("Labels").fill("mine");
  cub(
    "task",
    "update",
    "shop-n4d",
    "--title",
    "Theirs",
    "--priority",
    "4",
    "--add-label",
    "theirs",
  );
  await page
    .getByRole("alert")
    .filter({ hasText: "changed the title meanwhile, to:Theirs" })
    .waitFor();
  await press(page, "Save over their change");
  await told(page, "Updated");
  const { title, priority, labels } = stored("shop-n4d");
  assert.deepEqual([title, priority, labels], ["Mine", "P4", ["theirs", "mine"]]);
});

pageTest("a dependency that would make a cycle is refused, and the form stays", async (page) => {
  await openTask(page, "shop-e3k");
  await press(page, "Edit");
  await pick(page, "Depends on", "g6z", "Handle payment webhooks");
  await press(page, "Save");
  await page.getByRole("alert").filter({ hasText: "would make a cycle" }).waitFor();
  await press(page, "Cancel");
  assert.deepEqual(stored("shop-e3k").depends_on, ["shop-6ty"]);
});

pageTest("comments are written, and the history undoes any change", async (page) => {
  await openTask(page, "shop-w9j");
  await page.getByLabel("New comment").fill("Use `facets`");
  await press(page, "Comment");
  await eventually(() => texts(page, ".comment .prose"), ["Use facets"]);
  assert.equal(await page.getByLabel("New comment").inputValue(), "");
  assert.equal(stored("shop-w9j").comments[0].text, "Use `facets`");

  const { priority } = stored("shop-w9j");
  cub("task", "update", "shop-w9j", "--priority", "0");
  cub("task", "update", "shop-w9j", "--title", "Renamed");
  await page.locator(".drawer summary", { hasText: "History" }).click();
  const change = page.locator(".change", { hasText: `priority ${priority} → P0` });
  await change.getByRole("button", { name: "Undo" }).click();
  await change.getByText("undone").waitFor();
  const after = stored("shop-w9j");
  assert.deepEqual([after.priority, after.title], [priority, "Renamed"]);
});

pageTest("a task is deleted after a question, and comes back from the history", async (page) => {
  await openTask(page, "shop-v6q");
  await press(page, "Delete");
  await page.getByText("Delete it?").waitFor();
  await press(page, "Delete");
  await page.getByRole("alert").filter({ hasText: "shop-l8t" }).waitFor();
  await press(page, "Delete it and those links");
  await told(page, "Deleted shop-v6q");
  await page.locator(cardIn("blocked", "shop-v6q")).waitFor({ state: "detached" });
  assert.ok(!stored("shop-l8t").depends_on.includes("shop-v6q"));

  await page.keyboard.press("Escape");
  await page.locator(".drawer").waitFor({ state: "detached" });
  await page.keyboard.press("u");
  await page.getByRole("button", { name: "Undo: deleted shop-v6q" }).click();
  await page.locator(cardIn("blocked", "shop-v6q")).waitFor();
  assert.ok(stored("shop-l8t").depends_on.includes("shop-v6q"));
});

pageTest("an epic is found and opened like any task, also when it is empty", async (page) => {
  const { id } = cubJson("task", "create", "Gift wrapping", "--type", "epic");
  await visit(page, "/board");
  await press(page, "All 5 epics");
  await page.getByRole("link", { name: "Open Gift wrapping" }).click();
  await eventually(() => texts(page, ".drawer h2"), ["Gift wrapping"]);
  await page.keyboard.press("Escape");

  await page.getByLabel("Search tasks").fill("wrapping");
  await eventually(() => taskIds(page, ".found-epics a, .card"), [id]);
  await page.locator(".found-epics a").click();
  await press(page, "Edit");
  await page.getByLabel("Title").fill("Gifts");
  await page.keyboard.press("Enter");
  await told(page, "Updated");
  assert.equal(stored(id).title, "Gifts");
});
