/** @import { Epic, Outcome, Related, Task } from "../lib/types.js" */
import { Changes } from "../history/history.js";
import { useResource } from "../lib/api.js";
import { a, div, dl, h2, p, span } from "../lib/elements.js";
import { compact, count, fullDay, NEED_NAMES, shortIds } from "../lib/format.js";
import { cost, isSomething } from "../lib/money.js";
import { linkTo, linkWith } from "../lib/route.js";
import { inWords, labelName } from "../lib/words.js";
import { icon } from "../parts/icons.js";
import { Disclosure, listPart, part } from "../parts/lists.js";
import { criteriaPart, prose } from "../parts/markdown.js";
import { Drawer } from "../parts/modal.js";
import { Command, whenLoaded } from "../parts/notices.js";
import { Done } from "../parts/submit.js";
import { epicTag, priorityTag, stateName, stateOf, taskRow } from "../parts/tasks.js";
import { Ago, figure } from "../parts/widgets.js";
import { useRef, useState } from "../vendor/hooks.js";
import { Fragment, h } from "../vendor/preact.js";
import { Actions } from "./actions.js";
import { Comments } from "./comments.js";
import { EditTask, hasUnsavedEdit } from "./edit.js";
import { workParts } from "./work.js";

/** @typedef {{ id: string, epics: Epic[], user: string }} Props */

/** @param {Props} props */
export function TaskDrawer(props) {
  const { id } = props;
  return h(
    Drawer,
    { name: `Task ${id}`, head: h(Command, { text: id }), params: ["task"] },
    h(Details, { key: id, ...props }),
  );
}

/** @param {Props} props */
function Details({ id, epics, user }) {
  const [all, setAll] = useState("");
  const { data, error } = useResource("tasks/", { all }, id);
  const [outcome, setOutcome] = useState(/** @type {Outcome | null} */ (null));
  const [isEditing, setEditing] = useState(hasUnsavedEdit(id));
  // A script that rewrites the task file takes every task away for a moment.
  const lastSeen = useRef(/** @type {Task | undefined} */ (undefined));
  if (data?.in_backlog) lastSeen.current = data;
  const isGone = Boolean(lastSeen.current) && (error?.status === 404 || !data?.in_backlog);

  /** @type {(title: string, related: Related) => ReturnType<typeof part>} */
  const taskPart = (title, { tasks, total }) =>
    listPart(title, tasks, (task) => taskRow(task), { total, onAll: () => setAll("true") });

  /** @param {Outcome | null} saved */
  function stopEditing(saved) {
    setEditing(false);
    setOutcome(saved);
  }

  /** @param {Task} task */
  const reading = (task) => [
    task.in_backlog
      ? [
          tags(task, epics),
          h(Actions, { task, user, isGone, onOutcome: setOutcome, onEdit: () => setEditing(true) }),
        ]
      : p("muted", "This is a ledger entry. No task in the backlog has its id."),
    outcome && h(Done, { outcome, onUndone: setOutcome }),
    waiting(task),
    figures(task),
    part("Description", task.description, prose(task.description)),
    criteriaPart(task.criteria),
    taskPart("Depends on", task.depends_on),
    taskPart("Needed by", task.needed_by),
    taskPart("Contains", task.children),
    task.work && workParts(task.id, task.work),
    part("Notes", task.notes, prose(task.notes)),
    task.in_backlog && h(Comments, { task, onWarning: setOutcome }),
    task.in_backlog && h(Disclosure, { title: "History" }, h(Changes, { task: task.id })),
  ];

  const resource = { data: lastSeen.current ?? data, error: isGone ? undefined : error };
  return div(
    "drawer-body",
    whenLoaded(resource, (task) => [
      h2("", task.title),
      isGone && p("notice gone", "This task is no longer in the backlog."),
      isEditing ? h(EditTask, { task, onDone: stopEditing }) : h(Fragment, null, reading(task)),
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
    task.labels.map((label) => span("tag clip", labelName(label))),
  );
}

/** @param {Task} task */
function waiting({ id, hold, waiting_for: need, waiting_reason: reason }) {
  if (!need) return hold && p("notice", `On hold: ${inWords(hold)}`);
  return div(
    "notice row",
    p("grow", [NEED_NAMES[need], reason].filter(Boolean).join(": ")),
    a({ class: "button", href: linkTo("inbox", { review: id }) }, "Open in the inbox"),
  );
}

/** @param {Task} task */
function figures(task) {
  const holder = !task.closed_on_branch && task.holder;
  return dl(
    "figures",
    holder && figure(task.abandoned ? "Abandoned by" : "Claimed by", shortIds(holder)),
    task.assignee && task.assignee !== holder && figure("Assignee", shortIds(task.assignee)),
    task.branch && figure(task.closed_on_branch ? "Closed on the branch" : "Branch", task.branch),
    task.due && figure(task.overdue ? "Overdue since" : "Due", fullDay(task.due)),
    task.work && figure(task.type === "epic" ? "Cost, with its tasks" : "Cost", cost(task)),
    isSomething(task) && figure("Tokens", compact(task.tokens)),
    task.in_backlog && !task.is_closed && figure("Unblocks", count(task.unblocks)),
    task.created_at && figure("Created", h(Ago, { at: task.created_at })),
    task.is_closed && task.closed_at && figure("Closed", h(Ago, { at: task.closed_at })),
  );
}
