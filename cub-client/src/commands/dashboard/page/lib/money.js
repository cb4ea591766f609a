// Every cost is a `Money`, and is written by `cost`, which leaves nothing out.

/** @import { Money } from "./types.js" */

/** @type {Money} */
export const NOTHING = { cost_usd: null, tokens: 0, unpriced: false, unknown: false };

/**
 * A limit, a forecast or a mark on an axis. As the command line writes it: four places below ten
 * cents, so that a small sum still shows.
 * @param {number} usd
 */
export function dollars(usd) {
  return `$${usd > 0 && usd < 0.1 ? Math.max(usd, 0.0001).toFixed(4) : usd.toFixed(2)}`;
}

/**
 * "$1.20", "unpriced" or "$1.20 + unknown". Work that no model was seen at has a dash.
 * @param {Money} money
 */
export function cost({ cost_usd: usd, tokens, unpriced, unknown }) {
  const parts = [usd && dollars(usd), unpriced && "unpriced", unknown && "unknown"];
  return parts.filter(Boolean).join(" + ") || (tokens > 0 ? dollars(0) : "-");
}

/** @param {Money} money */
export function isSomething({ cost_usd: usd, tokens, unknown }) {
  return Boolean(usd || tokens || unknown);
}

/**
 * The part that has a price, for the length of a bar.
 * @param {Money} money
 */
export function priced(money) {
  return money.cost_usd ?? 0;
}

/**
 * @param {Money[]} parts
 * @returns {Money}
 */
export function total(parts) {
  return parts.reduce(
    (sum, part) => ({
      cost_usd: priced(sum) + priced(part),
      tokens: sum.tokens + part.tokens,
      unpriced: sum.unpriced || part.unpriced,
      unknown: sum.unknown || part.unknown,
    }),
    NOTHING,
  );
}
