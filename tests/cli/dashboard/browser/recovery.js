import { spawn } from "node:child_process";
import { once } from "node:events";
import { after } from "node:test";
import { cub, cubJson, editTaskFile } from "./support/cub.js";
import { cardIn, eventually, pageTest, texts, visit } from "./support/page.js";

pageTest("the page recovers when the daemon is killed", async (page) => {
  await visit(page, "/board");
  for (const id of ["shop-f8n", "shop-n4d"]) {
    const { pid } = cubJson("daemon", "status");
    process.kill(pid, "SIGKILL");
    // No command runs here, so only the dashboard can have started the next daemon.
    editTaskFile((text) => text.replace(/"Load-test[^"]*"/, `"Load-test after ${id}"`));
    await page.getByRole("heading", { name: `Load-test after ${id}` }).waitFor();
    await page.locator(".connection.live").waitFor();

    cub("task", "close", id);
    await page.locator(cardIn("closed", id)).waitFor();
    await eventually(() => texts(page, ".banner, .notice.error"), []);
  }
});

/** @param {string} port */
async function launch(port) {
  const server = spawn("cub", ["dashboard", "--no-browser", "--port", port]);
  after(() => server.kill());
  const [said] = await once(server.stdout, "data");
  return { server, url: new URL(String(said).match(/http:\S+/)?.[0] ?? "") };
}

pageTest("the page says when its server is gone, and joins the next launch", async (page) => {
  const first = await launch("0");
  await page.goto(first.url.href);
  await page.locator(cardIn("ready", "shop-b8w")).waitFor();
  first.server.kill();
  await once(first.server, "exit");
  await page.getByRole("alert").filter({ hasText: "has stopped" }).waitFor();
  await page.locator(cardIn("ready", "shop-b8w")).waitFor();

  cub("task", "close", "shop-b8w");
  const second = await launch(first.url.port);
  await page.getByRole("alert").filter({ hasText: "earlier launch" }).waitFor();
  await (await page.context().newPage()).goto(second.url.href);
  await page.locator(cardIn("closed", "shop-b8w")).waitFor();
  second.server.kill();
});
