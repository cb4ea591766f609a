/** @import { Epic, Share, Spend } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, div, dl, nav, p, span } from "../lib/elements.js";
import { compact, count, day, knownMoney, money, plural } from "../lib/format.js";
import { linkWith } from "../lib/route.js";
import { emptyState, whenLoaded, withCode } from "../parts/notices.js";
import { epicHue, hue, PALETTE_SIZE } from "../parts/tasks.js";
import { figure, panel } from "../parts/widgets.js";
import { Fragment, h } from "../vendor/preact.js";
import { fillGaps, shareChart, timeChart } from "./charts.js";

const PERIODS = [
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
  ["", "All time"],
];
const DAYS = { stepDays: 1, least: 7, most: 120 };
const WEEKS = { stepDays: 7, least: 2, most: 52 };

/** @param {{ params: Record<string, string>, epics: Epic[] }} props */
export function SpendView({ params, epics }) {
  const { days = "" } = params;
  const periods = PERIODS.map(([value, name]) =>
    a({ href: linkWith({ days: value }), "aria-current": value === days }, name),
  );
  return h(
    Fragment,
    null,
    div("toolbar", nav({ class: "segments", "aria-label": "Period" }, periods)),
    whenLoaded(useResource("spend", { days }), (spend) => {
      if (spend.tasks + spend.cost_usd + spend.no_task_usd + spend.closed > 0)
        return report(spend, epics, days);
      return nothingSpent(days);
    }),
  );
}

/** @param {string} period */
function nothingSpent(period) {
  return emptyState(
    "spend",
    period ? "Nothing spent in this period" : "Nothing spent yet",
    "When an agent works on a claimed task, cub records what it cost. Start an agent in this project, or let cub run one.",
    "cub run --once",
  );
}

/**
 * @param {Share} model
 * @param {number} index
 */
function modelHue({ key }, index) {
  return hue(key ? index : -1);
}

/**
 * @param {Spend} spend
 * @param {Epic[]} epics
 * @param {string} period in days; empty for all time
 */
function report(spend, epics, period) {
  const costs = spend.by_day.map(({ date, cost_usd, by_model }) => ({
    date,
    value: cost_usd,
    slices: spend.by_model.map((model, index) => ({
      hue: modelHue(model, index),
      value: by_model[model.key] ?? 0,
    })),
  }));
  const closings = spend.closed_by_week.map(({ date, closed }) => ({ date, value: closed }));
  // Over all time the axis ends with the last work, so that a finished project still has a chart.
  const lastDay = (period ? undefined : costs.at(-1)?.date) ?? spend.today;
  const daily = fillGaps(costs, { ...DAYS, end: lastDay, least: Number(period) || DAYS.least });
  const weekly = fillGaps(closings, { ...WEEKS, end: closings.at(-1)?.date ?? spend.today });

  return h(
    Fragment,
    null,
    dl(
      "totals",
      figure("Total cost", knownMoney(spend.cost_usd)),
      figure("Tasks in the ledger", count(spend.tasks)),
      figure("Average per task", knownMoney(spend.average_usd)),
      figure("Tokens", compact(spend.tokens)),
      figure("Tasks closed", count(spend.closed)),
      spend.no_task_usd > 0 && figure("Spent outside tasks", money(spend.no_task_usd)),
    ),
    caveats(spend).map((text) => p("notice", withCode(text))),
    div(
      "charts over-time",
      spend.cost_usd > 0
        ? panel("Cost by day", range(daily), timeChart(daily, money, 0.2), legend(spend.by_model))
        : div("panel", nothingSpent(period)),
      panel(
        "Tasks closed per week",
        closings.length > 0 && "from Monday",
        closings.length > 0
          ? timeChart(weekly, count, 2)
          : p("muted", spend.closed ? "No closed task has a date." : "No task was closed."),
      ),
    ),
    spend.cost_usd > 0 && shares(spend, epics),
  );
}

/**
 * @param {Spend} spend
 * @param {Epic[]} epics
 */
function shares(spend, epics) {
  const byEpic = shareChart(
    spend.by_epic,
    ({ key }) => epicHue(epics, key),
    ({ key }) => epics.some((epic) => epic.id === key),
  );
  const byModel = shareChart(spend.by_model, modelHue, () => false);
  const byTask = shareChart(
    spend.costliest,
    () => "hue-accent",
    () => true,
  );
  return div(
    "charts",
    panel("Cost by epic", "", byEpic),
    panel("Cost by model", "", byModel),
    panel("Costliest tasks", "", byTask),
  );
}

/** @param {Spend} spend */
function caveats({ unpriced_tokens: unpriced, uncosted_attempts: uncosted, warnings }) {
  const noPrice = `The costs leave out ${compact(unpriced)} tokens of models that have no price. \`cub ledger stats\` names them.`;
  const noUsage = `The costs leave out ${plural(uncosted, "attempt")} that recorded no usage.`;
  return [...(unpriced > 0 ? [noPrice] : []), ...(uncosted > 0 ? [noUsage] : []), ...warnings];
}

/** @param {Share[]} models */
function legend(models) {
  const keys = models
    .slice(0, PALETTE_SIZE)
    .map((model, index) => span("", span(`swatch ${modelHue(model, index)}`), model.title));
  return div("legend", ...keys);
}

/** @param {{ date: string }[]} bars */
function range(bars) {
  const last = bars[bars.length - 1].date;
  return `${day(bars[0].date)} to ${day(last)}, ${last.slice(0, 4)}`;
}
