/** @import { Epic, Graph } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, aside, div, li, p, span } from "../lib/elements.js";
import { count, plural } from "../lib/format.js";
import { go, linkTo, linkWith } from "../lib/route.js";
import { icon } from "../parts/icons.js";
import { shortened } from "../parts/lists.js";
import { emptyState, whenLoaded } from "../parts/notices.js";
import { TaskSearch } from "../parts/picker.js";
import { opens, taskRow } from "../parts/tasks.js";
import { epicChoices, filterMenu, panel } from "../parts/widgets.js";
import { useState } from "../vendor/hooks.js";
import { Fragment, h } from "../vendor/preact.js";
import { Drawing } from "./drawing.js";

const STEPS_SHOWN = 10;

/** @param {{ params: Record<string, string>, epics: Epic[] }} props */
export function GraphView({ params, epics }) {
  const { epic = "", focus = "" } = params;
  const unfocus = { class: "button", href: linkWith({ focus: "" }), title: "Show all tasks" };
  return h(
    Fragment,
    null,
    div(
      "toolbar",
      h(Search, null),
      focus
        ? a(unfocus, "Around", span("id", focus), icon("dismiss"))
        : filterMenu("epic", epic, epicChoices(epics)),
      span("grow"),
      div(
        "legend",
        span("plain", span("key-edge"), "comes before"),
        span("", span("key-edge critical"), "longest chain"),
        span("", span("root-flag", "unblocks"), "root blocker"),
      ),
    ),
    // A new scope is a new drawing, which is fitted to the window afresh.
    h(Scope, { key: focus || epic, focus: focus || epic, epics }),
  );
}

function Search() {
  const [text, setText] = useState("");
  return div(
    "search",
    icon("search"),
    h(TaskSearch, {
      id: "search",
      name: "Find in the graph",
      placeholder: "Find a task",
      text,
      onText: setText,
      onPick: ({ id, state, is_closed: isClosed }) => {
        setText("");
        // Only unclosed work is drawn.
        if (isClosed) go(linkWith({ task: id }));
        else go(linkTo("graph", state ? { focus: id } : { epic: id }));
      },
    }),
  );
}

/** @param {{ focus: string, epics: Epic[] }} props */
function Scope({ focus, epics }) {
  return whenLoaded(useResource("graph", { focus }), (graph) => {
    if (graph.nodes.length > 0) {
      return div("graph-body", h(Drawing, { graph, epics }), analysis(graph));
    }
    if (focus) {
      const all = a({ class: "button", href: linkTo("graph") }, "Show all tasks");
      return emptyState("closed", "Nothing is left here", "The graph shows unclosed work.", all);
    }
    return emptyState(
      "graph",
      "No unclosed work to draw",
      "Create tasks and say which one waits for which. The graph then shows what is stuck behind what.",
      "cub task dep add TASK DEPENDS_ON",
    );
  });
}

/** @param {Graph} graph */
function analysis({ focus, nodes, edges, omitted, longest_chain: chain, cycles, cycle_lengths }) {
  const drawn = new Map(nodes.map((task) => [task.id, task]));
  const roots = nodes
    .filter((task) => task.root_blocker)
    .sort((one, other) => other.unblocks - one.unblocks);
  const blockers = edges.filter((edge) => edge.to === focus).map((edge) => edge.from);
  /** @param {string} id */
  const row = (id) => {
    const task = drawn.get(id);
    const undrawn = a({ ...opens(id), class: "task-row" }, icon("blocked"), span("id clip", id));
    return li({ key: id }, task ? taskRow(task, null) : undrawn);
  };
  const advice = focus ? "Search for one to see its own." : "Choose an epic, or search for a task.";
  return aside(
    "analysis",
    omitted > 0 && p("notice omitted", `${count(omitted)} more did not fit. ${advice}`),
    cycles.map((ids, index) => cycleNotice([...new Set(ids)], cycle_lengths[index])),
    blockers.length > 0 &&
      panel(
        "Waits for",
        plural(blockers.length, "task"),
        shortened({ items: blockers, row, shown: STEPS_SHOWN }),
      ),
    chain.length > 1 &&
      panel(
        "Longest chain",
        plural(chain.length, "task"),
        shortened({ items: chain.steps, row, shown: STEPS_SHOWN, kind: "rows chain" }),
      ),
    roots.length > 0
      ? panel(
          "Root blockers",
          "unblocks",
          shortened({
            items: roots,
            row: (task) => li({ key: task.id }, taskRow(task, span("count", count(task.unblocks)))),
          }),
        )
      : omitted === 0 && panel("Root blockers", "", p("muted", "No task holds up another.")),
  );
}

/**
 * @param {string[]} ids the first of its tasks
 * @param {number} length
 */
function cycleNotice(ids, length) {
  const rest = a({ class: "link", href: linkTo("graph", { focus: ids[0] }) }, "Show them");
  return p(
    "notice error",
    icon("warning"),
    span(
      "",
      `These ${count(length)} tasks wait for each other: ${ids.join(", ")}`,
      length > ids.length && [", … ", rest],
    ),
  );
}
