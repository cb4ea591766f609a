// Two kinds of bar chart, in plain elements so that they follow the width of the window.

/** @import { Share } from "../lib/types.js" */
import { a, div, li, ol, span } from "../lib/elements.js";
import { count, day, money, percent } from "../lib/format.js";
import { opens } from "../parts/tasks.js";
import { meter } from "../parts/widgets.js";

const DAY_MS = 86_400_000;
const DATE_LABELS = 6;
const SHARES_SHOWN = 10;

/** @typedef {{ date: string, value: number, slices?: { hue: string, value: number }[] }} Bar */

/**
 * A bar for every step up to `end`, with or without a value, since the gaps are part of the story.
 * @param {Bar[]} known in order of date
 * @param {{ end: string, stepDays: number, least: number, most: number }} axis
 * @returns {Bar[]}
 */
export function fillGaps(known, { end, stepDays, least, most }) {
  const byDate = new Map(known.map((bar) => [bar.date, bar]));
  const step = stepDays * DAY_MS;
  const spanned = (Date.parse(end) - Date.parse(known[0]?.date ?? end)) / step + 1;
  const length = Math.min(most, Math.max(least, Math.floor(spanned)));
  return Array.from({ length }, (_, index) => {
    const date = new Date(Date.parse(end) - (length - 1 - index) * step).toISOString().slice(0, 10);
    return byDate.get(date) ?? { date, value: 0 };
  });
}

/**
 * The least round number, of those whose half is round too, that is no smaller than `value`.
 * @param {number} value
 */
function roundUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 4, 6, 8].find((each) => each * magnitude >= value) ?? 10) * magnitude;
}

/**
 * @param {Bar[]} bars
 * @param {(value: number) => string} format
 * @param {number} leastTop keeps the axis from showing fractions of a cent or of a task
 */
export function timeChart(bars, format, leastTop) {
  const top = roundUp(Math.max(leastTop, ...bars.map((bar) => bar.value)));
  const labelEvery = Math.ceil(bars.length / DATE_LABELS);
  return div(
    "time-chart",
    div(
      { class: "axis", "aria-hidden": true },
      [top, top / 2, 0].map((tick) => span("", format(tick))),
    ),
    ol(
      "bars",
      bars.map(({ date, value, slices = [{ hue: "", value }] }, index) =>
        li(
          { key: date, "data-date": date, "aria-hidden": value === 0 },
          value > 0 &&
            span(
              { class: "bar", tabIndex: -1, style: { height: percent(value, top) } },
              slices.map((slice) =>
                span({
                  class: `slice ${slice.hue}`,
                  style: { height: percent(slice.value, value) },
                }),
              ),
              span("tip", `${day(date)}: `, span("value", format(value))),
            ),
          index % labelEvery === Math.floor(labelEvery / 2) &&
            span({ class: "date", "aria-hidden": true }, day(date)),
        ),
      ),
    ),
  );
}

/**
 * @param {Share[]} shares the largest first
 * @param {(share: Share, index: number) => string} hueOf
 * @param {(share: Share) => boolean} canOpen
 */
export function shareChart(shares, hueOf, canOpen) {
  const rest = shares.slice(SHARES_SHOWN);
  const restCost = rest.reduce((sum, share) => sum + share.cost_usd, 0);
  return ol(
    "shares",
    shares.slice(0, SHARES_SHOWN).map((share, index) => {
      const row = { class: `share ${hueOf(share, index)}`, title: share.title };
      const body = [
        span("clip", share.title),
        span("value", money(share.cost_usd)),
        meter(share.cost_usd, shares[0].cost_usd),
      ];
      return li(
        { key: share.key, "data-key": share.key },
        canOpen(share) ? a({ ...row, ...opens(share.key) }, ...body) : div(row, ...body),
      );
    }),
    rest.length > 0 &&
      li(
        "",
        div("share muted", span("", `${count(rest.length)} more`), span("value", money(restCost))),
      ),
  );
}
