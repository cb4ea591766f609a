// Every view in both themes and at both sizes: nothing sticks out of the window, and axe-core
// finds no serious fault.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { join } from "node:path";
import { after } from "node:test";
import { seriousFaults } from "./support/axe.js";
import { cub, cubJson } from "./support/cub.js";
import { fillInbox, MODELS, Session, startRun, writeLedger } from "./support/example.js";
import { eventually, pageTest, visit } from "./support/page.js";
import { press } from "./support/steps.js";

const isEmpty = cubJson("task", "list").length === 0;
const SIZES = { desk: { width: 1440, height: 860 }, phone: { width: 360, height: 740 } };

/**
 * Each view's address, what shows once it has loaded, and the steps that lead there.
 * @type {Record<string, [string, string, ((page: Page) => Promise<unknown>)?]>}
 */
const VIEWS = isEmpty
  ? {
      board: ["/board", ".empty"],
      graph: ["/graph", ".empty"],
      spend: ["/spend", ".empty"],
      live: ["/live", ".empty"],
      inbox: ["/inbox", ".empty"],
      history: ["/board?history=all", ':text("No change")'],
    }
  : {
      board: ["/board", ".suggestion"],
      graph: ["/graph", ".node"],
      spend: ["/spend", ".basis"],
      group: ["/spend?open=epic&key=shop-c4t", ".group .task-row"],
      live: ["/live", '.app:has(.queue) .lane:has-text("cargo test tax")'],
      run: ["/live?run=night", ".log-line"],
      inbox: ["/inbox?review=shop-f8n", ".remark", commentOnALine],
      question: ["/inbox?review=shop-n4d", ".need"],
      task: ["/board?task=shop-3fq", ".comment"],
      edit: ["/board?task=shop-p7f", '[role="option"]', pickADependency],
      new: ["/board", ".sheet", (page) => press(page, "New task")],
      history: ["/board?history=all", ".change"],
    };

/** @param {Page} page */
async function commentOnALine(page) {
  await page.locator(".diff").scrollIntoViewIfNeeded();
  await page.getByLabel("Comment on line 4").click();
}

/** @param {Page} page */
async function pickADependency(page) {
  await press(page, "Edit");
  await page.getByRole("combobox", { name: "Depends on" }).fill("order");
}

if (!isEmpty) {
  writeLedger();
  fillInbox();
  cub("task", "comment", "shop-3fq", "The check digit follows `ISO 2108`.");
  for (const [task, model, file, tokens] of /** @type {const} */ ([
    ["shop-e3k", MODELS[0], "src/checkout/payment.rs", 310_000],
    ["shop-t6b", MODELS[1], "migrations/012_unaccent.sql", 140_000],
  ])) {
    cub("task", "update", task, "--status", "open");
    const session = new Session(model);
    session.claim(task);
    session.edit(file, tokens);
  }
  after(startRun("--task", "shop-b8w", "--budget", "5"));
}

for (const [size, viewport] of Object.entries(SIZES)) {
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    const folder = process.env.CUB_SCREENSHOTS;
    const look = `${isEmpty ? "empty" : "full"}-${size}-${colorScheme}`;
    pageTest(
      look,
      async (page) => {
        const faults = [];
        for (const [view, [path, sign, steps]] of Object.entries(VIEWS)) {
          await visit(page, path);
          if (!isEmpty) await page.locator(".count.of-live", { hasText: "3" }).waitFor();
          await steps?.(page);
          await page.locator(sign).first().waitFor();
          await eventually(() => page.locator(".loading").count(), 0);
          if (folder) await page.screenshot({ path: join(folder, `${view}-${look}.png`) });

          const overflowing = await page
            .locator("html, main, .top, .panel, .review, .drawer-body, .sheet")
            .evaluateAll((all) =>
              all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.className),
            );
          faults.push(...overflowing.map((name) => `${view}: "${name}" is too wide`));
          faults.push(...(await seriousFaults(page)).map((fault) => `${view}: ${fault}`));
        }
        assert.deepEqual(faults, []);
      },
      { viewport, colorScheme, reducedMotion: "reduce", deviceScaleFactor: folder ? 1.5 : 1 },
    );
  }
}
