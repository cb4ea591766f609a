// What stands above the columns: the epics' progress, the filters and the top suggestion.

/** @import { Brief, Epic, Overview } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import {
  a,
  aside,
  button,
  classes,
  div,
  input,
  label,
  li,
  nav,
  span,
  strong,
} from "../lib/elements.js";
import { count, plural, shortIds } from "../lib/format.js";
import { go, linkWith } from "../lib/route.js";
import { labelName } from "../lib/words.js";
import { icon } from "../parts/icons.js";
import { shortened } from "../parts/lists.js";
import { Command, withCode } from "../parts/notices.js";
import { epicHue, opens, taskRow } from "../parts/tasks.js";
import { epicChoices, filterMenu, meter, panel } from "../parts/widgets.js";
import { useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

const TILES = 6;

/**
 * The open epics with the most work left, in their usual order, or on request every epic.
 * @param {{ epics: Epic[], chosen: string }} props
 */
export function EpicTiles({ epics, chosen }) {
  const [showsAll, setShowsAll] = useState(false);
  const left = (/** @type {Epic} */ { progress }) =>
    (progress?.total ?? 0) - (progress?.closed ?? 0);
  const busiest = epics
    .filter((epic) => epic.progress?.total)
    .sort((one, other) => left(other) - left(one))
    .slice(0, TILES);
  const shown = epics.filter((epic) => showsAll || epic.id === chosen || busiest.includes(epic));
  const tiles = shown.map(({ id, title, progress }) =>
    div(
      { key: id, class: `epic-tile ${epicHue(epics, id)}`, "aria-current": id === chosen },
      a(
        { class: "narrow", href: linkWith({ epic: id === chosen ? "" : id }), title },
        strong("clip", title),
        span(
          "muted",
          progress ? `${count(progress.closed)} of ${count(progress.total)}` : "closed",
        ),
        meter(progress?.closed ?? 1, progress?.total ?? 1),
      ),
      a(
        {
          ...opens(id),
          class: "icon-button",
          title: "Open the epic",
          "aria-label": `Open ${title}`,
        },
        icon("epic"),
      ),
    ),
  );
  const toggle = button(
    { class: "link", onClick: () => setShowsAll(!showsAll) },
    showsAll ? "Show fewer" : `All ${plural(epics.length, "epic")}`,
  );
  return (
    epics.length > 0 &&
    nav(
      { class: "epics", "aria-label": "Epics" },
      div(classes("epic-tiles", showsAll && "all"), tiles),
      (showsAll || shown.length < epics.length) && toggle,
    )
  );
}

/** @param {Brief[]} epics those that match the filters */
export function foundEpics(epics) {
  const row = (/** @type {Brief} */ epic) => li({ key: epic.id }, taskRow(epic));
  return (
    epics.length > 0 &&
    div("found-epics", panel("Matching epics", "", shortened({ items: epics, row, shown: 3 })))
  );
}

/** @param {KeyboardEvent} event */
function downToCards(event) {
  const first = document.querySelector(".found-epics a, .card");
  if (event.key !== "ArrowDown" || !(first instanceof HTMLElement)) return;
  event.preventDefault();
  first.focus();
}

/**
 * @param {Overview} overview
 * @param {{ epic: string, label: string, q: string }} chosen
 */
export function filters(overview, chosen) {
  const labels = overview.labels.map((name) => [name, labelName(name)]);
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
        onKeyDown: downToCards,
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
