// Two kinds of bar chart, in plain elements so that they follow the width of the window.

/** @import { Share } from "../lib/types.js" */
/** @import { Period } from "./calendar.js" */
import { a, classes, div, li, ol, span } from "../lib/elements.js";
import { percent } from "../lib/format.js";
import { cost, priced } from "../lib/money.js";
import { shortened } from "../parts/lists.js";
import { meter } from "../parts/widgets.js";
import { opensGroup } from "./group.js";

const DATE_LABELS = 5;
const SHARES_SHOWN = 10;

/**
 * @typedef {object} Height
 * @property {number} value
 * @property {string} text empty for a period with nothing in it
 * @property {boolean} [isPartial] there is more than `value` shows
 * @property {{ hue: string, value: number }[]} [slices]
 */

/**
 * The least round number, of those whose half is round too, that is no smaller than `value`.
 * @param {number} value
 */
function roundUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 4, 6, 8].find((each) => each * magnitude >= value) ?? 10) * magnitude;
}

/**
 * @param {(Period & Height)[]} bars
 * @param {string} grouping which a bar opens
 * @param {(value: number) => string} format
 * @param {number} leastTop keeps the axis from showing fractions of a cent or of a task
 */
export function timeChart(bars, grouping, format, leastTop) {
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
      bars.map(({ first, last, name, value, text, isPartial, slices }, index) =>
        li(
          { key: first, "data-date": first, "aria-hidden": !text },
          text &&
            a(
              {
                href: opensGroup(grouping, first, last),
                class: classes("bar", isPartial && "partial"),
                style: { height: percent(value, top) },
              },
              (slices ?? [{ hue: "", value }]).map((slice) =>
                span({
                  class: `slice ${slice.hue}`,
                  style: { height: percent(slice.value, value) },
                }),
              ),
              span("tip", `${name}: `, span("value", text)),
            ),
          index % labelEvery === Math.floor(labelEvery / 2) &&
            span({ class: "date", "aria-hidden": true }, name),
        ),
      ),
    ),
  );
}

/**
 * @param {Share[]} shares
 * @param {(share: Share, index: number) => string} hueOf
 * @param {(share: Share) => string} linkOf
 */
export function shareChart(shares, hueOf, linkOf) {
  const most = shares.reduce((largest, share) => Math.max(largest, priced(share)), 0);
  return shortened({
    items: shares,
    kind: "shares",
    shown: SHARES_SHOWN,
    row: (share, index) =>
      li(
        { key: share.key, "data-key": share.key },
        a(
          { class: `share ${hueOf(share, index)}`, title: share.title, href: linkOf(share) },
          span("clip", share.title),
          span("value", cost(share)),
          meter(priced(share), most),
        ),
      ),
  });
}
