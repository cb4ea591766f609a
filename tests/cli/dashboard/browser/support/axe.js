/** @import { Page } from "playwright-core" */
import axe from "axe-core";

/**
 * The serious and critical faults of accessibility on the page. Too little contrast is one.
 * @param {Page} page
 */
export async function seriousFaults(page) {
  await page.evaluate(`if (!window.axe) { ${axe.source} }`);
  /** @type {axe.AxeResults} */
  const { violations, passes } = await page.evaluate(`axe.run({ resultTypes: ["violations"] })`);
  if (!passes.some(({ id }) => id === "color-contrast")) return ["no contrast was measured"];
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`),
    );
}
