/** @import { InboxKind, State } from "./types.js" */

const LOCALE = "en-US";

const short = new Intl.NumberFormat(LOCALE, { notation: "compact", maximumFractionDigits: 1 });
const calendar = new Intl.DateTimeFormat(LOCALE, {
  month: "short",
  day: "numeric",
  timeZone: "UTC",
});

/** @type {Record<State, string>} */
export const STATE_NAMES = {
  ready: "Ready",
  in_progress: "In progress",
  blocked: "Blocked",
  on_hold: "On hold",
  closed: "Closed",
};

/** @type {Record<InboxKind, string>} */
export const NEED_NAMES = {
  review: "To review",
  answer: "A question",
  approval: "Proposed",
  help: "Needs help",
  landed: "Landed, not reviewed",
};

/** @param {number} value */
export function count(value) {
  return value.toLocaleString(LOCALE);
}

/** @param {number} value */
export function compact(value) {
  return short.format(value);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function plural(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return `${Math.floor(seconds)}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d`;
}

/** @param {string} date a calendar date, such as 2026-03-09 */
export function day(date) {
  return Number.isNaN(Date.parse(date)) ? date : calendar.format(new Date(date));
}

/** @param {string} date a calendar date, or a time, which is shown in the browser's zone */
export function fullDay(date) {
  const time = new Date(date);
  const timeZone = date.length > "2026-03-09".length ? undefined : "UTC";
  if (Number.isNaN(time.getTime())) return date;
  return time.toLocaleDateString(LOCALE, { dateStyle: "medium", timeZone });
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;
}

/**
 * Cuts each UUID to its first eight digits, which tell sessions apart well enough.
 * @param {string} text
 */
export function shortIds(text) {
  return text.replace(/\b([\da-f]{8})(-[\da-f]{4}){3}-[\da-f]{12}\b/g, "$1");
}
