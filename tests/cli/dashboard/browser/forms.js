// Nothing that the user types is lost, and nothing is done twice.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { cub, cubJson, editTaskFile } from "./support/cub.js";
import { cardIn, eventually, pageTest, taskIds, texts, visit } from "./support/page.js";
import { button, changesSent, isInView, openTask, pick, press, told } from "./support/steps.js";

/** @param {string} title */
const titled = (title) =>
  cubJson("task", "list").filter((/** @type {{ title: string }} */ task) => task.title === title);

/**
 * Empties the task file until the page has seen that, as a slow script would.
 * @param {() => Promise<unknown>} seen
 */
async function rewriteInPlace(seen) {
  const tasks = readFileSync(".cub/tasks.jsonl", "utf8");
  editTaskFile(() => "");
  await seen();
  editTaskFile(() => tasks);
}

pageTest("a close reason outlasts a rewrite of the task file", async (page) => {
  await openTask(page, "shop-2vk");
  await press(page, "Close task");
  await page.keyboard.type("Half a rea");
  await rewriteInPlace(() => page.locator(".gone").waitFor());
  await page.locator(".gone").waitFor({ state: "detached" });
  await page.keyboard.type("son");
  await page.keyboard.press("Enter");
  await told(page, "Closed shop-2vk");
  assert.match(cubJson("task", "show", "shop-2vk").notes, /Half a reason$/);
  await eventually(
    async () =>
      /^NotesClosed on \w+ \d+, \d{4}: Half a reason$/.test(
        (await texts(page, '[aria-label="Notes"]'))[0],
      ),
    true,
  );
});

pageTest("a new task keeps its draft through a rewrite, Esc and a reload", async (page) => {
  await visit(page, "/board");
  await page.keyboard.press("n");
  await page.getByLabel("Title").fill("A draft");
  await pick(page, "Epic", "check", "Checkout");
  await rewriteInPlace(() => page.getByText("No tasks yet").waitFor());
  await page.locator(".card").first().waitFor();
  await page.keyboard.press("Escape");
  await page.locator(".sheet").waitFor({ state: "detached" });
  await page.keyboard.press("n");
  assert.equal(await page.getByLabel("Title").inputValue(), "A draft");

  await visit(page, "/board");
  await page.keyboard.press("n");
  await press(page, "Create task");
  await page.locator(".drawer h2").waitFor();
  assert.equal(titled("A draft")[0].parent, "shop-k2p");
  await page.keyboard.press("Escape");
  await press(page, "New task");
  assert.equal(await page.getByLabel("Title").inputValue(), "");
});

pageTest("a double click, or Enter twice, is one action", async (page) => {
  await openTask(page, "shop-3fq");
  const sent = changesSent(page);
  // The slowest double click: its second half comes when another button has taken the place.
  const { x = 0, y = 0 } = (await button(page, "Reopen").boundingBox()) ?? {};
  await page.mouse.click(x + 9, y + 9);
  await button(page, "Claim").waitFor();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await press(page, "Close task");
  await page.keyboard.type("Done");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");
  await button(page, "Reopen").waitFor();
  await told(page, "Closed");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Catalogue" }).last().click();
  await eventually(() => texts(page, ".drawer h2"), ["Catalogue and search"]);
  assert.deepEqual(sent, ["/api/tasks/shop-3fq/reopen", "/api/tasks/shop-3fq/close"]);
});

pageTest(
  "a close gives the command line's messages, and keeps a reason that came late",
  async (page) => {
    await openTask(page, "shop-w9j");
    await press(page, "Close task");
    await page.getByLabel("Reason").fill("My reason");
    cub("task", "close", "shop-w9j");
    await page.locator(cardIn("closed", "shop-w9j")).waitFor();
    await press(page, "Close task");
    await told(page, cub("task", "close", "shop-w9j").trim().replace(/\s+/g, " "));
    assert.equal(await page.getByLabel("New comment").inputValue(), "My reason");

    await openTask(page, "shop-r9v");
    await press(page, "Close task");
    await page.keyboard.press("Enter");
    await told(page, "shop-r9v is closed, but tasks beneath it are not");
    await press(page, "Undo");
    await told(page, "Undid");
    assert.equal(cubJson("task", "show", "shop-r9v").status, "open");
  },
);

pageTest("someone else's task is released or claimed only after a question", async (page) => {
  execFileSync("cub", ["task", "claim", "shop-n4d"], { env: { ...process.env, CUB_ACTOR: "ana" } });
  await openTask(page, "shop-n4d");
  const sent = changesSent(page);
  await button(page, "Release").press("Enter");
  await page.getByText("This task is claimed by ana. Release it anyway?").waitFor();
  await page.keyboard.press("Enter");
  await press(page, "Cancel");
  await press(page, "Release");
  assert.deepEqual(sent, []);
  await press(page, "Release");
  await told(page, "Released");

  cub("task", "update", "shop-n4d", "--assignee", "bo");
  await page.locator(cardIn("ready", "shop-n4d"), { hasText: /bo(?!ok)/ }).waitFor();
  await eventually(() => texts(page, '[data-figure="Assignee"] dd'), ["bo"]);
  await press(page, "Claim");
  await page.getByText("This task is assigned to bo. Claim it anyway?").waitFor();
  assert.equal(sent.length, 1);
  await press(page, "Claim");
  await page.locator('[data-figure="Claimed by"]', { hasText: "tester" }).waitFor();
});

pageTest(
  "a slow save shows progress, and a retry after a lost reply makes one task",
  async (page) => {
    await visit(page, "/board");
    for (const [title, laterWords] of [
      ["Once", ""],
      ["Once more", "Typed before the retry"],
    ]) {
      const loseReply = async (/** @type {import("playwright-core").Route} */ route) => {
        await route.fetch();
        await page.getByRole("status").filter({ hasText: "Saving…" }).waitFor();
        await route.abort();
      };
      await page.route("**/api/tasks", loseReply, { times: 1 });
      await press(page, "New task");
      await page.getByLabel("Title").fill(title);
      await press(page, "Create task");
      await page.getByRole("alert").filter({ hasText: "No answer came" }).waitFor();
      await page.getByLabel("Description").fill(laterWords);
      await press(page, "Create task");
      if (laterWords) await page.getByText("An earlier try was saved after all").waitFor();
      else await eventually(() => texts(page, ".drawer h2"), [title]);
      assert.equal(titled(title).length, 1);
      await page.keyboard.press("Escape");
    }
  },
);

pageTest(
  "on a narrow screen, a refusal comes into view and keeps what was typed",
  async (page) => {
    await visit(page, "/board");
    await press(page, "New task");
    await page.getByLabel("Depends on").fill("shop-nothing");
    await page.getByLabel("Title").fill("Kept");
    await page.keyboard.press("Enter");
    await page.getByRole("alert").filter({ hasText: "shop-nothing" }).waitFor();
    assert.ok(await isInView(page, ".notice.error"));
    await page.mouse.click(2, 2);
    assert.equal(await page.getByLabel("Title").inputValue(), "Kept");
  },
  { viewport: { width: 320, height: 568 } },
);

pageTest("the focus goes down from the search, and follows a card that moves", async (page) => {
  await visit(page, "/board");
  await page.getByLabel("Search tasks").fill("rate-limit");
  await eventually(() => taskIds(page, ".card"), ["shop-f8n"]);
  await page.keyboard.press("ArrowDown");
  await page.locator(`${cardIn("ready", "shop-f8n")}:focus`).waitFor();
  cub("task", "claim", "shop-f8n");
  await page.locator(`${cardIn("in_progress", "shop-f8n")}:focus`).waitFor();
});

pageTest("a hold and a broken line are put into words", async (page) => {
  cub("task", "hold", "shop-b8w", "--until", "2999-01-15");
  await openTask(page, "shop-b8w");
  await page.getByText("On hold: it is put off until Jan 15, 2999").waitFor();
  await page.locator(cardIn("on_hold", "shop-b8w")).waitFor();
  editTaskFile((text) => `${text}{"id": "shop-cut", "title\n{"id" 1}\n`);
  await page.getByText("2 warnings about the task file").waitFor();
  const shown = (await texts(page, ".app"))[0];
  assert.match(shown, /breaks off before its end.*goes wrong at character 7/);
  assert.doesNotMatch(shown, /on-hold|EOF|expected/);
});
