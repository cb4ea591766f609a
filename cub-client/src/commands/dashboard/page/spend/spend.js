/** @import { Epic, Money, Quota, Share, Spend } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, div, dl, nav, option, p, select, span } from "../lib/elements.js";
import { compact, count, plural } from "../lib/format.js";
import { cost, dollars, isSomething, priced, total } from "../lib/money.js";
import { go, linkWith } from "../lib/route.js";
import { labelName } from "../lib/words.js";
import { emptyState, whenLoaded, withCode } from "../parts/notices.js";
import { epicHue, hue, opens, PALETTE_SIZE } from "../parts/tasks.js";
import { costFigure, figure, panel } from "../parts/widgets.js";
import { Fragment, h } from "../vendor/preact.js";
import { divide } from "./calendar.js";
import { shareChart, timeChart } from "./charts.js";
import { GroupDrawer, opensGroup } from "./group.js";
import { ForecastPanel, quotaPanel } from "./outlook.js";
import { valuePanel, wastePanel } from "./value.js";

const PERIODS = [
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
  ["", "All time"],
];
const GROUPINGS = ["label", "agent", "person", "machine", "branch"];

/** @param {{ params: Record<string, string>, epics: Epic[], quotas: Quota[] }} props */
export function SpendView({ params, epics, quotas }) {
  const days = /^[1-9]\d{0,3}$/.test(params.days ?? "") ? params.days : "";
  const by = GROUPINGS.includes(params.by) ? params.by : GROUPINGS[0];
  const periods = PERIODS.map(([value, name]) =>
    a({ href: linkWith({ days: value }), "aria-current": value === days }, name),
  );
  return h(
    Fragment,
    null,
    div("toolbar", nav({ class: "segments", "aria-label": "Period" }, periods)),
    whenLoaded(useResource("spend", { days, by }), (spend) => {
      const isEmpty = spend.tasks + spend.closed === 0;
      if (isEmpty && ![spend, spend.no_task].some(isSomething)) return nothingSpent(days);
      return [
        totals(spend),
        caveats(spend).map((text) => p("notice", text)),
        div("charts over-time", costOverTime(spend, days), closedOverTime(spend)),
        isSomething(spend) && shares(spend, epics, by),
        div(
          "charts outlook",
          h(ForecastPanel, { epic: params.epic ?? "", epics }),
          quotaPanel(quotas),
        ),
      ];
    }),
    params.open && h(GroupDrawer, { params, days, epics }),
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

/** @param {Spend} spend */
function totals(spend) {
  const { costed_tasks: costed, tasks } = spend;
  const average = costed > 0 ? dollars(spend.average_usd) : cost({ ...spend, cost_usd: null });
  const over = costed > 0 && costed < tasks && `over the ${count(costed)} whose cost is known`;
  return dl(
    "totals",
    costFigure("Total cost", spend),
    figure("Tasks in the ledger", count(tasks)),
    figure("Average per task", average, over),
    figure("Tokens", compact(spend.tokens)),
    figure("Tasks closed", count(spend.closed)),
    isSomething(spend.no_task) && costFigure("Spent outside tasks", spend.no_task),
  );
}

/** @param {Money} money */
function isPartial({ unpriced, unknown }) {
  return unpriced || unknown;
}

/**
 * @param {Spend} spend
 * @param {string} period in days; empty for all time
 */
function costOverTime(spend, period) {
  if (!isSomething(spend)) {
    const outside = p("muted", "All that was spent went to no task.");
    return isSomething(spend.no_task)
      ? panel("Cost by day", "", outside)
      : div("panel", nothingSpent(period));
  }
  const days = spend.by_day.filter(isSomething);
  // Over all time the axis ends with the last work, so that a finished project still has a chart.
  const end = (period ? undefined : days.at(-1)?.date) ?? spend.today;
  const axis = divide(days, { end, leastDays: Number(period) || 7, leastUnitDays: 1 });
  const bars = axis.periods.map((each) => {
    const sum = total(each.items);
    const slices = spend.by_model.map((model, index) => ({
      hue: modelHue(model, index),
      value: each.items.reduce((usd, day) => usd + (day.by_model[model.key] ?? 0), 0),
    }));
    const text = isSomething(sum) ? cost(sum) : "";
    return { ...each, value: priced(sum), text, isPartial: isPartial(sum), slices };
  });
  return panel(
    `Cost by ${axis.unit}`,
    axis.range,
    timeChart(bars, "day", dollars, 0.2),
    legend(spend),
  );
}

/** @param {Spend} spend */
function closedOverTime({ closed, closed_by_day: days, today }) {
  if (days.length === 0) {
    const why = closed ? "No closed task has a date." : "No task was closed.";
    return panel("Tasks closed per week", "", p("muted", why));
  }
  const axis = divide(days, { end: days.at(-1)?.date ?? today, leastDays: 8, leastUnitDays: 7 });
  const bars = axis.periods.map((each) => {
    const value = each.items.reduce((sum, day) => sum + day.closed, 0);
    return { ...each, value, text: value > 0 ? count(value) : "" };
  });
  const remark = axis.unit === "week" && "from Monday";
  return panel(`Tasks closed per ${axis.unit}`, remark, timeChart(bars, "closed", count, 2));
}

/**
 * @param {Spend} spend
 * @param {Epic[]} epics
 * @param {string} by
 */
function shares(spend, epics, by) {
  const opening = (/** @type {string} */ grouping) => (/** @type {Share} */ share) =>
    opensGroup(grouping, share.key);
  const accent = () => "hue-accent";
  const epicColour = (/** @type {Share} */ epic) => epicHue(epics, epic.key);
  const groups = spend.groups.map((group) => ({ ...group, title: labelName(group.title) }));
  const groupings = select(
    {
      "aria-label": "Group by",
      value: by,
      onChange: (event) => go(linkWith({ by: event.currentTarget.value })),
    },
    GROUPINGS.map((name) => option({ key: name, value: name }, name)),
  );
  return div(
    "charts",
    panel("Cost by epic", "", shareChart(spend.by_epic, epicColour, opening("epic"))),
    panel("Cost by model", "", shareChart(spend.by_model, modelHue, opening("model"))),
    panel(
      "Costliest tasks",
      a({ class: "link", href: opensGroup("task") }, `All ${plural(spend.tasks, "task")}`),
      shareChart(spend.costliest, accent, ({ key }) => opens(key).href),
    ),
    wastePanel(spend),
    valuePanel(spend.value),
    panel(`Cost by ${by}`, groupings, shareChart(groups, accent, opening(by))),
  );
}

/** @param {Spend} spend */
function caveats(spend) {
  const { unpriced_tokens: unpriced, uncosted_attempts: uncosted, undated } = spend;
  const models = spend.unpriced_models.map((name) => name || "an unknown model").join(", ");
  const noPrice = `${compact(unpriced)} tokens are unpriced, since cub has no price for ${models}. Add one under \`cost.prices\` in \`.cub/config.json\`, then run \`cub reconcile\`.`;
  const noUsage = `The cost of ${plural(uncosted, "attempt")} is unknown, since no usage was recorded.`;
  const texts = [unpriced > 0 && noPrice, uncosted > 0 && noUsage, ...spend.warnings];
  const noDate = undated && [
    `Work for ${cost(undated)} has no date, and so no bar. `,
    a({ class: "link", href: opensGroup("day") }, "Show its tasks"),
  ];
  return [...texts.flatMap((text) => (text ? [withCode(text)] : [])), ...(noDate ? [noDate] : [])];
}

/** @param {Spend} spend */
function legend(spend) {
  const models = spend.by_model.filter((model) => priced(model) > 0);
  const keys = models
    .slice(0, PALETTE_SIZE)
    .map((model, index) => span("", span(`swatch ${modelHue(model, index)}`), model.title));
  return div(
    "legend",
    keys,
    isPartial(spend) && span("", span("swatch partial"), "more, at no known price"),
  );
}
