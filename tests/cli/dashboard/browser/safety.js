import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { editTaskFile, jsonLines } from "./support/cub.js";
import { browser, eventually, launchUrl, pageTest, texts, visit } from "./support/page.js";
import { HTML } from "./support/steps.js";

const ODD_ID = `a/b?c#d"'<i>`;
const DESCRIPTION = `${HTML}

**Bold**, [a script](javascript:document.title='ran'), [a page](https://docs.test/page) and ![a picture](https://docs.test/picture.png)`;

editTaskFile(() =>
  jsonLines([
    { id: "demo-e", title: HTML, issue_type: "epic" },
    {
      id: "demo-a",
      title: HTML,
      parent: "demo-e",
      description: DESCRIPTION,
      labels: [HTML],
      acceptanceCriteria: [HTML],
      notes: HTML,
      assignee: HTML,
      comments: [{ author: HTML, text: HTML }],
    },
    { id: ODD_ID, title: "Odd id", dependsOn: ["demo-a"] },
    { id: "__proto__", title: "Odder id", dependsOn: [ODD_ID] },
  ]),
);
mkdirSync(".cub/ledger/by-task", { recursive: true });
writeFileSync(
  ".cub/ledger/by-task/demo-a.json",
  JSON.stringify({
    id: "demo-a",
    title: HTML,
    cost_usd: 1,
    completed_at: "2026-01-05T10:00:00Z",
    harness_model: HTML,
    files_changed: [HTML],
    commits: [{ hash: "abc1234", message: HTML, timestamp: "2026-01-05T10:00:00Z" }],
  }),
);

for (const [path, selector] of [
  ["/board", '.card[data-task="demo-a"] h3'],
  ["/board?task=demo-a", ".drawer h2"],
  ["/graph", '.node[data-task="demo-a"] .node-title'],
  ["/spend", '[aria-label="Costliest tasks"] .clip'],
]) {
  pageTest(`a title full of HTML shows as text at ${path}`, async (page) => {
    await visit(page, path);
    await eventually(() => texts(page, selector), [HTML]);
    assert.equal(await page.locator("body :is(script, b, i, img:not(.brand img))").count(), 0);
    assert.notEqual(await page.title(), "ran");
  });
}

pageTest("Markdown is drawn, and only its web links are links", async (page) => {
  await visit(page, "/board?task=demo-a");
  const description = '[aria-label="Description"]';
  await eventually(() => texts(page, `${description} strong`), ["Bold"]);
  assert.deepEqual(await texts(page, `${description} a`), ["a page", "a picture"]);
  // In Markdown, unlike in a title, an entity stands for its character.
  assert.ok((await texts(page, description))[0].includes(HTML.replace("&amp;", "&")));
  assert.equal(await page.locator(`${description} :is(script, img, b)`).count(), 0);
});

pageTest("any id can be drawn and opened", async (page) => {
  await visit(page, "/graph");
  for (const title of ["Odd id", "Odder id"]) {
    await page.locator(".node", { hasText: title }).click();
    await eventually(() => texts(page, ".drawer h2"), [title]);
    await page.keyboard.press("Escape");
  }
});

pageTest("the token leaves the address, and a reload still works", async (page) => {
  await visit(page, "/graph");
  assert.equal(page.url(), `${launchUrl.origin}/graph`);
  await page.reload();
  await page.locator(".node").first().waitFor();
});

pageTest("a browser with no token, or with a foreign Host, is refused", async (page) => {
  for (const path of ["/", "/api/board"]) {
    assert.equal((await page.goto(launchUrl.origin + path))?.status(), 401);
  }
  // The browser resolves this name to the dashboard's own address.
  const renamed = await browser.newPage();
  const refusal = await renamed.goto(launchUrl.href.replace("127.0.0.1", "foreign.test"));
  assert.equal(refusal?.status(), 403);
});
