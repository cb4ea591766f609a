// Divides any stretch of days into few enough bars to draw. Dates are written as 2026-03-09.

import { day, fullDay } from "../lib/format.js";

const DAY_MS = 86_400_000;
const MOST_BARS = 120;

/** @typedef {{ first: string, last: string, name: string }} Period */
/**
 * @typedef {object} Unit
 * @property {string} name
 * @property {number} days at least
 * @property {(date: Date) => void} toStart
 * @property {(date: Date) => void} toNext
 * @property {(first: string) => string} label
 */

const month = new Intl.DateTimeFormat("en-US", {
  month: "short",
  year: "numeric",
  timeZone: "UTC",
});

/** @type {Unit[]} */
const UNITS = [
  {
    name: "day",
    days: 1,
    toStart: () => {},
    toNext: (date) => date.setUTCDate(date.getUTCDate() + 1),
    label: day,
  },
  {
    name: "week",
    days: 7,
    toStart: (date) => date.setUTCDate(date.getUTCDate() - ((date.getUTCDay() + 6) % 7)),
    toNext: (date) => date.setUTCDate(date.getUTCDate() + 7),
    label: day,
  },
  {
    name: "month",
    days: 30,
    toStart: (date) => date.setUTCDate(1),
    toNext: (date) => date.setUTCMonth(date.getUTCMonth() + 1),
    label: (first) => month.format(new Date(first)),
  },
  {
    name: "year",
    days: 365,
    toStart: (date) => date.setUTCMonth(0, 1),
    toNext: (date) => date.setUTCFullYear(date.getUTCFullYear() + 1),
    label: (first) => first.slice(0, 4),
  },
];

/** @param {number} time */
function dateAt(time) {
  return new Date(time).toISOString().split("T")[0];
}

/**
 * Every period up to `end`, with or without anything in it, since the gaps are part of the story.
 * @template {{ date: string }} Item
 * @param {Item[]} items in order of date
 * @param {{ end: string, leastDays: number, leastUnitDays: number }} axis
 */
export function divide(items, { end, leastDays, leastUnitDays }) {
  const last = Math.max(Date.parse(end), Date.parse(items.at(-1)?.date ?? end));
  const first = Math.min(
    Date.parse(end) - (leastDays - 1) * DAY_MS,
    Date.parse(items[0]?.date ?? end),
  );
  const days = (last - first) / DAY_MS + 1;
  const fits = (/** @type {Unit} */ each) =>
    each.days >= leastUnitDays && days / each.days <= MOST_BARS;
  const unit = UNITS.find(fits) ?? UNITS[UNITS.length - 1];

  /** @type {(Period & { items: Item[] })[]} */
  const periods = [];
  const at = new Date(first);
  for (unit.toStart(at); at.getTime() <= last;) {
    const start = dateAt(at.getTime());
    unit.toNext(at);
    const period = { first: start, last: dateAt(at.getTime() - DAY_MS), name: unit.label(start) };
    const within = items.filter(({ date }) => date >= period.first && date <= period.last);
    periods.push({ ...period, items: within });
  }
  return { unit: unit.name, periods, range: range(dateAt(first), dateAt(last)) };
}

/**
 * @param {string} first
 * @param {string} last
 */
export function range(first, last) {
  if (first === last) return fullDay(first);
  return `${first.slice(0, 4) === last.slice(0, 4) ? day(first) : fullDay(first)} to ${fullDay(last)}`;
}
