/** @import { Column, Epic, Overview, State } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, button, div, h2, header, p, section, span } from "../lib/elements.js";
import { compact, count, STATE_NAMES } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { icon } from "../parts/icons.js";
import { emptyState, whenLoaded } from "../parts/notices.js";
import { useState } from "../vendor/hooks.js";
import { Fragment, h } from "../vendor/preact.js";
import { card, moveFocus } from "./card.js";
import { EpicTiles, filters, foundEpics, TopSuggestion } from "./toolbar.js";

const PAGE = 30;

/** @type {Record<State, string>} */
const WHEN_EMPTY = {
  ready: "Nothing can start right now.",
  in_progress: "No task is claimed.",
  blocked: "Nothing is stuck.",
  on_hold: "Nothing is on hold.",
  closed: "Nothing is closed yet.",
};

/** @param {{ params: Record<string, string>, overview: Overview, onCreate: () => void }} props */
export function Board({ params, overview, onCreate }) {
  const { epic = "", label = "", q = "" } = params;
  const [limit, setLimit] = useState(PAGE);
  const board = useResource("board", { epic, label, q, limit: String(limit) });
  const showMore = () => setLimit(limit * 2);
  const isFiltered = Boolean(epic || label || q);

  const isEmpty = overview.epics.length === 0 && Object.values(overview.states).every((n) => !n);
  if (isEmpty && !isFiltered) {
    return emptyState(
      "board",
      "No tasks yet",
      "Create the first one here or in a terminal, or bring a backlog in with `cub import`. Tasks appear the moment that they are written.",
      button({ class: "button primary", onClick: onCreate }, "Create a task"),
      'cub task create "My first task"',
    );
  }

  return h(
    Fragment,
    null,
    h(EpicTiles, { epics: overview.epics, chosen: epic }),
    div("toolbar", filters(overview, { epic, label, q }), h(TopSuggestion, null)),
    whenLoaded(board, ({ columns, epics }) => {
      if (isFiltered && epics.length === 0 && columns.every(({ total }) => total === 0)) {
        const clear = a({ class: "button", href: linkTo("board") }, "Show all tasks");
        return emptyState("search", "No task matches", "Try other words or fewer filters.", clear);
      }
      return [
        foundEpics(epics),
        div("jumps", columns.map(jump)),
        div(
          { class: "columns", onKeyDown: moveFocus },
          columns.map((each) => column(each, overview.epics, showMore)),
        ),
      ];
    }),
  );
}

/**
 * @param {Column} column
 * @param {Epic[]} epics
 * @param {() => void} showMore
 */
function column({ state, total, tasks }, epics, showMore) {
  const hidden = total - tasks.length;
  const rest = button(
    { class: "button more", onClick: showMore },
    `Show more (${count(hidden)} left)`,
  );
  return section(
    { key: state, class: "column", "data-state": state, "aria-label": STATE_NAMES[state] },
    header("", icon(state), h2("", STATE_NAMES[state]), span("count", count(total))),
    div(
      "cards",
      tasks.map((task) => card(task, epics)),
      total === 0 && p("column-note", WHEN_EMPTY[state]),
      hidden > 0 && rest,
    ),
  );
}

/**
 * On a phone, where one column fills the screen, these show every count and lead to its column.
 * @param {Column} column
 */
function jump({ state, total }) {
  const reveal = () =>
    document
      .querySelector(`.column[data-state="${state}"]`)
      ?.scrollIntoView({ block: "nearest", inline: "start" });
  return button(
    { class: "button", "aria-label": `${STATE_NAMES[state]}: ${count(total)}`, onClick: reveal },
    icon(state),
    compact(total),
  );
}
