/** @import { ComponentChildren } from "../vendor/preact.js" */
/** @import { Attempt, Epic, Related, Task, Work } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, code, div, dl, h2, h3, header, li, p, section, span, ul } from "../lib/elements.js";
import { compact, count, duration, knownMoney, shortIds } from "../lib/format.js";
import { linkWith } from "../lib/route.js";
import { icon } from "../parts/icons.js";
import { Modal } from "../parts/modal.js";
import { Command, whenLoaded, withCode } from "../parts/notices.js";
import { epicTag, priorityTag, stateName, stateOf, taskRow } from "../parts/tasks.js";
import { Ago, figure, iconButton } from "../parts/widgets.js";
import { h } from "../vendor/preact.js";
import { Actions } from "./actions.js";
import { markdown } from "./markdown.js";

const ROWS_SHOWN = 50;

/** @param {{ id: string, epics: Epic[], onClose: () => void }} props */
export function TaskDrawer({ id, epics, onClose }) {
  return h(
    Modal,
    { name: `Task ${id}`, kind: "drawer", onClose },
    div(
      "drawer-frame",
      header(
        { class: "row", tabIndex: -1, autofocus: true },
        h(Command, { text: id }),
        span("grow"),
        iconButton("dismiss", "Dismiss", onClose),
      ),
      h(Details, { key: id, id, epics }),
    ),
  );
}

/** @param {{ id: string, epics: Epic[] }} props */
function Details({ id, epics }) {
  const resource = useResource("tasks", {}, id);
  return div(
    "drawer-body",
    whenLoaded(resource, (task) => [
      h2("", task.title),
      task.in_backlog
        ? [tags(task, epics), h(Actions, { task })]
        : p("muted", "This is a ledger entry. No task in the backlog has its id."),
      task.hold && p("notice", `On hold: ${task.hold}`),
      figures(task),
      part("Description", task.description, div("prose", markdown(task.description))),
      listPart("Acceptance criteria", task.criteria, (each) =>
        div("prose criterion", markdown(each)),
      ),
      taskPart("Depends on", task.depends_on),
      taskPart("Needed by", task.needed_by),
      taskPart("Contains", task.children),
      task.work && workParts(task.work),
      part("Notes", task.notes, div("prose", markdown(task.notes))),
    ]),
  );
}

/**
 * @param {Task} task
 * @param {Epic[]} epics
 */
function tags(task, epics) {
  return div(
    "tags",
    span("tag state-tag", icon(stateOf(task)), stateName(task)),
    priorityTag(task),
    task.state && span(`tag type-${task.type}`, task.type),
    task.epic &&
      a({ class: "clip", href: linkWith({ task: task.epic }) }, epicTag(epics, task.epic)),
    task.labels.map((label) => span("tag clip", label)),
  );
}

/** @param {Task} task */
function figures(task) {
  const holder = !task.closed_on_branch && task.holder;
  const unpriced = task.work?.unpriced_tokens ?? 0;
  return dl(
    "figures",
    holder && figure(task.abandoned ? "Abandoned by" : "Claimed by", shortIds(holder)),
    task.branch && figure(task.closed_on_branch ? "Closed on the branch" : "Branch", task.branch),
    task.cost_usd !== null && figure("Cost", knownMoney(task.cost_usd)),
    unpriced > 0 && figure("Tokens with no price", compact(unpriced)),
    task.work && figure("Tokens", compact(task.work.tokens)),
    task.in_backlog && !task.is_closed && figure("Unblocks", count(task.unblocks)),
    task.created_at && figure("Created", h(Ago, { at: task.created_at })),
    task.is_closed && task.closed_at && figure("Closed", h(Ago, { at: task.closed_at })),
  );
}

/** @param {Work} work */
function workParts({ attempts, commits, files }) {
  return [
    listPart("Attempts", attempts, attemptRow),
    listPart("Commits", commits, ({ hash, message }) =>
      div("row", code("", hash.slice(0, 7)), span("clip", message.split("\n")[0])),
    ),
    listPart("Files changed", files, (file) => div({ class: "id clip", title: file }, file)),
  ];
}

/** @param {Attempt} attempt */
function attemptRow(attempt) {
  const [state, outcome] = /** @type {const} */ ({
    true: ["closed", "succeeded"],
    false: ["blocked", "failed"],
    null: ["in_progress", "unfinished"],
    stopped: ["on_hold", "stopped"],
  })[attempt.stopped ? "stopped" : /** @type {const} */ (`${attempt.success}`)];
  const facts = [attempt.harness, attempt.model, attempt.seconds && duration(attempt.seconds)];
  return div(
    "attempt",
    div(
      "row",
      icon(state),
      `#${attempt.number} ${outcome}`,
      span("muted clip grow", facts.filter(Boolean).join(" · ")),
      attempt.started_at && span("muted", h(Ago, { at: attempt.started_at })),
      knownMoney(attempt.cost_usd),
    ),
    attempt.error && p("muted", withCode(attempt.error)),
  );
}

/**
 * A titled section, left out when it has nothing to show.
 * @param {string} title
 * @param {unknown[]} items
 * @param {ComponentChildren[]} body
 */
function part(title, items, ...body) {
  return items.length > 0 && section({ "aria-label": title }, h3("", title), ...body);
}

/**
 * @template Item
 * @param {string} title
 * @param {Item[]} items
 * @param {(item: Item) => ComponentChildren} draw
 */
function listPart(title, items, draw, total = items.length) {
  const rows = items.slice(0, ROWS_SHOWN).map((item) => li("", draw(item)));
  const hidden = total - rows.length;
  return part(
    title,
    items,
    ul("rows", rows),
    hidden > 0 && p("muted", `and ${count(hidden)} more`),
  );
}

/**
 * @param {string} title
 * @param {Related} related
 */
function taskPart(title, { tasks, total }) {
  return listPart(title, tasks, (task) => taskRow(task), total);
}
