/** @import { Card, Epic } from "../lib/types.js" */
import { a, div, h3, span } from "../lib/elements.js";
import { count, day, NEED_NAMES, shortIds } from "../lib/format.js";
import { cost, isSomething } from "../lib/money.js";
import { labelName } from "../lib/words.js";
import { icon } from "../parts/icons.js";
import { epicTag, opens, priorityTag } from "../parts/tasks.js";
import { Ago } from "../parts/widgets.js";
import { h } from "../vendor/preact.js";

const LABELS_SHOWN = 2;

/**
 * @param {Card} task
 * @param {Epic[]} epics
 */
export function card(task, epics) {
  const facts = factsOf(task);
  return a(
    { ...opens(task.id), key: task.id, class: "card" },
    div(
      "row",
      span("id clip grow", task.id),
      task.type !== "task" && task.type !== "feature" && span(`tag type-${task.type}`, task.type),
      priorityTag(task),
    ),
    h3("", task.title),
    div("tags", epicTag(epics, task.epic), labels(task.labels)),
    facts.length > 0 && div("facts", ...facts),
  );
}

/** @param {string[]} names */
function labels(names) {
  const hidden = names.length - LABELS_SHOWN;
  const shown = names.slice(0, LABELS_SHOWN).map((name) => span("tag clip", labelName(name)));
  return names.length > 0 && span("labels", shown, hidden > 0 && span("tag", `+${hidden}`));
}

/**
 * What matters about a task in its present state.
 * @param {Card} task
 */
function factsOf(task) {
  const [first] = task.state === "blocked" ? task.waits_for : [];
  const others = (task.waits_for_total ?? 1) - 1;
  const assignee = !task.holder && !task.is_closed && task.assignee;
  const holder = !task.abandoned && !task.closed_on_branch && task.holder;
  const unblocking = !task.is_closed && task.unblocks > 0;
  return [
    task.abandoned && span("fact abandoned", icon("warning"), "abandoned"),
    holder && span("fact holder", icon("agent"), span("clip", shortIds(holder))),
    assignee && span("fact assignee", icon("person"), span("clip", shortIds(assignee))),
    task.waiting_for && span("fact waiting", icon("inbox"), NEED_NAMES[task.waiting_for]),
    task.due &&
      !task.is_closed &&
      span(task.overdue ? "fact overdue" : "fact", `due ${day(task.due)}`),
    task.branch &&
      span("fact", span("clip", `${task.closed_on_branch ? "closed " : ""}on ${task.branch}`)),
    first &&
      span("fact", span("clip", `waits for ${first}${others > 0 ? ` +${count(others)}` : ""}`)),
    unblocking && span("fact", icon("unblocks"), `unblocks ${count(task.unblocks)}`),
    task.is_closed && task.closed_at && h(Ago, { at: task.closed_at }),
    isSomething(task) && span("fact cost", cost(task)),
  ].filter(Boolean);
}

/** @type {Record<string, [number, number] | undefined>} */
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Arrow keys move the focus between cards, passing over empty columns.
 * @param {KeyboardEvent} event
 */
export function moveFocus(event) {
  const step = STEPS[event.key];
  const current = event.target;
  if (!step || event.altKey || event.metaKey || !(current instanceof HTMLAnchorElement)) return;
  const grid = [...document.querySelectorAll(".cards")]
    .map((cards) => [...cards.querySelectorAll("a")])
    .filter((cards) => cards.length > 0);
  const x = grid.findIndex((cards) => cards.includes(current));
  const y = grid[x].indexOf(current);
  const column = grid[x + step[0]];
  column?.[Math.min(y + step[1], column.length - 1)]?.focus();
  event.preventDefault();
}
