// What stands above the columns: the epics' progress, the filters and the top suggestion.

/** @import { Epic, Overview } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, aside, div, input, label, nav, span, strong } from "../lib/elements.js";
import { count, shortIds } from "../lib/format.js";
import { go, linkWith } from "../lib/route.js";
import { icon } from "../parts/icons.js";
import { Command, withCode } from "../parts/notices.js";
import { epicHue } from "../parts/tasks.js";
import { epicChoices, filterMenu, meter } from "../parts/widgets.js";
import { h } from "../vendor/preact.js";

const TILES = 6;

/**
 * The open epics with the most work left, in their usual order. The menu has the others.
 * @param {Epic[]} epics
 * @param {string} chosen
 */
export function epicTiles(epics, chosen) {
  const open = epics.flatMap(({ id, title, progress }) =>
    progress?.total ? { id, title, ...progress } : [],
  );
  const busiest = open
    .toSorted((one, other) => other.total - other.closed - (one.total - one.closed))
    .slice(0, TILES);
  const tiles = open
    .filter((epic) => busiest.includes(epic))
    .map(({ id, title, closed, total }) =>
      a(
        {
          key: id,
          class: `epic-tile ${epicHue(epics, id)}`,
          href: linkWith({ epic: id === chosen ? "" : id }),
          title,
          "aria-current": id === chosen,
        },
        strong("clip", title),
        span("muted", `${count(closed)} of ${count(total)}`),
        meter(closed, total),
      ),
    );
  return tiles.length > 0 && nav({ class: "epic-tiles", "aria-label": "Epics" }, tiles);
}

/**
 * @param {Overview} overview
 * @param {{ epic: string, label: string, q: string }} chosen
 */
export function filters(overview, chosen) {
  const labels = overview.labels.map((name) => [name, name]);
  return div(
    { class: "filters", role: "search" },
    label(
      "search",
      icon("search"),
      input({
        id: "search",
        type: "search",
        placeholder: "Search",
        "aria-label": "Search tasks",
        value: chosen.q,
        onInput: (event) => go(linkWith({ q: event.currentTarget.value }), { replace: true }),
      }),
    ),
    filterMenu("epic", chosen.epic, epicChoices(overview.epics)),
    filterMenu("label", chosen.label, labels),
  );
}

export function TopSuggestion() {
  const { data } = useResource("suggestion");
  if (!data) return null;
  const words = [strong("", data.action), span("muted", withCode(shortIds(data.rationale)))];
  const attributes = { class: "advice clip grow", title: `${data.action}\n${data.rationale}` };
  return aside(
    { class: "suggestion", "aria-label": "Top suggestion" },
    icon("spark"),
    data.task
      ? a({ ...attributes, href: linkWith({ task: data.task }) }, words)
      : span(attributes, words),
    data.command && h(Command, { text: data.command }),
  );
}
