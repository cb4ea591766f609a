import { path, svg } from "../lib/elements.js";

const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2Z";

/** Strokes on a 16 by 16 grid. Each state has a shape of its own, so colour is never the only cue. */
const STROKES = {
  ready: RING,
  in_progress: `${RING}M8 5v6a3 3 0 0 0 0-6Zm1.3 1v4`,
  blocked: `${RING}M3.8 12.2l8.4-8.4`,
  on_hold: `${RING}M6.5 6v4m3-4v4`,
  closed: `${RING}M5.5 8.2l1.8 1.8 3.2-3.8`,
  epic: "M8 2l6 3.2-6 3.2-6-3.2ZM2 8.2l6 3.2 6-3.2M2 11l6 3.2 6-3.2",
  board: "M2.5 2.5h4v11h-4Zm7 0h4v7h-4Z",
  graph: "M1.5 6h4v4h-4Zm9-4h4v4h-4Zm0 8h4v4h-4Zm-5-2H8m2.5-4H8v8h2.5",
  spend: "M3 13.5v-5m5 5v-11m5 11v-8",
  live: "M1.5 8h3l2-5 3 10 2-5h3",
  inbox: "M2 9l2-6h8l2 6v4H2Zm0 0h3.5l1 2h3l1-2H14",
  history: "M2.5 8a5.5 5.5 0 1 0 1.8-4.1L2.5 5.5m0-3v3h3M8 5v3.3l2 1.2",
  bin: "M2.5 4.5h11M6 4.5v-2h4v2m-6 0 .6 9h6.8l.6-9",
  fold: "M4 6l4 4 4-4",
  person: "M8 2.5a2.6 2.6 0 1 0 0 5.2 2.6 2.6 0 0 0 0-5.2ZM3 13.5c.6-4.4 9.4-4.4 10 0",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10",
  dismiss: "M4 4l8 8m0-8l-8 8",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9Zm3.3 7.8l3.2 3.2",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7Z",
  keys: "M1.5 4h13v8h-13Zm3 2.5h.1m3.4 0h.1m3.3 0h.1M5 9.5h6",
  spark: "M8 1.5l1.7 4.8 4.8 1.7-4.8 1.7L8 14.5 6.3 9.7 1.5 8l4.8-1.7Z",
  copy: "M5.5 5.5h8v8h-8Zm-3 5v-8h8",
  check: "M3 8.5l3.2 3.2L13 4.5",
  unblocks: "M2.5 8h10M9 4.5l3.5 3.5L9 11.5",
  agent: "M3 4.5l3.5 3.5L3 11.5m5.5.5H13",
  warning: "M8 2l6.5 11.5h-13Zm0 4.5v3m0 2v.1",
};

/** @typedef {keyof typeof STROKES} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg(
    { class: `icon icon-${name}`, viewBox: "0 0 16 16", "aria-hidden": true },
    path({ d: STROKES[name] }),
  );
}
