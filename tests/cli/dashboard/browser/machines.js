// A team in which the machine `ana` holds the task `a`, and this one `b`.

import assert from "node:assert/strict";
import { seriousFaults } from "./support/axe.js";
import { signal } from "./support/cub.js";
import { eventually, pageTest, taskIds, visit } from "./support/page.js";

const PANEL = '[aria-label="Other machines"]';

pageTest("the other machine's task is listed, with its holder", async (page) => {
  await visit(page, "/live");
  await eventually(() => taskIds(page, `${PANEL} a`), ["a"]);
  assert.match(await page.locator(PANEL).innerText(), /Heard from origin.*ana, on ana/s);
  assert.deepEqual(await seriousFaults(page), []);
});

pageTest("offline, it says so and keeps what it heard", async (page) => {
  signal("first.offline");
  await visit(page, "/live");
  await page.locator(PANEL).getByText("the network is down").waitFor();
  assert.deepEqual(await taskIds(page, `${PANEL} a`), ["a"]);
});
