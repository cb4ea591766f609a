// Every view in both themes and at both sizes: nothing sticks out of the window.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after } from "node:test";
import { cub, cubJson } from "./support/cub.js";
import { MODELS, Session, startRun, writeLedger } from "./support/example.js";
import { eventually, pageTest, visit } from "./support/page.js";

const isEmpty = cubJson("task", "list").length === 0;
const SIZES = { desk: { width: 1440, height: 860 }, phone: { width: 390, height: 800 } };
/** @type {Record<string, string>} */
const VIEWS = { board: "/board", graph: "/graph", spend: "/spend", live: "/live" };

if (!isEmpty) {
  VIEWS.task = "/board?task=shop-3fq";
  writeLedger();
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
        for (const [view, path] of Object.entries(VIEWS)) {
          await visit(page, path);
          if (isEmpty) await page.locator(".empty h2").waitFor();
          else await page.locator(".top .count", { hasText: "3" }).waitFor();
          if (!isEmpty && view === "board") await page.locator(".suggestion").waitFor();
          if (!isEmpty && view === "live") await page.getByText("Bash cargo test tax").waitFor();
          await eventually(() => page.locator(".loading").count(), 0);
          if (folder) await page.screenshot({ path: join(folder, `${view}-${look}.png`) });

          const overflowing = await page
            .locator("html, main, .top, .drawer-body")
            .evaluateAll((all) =>
              all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.localName),
            );
          assert.deepEqual(overflowing, [], view);
        }
      },
      { viewport, colorScheme, reducedMotion: "reduce", deviceScaleFactor: folder ? 1.5 : 1 },
    );
  }
}
