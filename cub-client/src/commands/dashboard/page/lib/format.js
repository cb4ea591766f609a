/** @import { State } from "./types.js" */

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

/**
 * As the command line writes it: four places below ten cents, so that a small cost still shows.
 * @param {number} usd
 */
export function money(usd) {
  return `$${usd > 0 && usd < 0.1 ? Math.max(usd, 0.0001).toFixed(4) : usd.toFixed(2)}`;
}

/**
 * No model is free, so a cost of nothing is one that was not recorded or has no price.
 * @param {number} usd
 */
export function knownMoney(usd) {
  return usd > 0 ? money(usd) : "-";
}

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
  return calendar.format(new Date(date));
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
