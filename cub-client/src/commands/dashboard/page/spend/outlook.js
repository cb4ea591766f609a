// What is still to come: the forecast, and the room left in each subscription.

/** @import { Epic, Forecast, Quota, Range } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { classes, div, dl, p, span, strong } from "../lib/elements.js";
import { count, duration, plural } from "../lib/format.js";
import { dollars } from "../lib/money.js";
import { whenLoaded } from "../parts/notices.js";
import { ago, epicChoices, figure, filterMenu, meter, panel } from "../parts/widgets.js";

const NEARLY_USED = 80;
const WEEK_MINUTES = 7 * 24 * 60;

/** @param {{ epic: string, epics: Epic[] }} props */
export function ForecastPanel({ epic, epics }) {
  const open = epicChoices(epics.filter((each) => !each.is_closed));
  return panel(
    "Forecast",
    filterMenu("epic", epic, open),
    whenLoaded(useResource("forecast", { epic }), forecastOf),
  );
}

/** @param {Forecast} forecast */
function forecastOf(forecast) {
  const {
    tasks,
    cost_usd: cost,
    agent_seconds: time,
    chain,
    waits_for_outside: outside,
  } = forecast;
  if (tasks === 0) return p("muted", "No task is left.");
  const samples = forecast.cost_samples;
  const basis = cost
    ? `Going by ${plural(samples, "finished task")}. Each range should hold 4 times in 5.`
    : `A cost needs ${count(forecast.samples_needed)} finished tasks whose cost is known, and there ${samples === 1 ? "is" : "are"} ${count(samples)}.`;
  return [
    dl(
      "figures",
      figure("Tasks left", count(tasks)),
      cost && figure("Likely cost", likely(cost, dollars)),
      time && figure("Agent time", likely(time, duration)),
      forecast.chain_seconds &&
        chain.length > 1 &&
        figure(
          `Longest chain, ${count(chain.length)} tasks`,
          likely(forecast.chain_seconds, duration),
        ),
    ),
    p(
      "muted basis",
      basis,
      outside > 0 &&
        ` It leaves out ${plural(outside, "task")} outside the epic that it waits for.`,
    ),
  ];
}

/**
 * @param {Range} range
 * @param {(value: number) => string} format
 */
function likely({ low, likely: middle, high }, format) {
  return [strong("", format(middle)), div("muted range", `${format(low)} to ${format(high)}`)];
}

/** @param {Quota[]} quotas */
export function quotaPanel(quotas) {
  return panel(
    "Quota",
    quotas.length > 0 && "used",
    quotas.length === 0 && p("muted", "No run's agent has reported a subscription's quota."),
    quotas.map(({ harness, windows, at }) =>
      div(
        { key: harness, class: "quota", "data-quota": harness },
        p("row", strong("grow", harness), ago(at)),
        windows.map(quotaWindow),
      ),
    ),
  );
}

/** @param {Quota["windows"][number]} window */
function quotaWindow({ minutes, used_percent: used, resets_at: resetsAt }) {
  const name = minutes === WEEK_MINUTES ? "Week" : duration(minutes * 60).replace(" 0m", "");
  const left = (Date.parse(resetsAt) - Date.now()) / 1000;
  if (left <= 0) return div("share muted", span("", `${name}: has been reset since`));
  return div(
    classes("share", used >= NEARLY_USED ? "hue-waste" : "hue-accent"),
    span("clip", name, span("muted", `, resets in ${duration(left)}`)),
    span("value", `${Math.round(used)}%`),
    meter(used, 100),
  );
}
