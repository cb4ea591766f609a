// What was spent in vain, and what each model got done for its cost.

/** @import { ModelValue, Spend } from "../lib/types.js" */
import { a, p, table, tbody, td, th, thead, tr } from "../lib/elements.js";
import { count, plural } from "../lib/format.js";
import { cost, dollars, priced, total } from "../lib/money.js";
import { panel } from "../parts/widgets.js";
import { shareChart } from "./charts.js";
import { opensGroup } from "./group.js";

/** @param {Spend} spend */
export function wastePanel(spend) {
  if (spend.waste.length === 0) return panel("Waste", "", p("muted", "No attempt was in vain."));
  const sum = total(spend.waste);
  const share =
    priced(sum) > 0 && `${Math.round((100 * priced(sum)) / priced(spend))}% of the cost`;
  const kinds = spend.waste.map((kind) => ({
    ...kind,
    title: plural(kind.attempts, `${kind.key} attempt`),
  }));
  return panel(
    "Waste",
    [cost(sum), share].filter(Boolean).join(", "),
    shareChart(
      kinds,
      () => "hue-waste",
      ({ key }) => opensGroup("waste", key),
    ),
  );
}

/** @param {ModelValue[]} models */
export function valuePanel(models) {
  const heads = ["Model", "First try", "Accepted", "Cost of each"];
  return panel(
    "Value by model",
    models.length > 0 && "waste included",
    models.length === 0
      ? p("muted", "No agent's attempt has been judged yet.")
      : table(
          "table",
          thead("", tr("", ...heads.map((head) => th({ scope: "col" }, head)))),
          tbody("", models.map(valueRow)),
        ),
  );
}

/** @param {ModelValue} value */
function valueRow(value) {
  const { model, first_tries: tries, first_try_successes: successes, accepted } = value;
  const { cost_per_accepted_usd: each, accepted_with_cost: costed } = value;
  const over = costed < accepted ? ` (over ${count(costed)})` : "";
  const link = a({ class: "link", href: opensGroup("model", model ?? "") }, model ?? "Unknown");
  return tr(
    { key: model },
    th({ scope: "row" }, link),
    td("", tries > 0 ? `${count(successes)} of ${count(tries)}` : "-"),
    td("", count(accepted)),
    td("value", each === null ? (accepted > 0 ? "unknown" : "-") : dollars(each) + over),
  );
}
