// Puts what files and parsers write into words.

import { fullDay } from "./format.js";

const HOLD = /\bon-hold(?::(\d{4}-\d\d-\d\d))?/gi;
const HELD_BY_LABEL = new RegExp(`has the label ${HOLD.source}`, "gi");
const CUT_SHORT = /EOF while parsing an? \w+(?: at (?:line \d+ )?column \d+)?/g;
const MISSPELT =
  /(?:expected|key must be|trailing|invalid|control character)\b[^\n]{0,80}? at (line \d+ )?column (\d+)/g;
const STAMP = /^\[(Closed|Reopened|Held|Merged|Imported)(?:: ([^\]\n]*))?\] ?/;

/** @param {string | undefined} date */
function until(date) {
  return date ? ` until ${fullDay(date)}` : "";
}

/** @param {string} label */
export function isHold(label) {
  return /^on-hold(:|$)/i.test(label);
}

/** @param {string} label */
export function labelName(label) {
  return isHold(label) ? label.replace(HOLD, (_, date) => `on hold${until(date)}`) : label;
}

/** @param {string} message one of cub's own */
export function inWords(message) {
  return message
    .replace(HELD_BY_LABEL, (_, date) => `is put off${until(date)}`)
    .replace(CUT_SHORT, "it breaks off before its end")
    .replace(MISSPELT, (_, line, column) => `it goes wrong at ${line ?? ""}character ${column}`);
}

/** @param {string} summary such as `priority P2 -> P0, labels +api` */
export function changeInWords(summary) {
  return summary
    .replace(HOLD, (_, date) => `on hold${until(date)}`)
    .replaceAll(" -> ", " → ")
    .replace(/\bdependsOn\b/g, "dependencies")
    .replace(/\bacceptanceCriteria\b/g, "criteria")
    .replace(/\bissue_type\b/g, "type");
}

/**
 * Splits a note such as `[Closed: 2026-01-29T10:30:00Z] Shipped`.
 * @param {string} note
 * @returns {[string, string] | null} what happened and when, and the rest
 */
export function stampOf(note) {
  const [stamp, event, detail] = STAMP.exec(note) ?? [];
  if (!stamp) return null;
  const isTime = /^\d{4}-\d\d-\d\d/.test(detail ?? "");
  const when = isTime ? ` on ${fullDay(detail)}` : "";
  const rest = [!isTime && detail, note.slice(stamp.length)].filter(Boolean).join(" ");
  return [`${event === "Held" ? "Put on hold" : event}${when}`, rest];
}
