/** @import { Epic, Graph } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, aside, div, li, ol, p, span, ul } from "../lib/elements.js";
import { count, plural } from "../lib/format.js";
import { linkTo, linkWith } from "../lib/route.js";
import { icon } from "../parts/icons.js";
import { emptyState, whenLoaded } from "../parts/notices.js";
import { taskRow } from "../parts/tasks.js";
import { epicChoices, filterMenu, panel } from "../parts/widgets.js";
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
function analysis({ nodes, omitted, longest_chain: chain, cycles }) {
  const roots = nodes
    .filter((task) => task.root_blocker)
    .sort((one, other) => other.unblocks - one.unblocks);
  const steps = chain.ids
    .slice(0, STEPS_SHOWN)
    .flatMap((id) => nodes.find((task) => task.id === id) ?? []);
  const rootRows = roots.map((task) => li("", taskRow(task, span("count", count(task.unblocks)))));
  return aside(
    "analysis",
    omitted > 0 &&
      p(
        "notice omitted",
        `${count(omitted)} more did not fit. Choose an epic, or open a task and show it in the graph.`,
      ),
    cycles.map((cycle) =>
      p("notice error", icon("warning"), `These tasks wait for each other: ${cycle.join(", ")}`),
    ),
    chain.length > 1 &&
      panel(
        "Longest chain",
        plural(chain.length, "task"),
        ol("rows chain", ...steps.map((task) => li("", taskRow(task, null)))),
        chain.length > steps.length && p("muted", `and ${count(chain.length - steps.length)} more`),
      ),
    roots.length > 0
      ? panel("Root blockers", "unblocks", ul("rows", ...rootRows))
      : panel("Root blockers", "", p("muted", "No task holds up another.")),
  );
}
